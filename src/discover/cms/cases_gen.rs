//! Parses task-maker's `gen/cases.gen`, which can use several generators and validators, and can put
//! constraints on a generator's arguments.

use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::path::Path;
use std::str::FromStr;
use std::sync::Arc;

use super::gen_file::{without_comment, words};
use super::plan::{InputSource, TestPlan};
use super::programs::{self, TaskPrograms};
use crate::error::{Error, Result};
use crate::files;
use crate::model::{JuryProgram, Recipe};

pub(super) const NAME: &str = "cases.gen";

/// The state of the parser between lines.
struct CasesGenReader<'a> {
    folder: &'a Path,
    programs: &'a TaskPrograms,
    plan: TestPlan,
    generators: ProgramTable,
    validators: ProgramTable,
    /// The generator that the current subtask has chosen, if it does not use the default.
    generator: Option<NamedProgram>,
    global_constraints: Vec<Constraint>,
    subtask_constraints: Vec<Constraint>,
}

/// A generator or validator that the file defines.
#[derive(Clone)]
struct NamedProgram {
    recipe: Arc<Recipe>,
    /// For a generator, the names of its arguments. For a validator, the variables that it is given as
    /// arguments.
    variables: Vec<String>,
}

/// The generators or the validators that the file has defined so far.
#[derive(Default)]
struct ProgramTable {
    by_name: BTreeMap<String, NamedProgram>,
    /// The program called `default`, or else the first one.
    default: Option<NamedProgram>,
}

pub(super) fn read(folder: &Path, path: &Path, programs: &TaskPrograms) -> Result<TestPlan> {
    let mut reader = CasesGenReader {
        folder,
        programs,
        plan: TestPlan::new(path),
        generators: ProgramTable::default(),
        validators: ProgramTable::default(),
        generator: None,
        global_constraints: Vec::new(),
        subtask_constraints: Vec::new(),
    };
    for (number, line) in (1..).zip(files::read_text(path)?.lines()) {
        let outcome = reader.read_line(number, without_comment(line).trim());
        outcome.map_err(|cause| Error::content(path, Some(number), cause))?;
    }
    Ok(reader.plan)
}

impl CasesGenReader<'_> {
    /// Handles one line without its comment: either a `:COMMAND`, or the arguments for the current generator.
    fn read_line(&mut self, number: u64, line: &str) -> Result<(), String> {
        if line.is_empty() {
            return Ok(());
        }
        let Some(command) = line.strip_prefix(':') else {
            let generator = self.generator.clone().or(self.generators.default.clone());
            return self.add_generated(number, &generator.ok_or("no generator has been named")?, line);
        };
        let (keyword, rest) = first_word(command);
        match (keyword, first_word(rest)) {
            ("GEN", (name, "")) => self.generator = Some(self.generators.find(name)?),
            ("GEN", (name, definition)) => self.generators.add(name, self.program(definition)?)?,
            ("VAL", (name, "")) => self.set_validator(&self.validators.find(name)?)?,
            ("VAL", (name, definition)) => self.validators.add(name, self.program(definition)?)?,
            ("CONSTRAINT", _) if self.plan.subtasks.is_empty() => self.global_constraints.push(rest.parse()?),
            ("CONSTRAINT", _) => self.subtask_constraints.push(rest.parse()?),
            ("SUBTASK", (points, name)) => self.add_subtask(number, points, name)?,
            ("STDEP", _) => self.plan.last_subtask()?.dependencies.extend(words(rest)),
            ("COPY", _) => self.plan.add_case(number, InputSource::Copy(self.folder.join(rest)))?,
            ("RUN", (name, arguments)) => {
                self.add_generated(number, &self.generators.find(name)?, arguments)?
            }
            _ => return Err(format!("`{keyword}` is not GEN, VAL, CONSTRAINT, SUBTASK, STDEP, COPY or RUN")),
        }
        Ok(())
    }

    fn program(&self, definition: &str) -> Result<NamedProgram, String> {
        let (path, variables) = first_word(definition);
        let path = self.folder.join(path);
        if !path.exists() {
            return Err(format!("there is no {}", path.display()));
        }
        let variables = words(variables).iter().map(|name| name.trim_start_matches('$').into()).collect();
        Ok(NamedProgram { recipe: Arc::new(programs::jury_recipe(path)), variables })
    }

    fn add_subtask(&mut self, line: u64, points: &str, name: &str) -> Result<(), String> {
        let subtask = self.plan.add_subtask(line, points)?;
        subtask.name = Some(words(name).concat()).filter(|name| !name.is_empty());
        self.generator = None;
        self.subtask_constraints.clear();
        match self.validators.default.clone() {
            Some(validator) => self.set_validator(&validator),
            None => Ok(()),
        }
    }

    /// Sets the validator of the current subtask, and fills in its arguments.
    fn set_validator(&mut self, validator: &NamedProgram) -> Result<(), String> {
        let known = self.subtask_variables()?;
        let usual = ["INPUT".to_string(), "ST_NUM".to_string()];
        let mut arguments = Vec::new();
        for name in if validator.variables.is_empty() { &usual[..] } else { &validator.variables } {
            let unknown = || format!("the validator needs ${name}, which has no value here");
            arguments.push(known.get(name).cloned().ok_or_else(unknown)?);
        }
        self.plan.last_subtask()?.validator = Some(self.programs.validator(&validator.recipe, arguments));
        Ok(())
    }

    fn subtask_variables(&mut self) -> Result<Variables, String> {
        let name = self.plan.last_subtask()?.name.clone();
        let number = self.plan.subtasks.len() - 1;
        let mut variables = Variables::from([
            ("INPUT".into(), JuryProgram::INPUT_PATH.into()),
            ("ST_NUM".into(), number.to_string()),
        ]);
        variables.extend(name.map(|name| ("ST_NAME".into(), name)));
        Ok(variables)
    }

    /// Adds a generated case, after checking its arguments against the constraints.
    fn add_generated(&mut self, line: u64, generator: &NamedProgram, arguments: &str) -> Result<(), String> {
        let arguments = shell_words::split(arguments)
            .map_err(|error| format!("cannot split this into words: {error}"))?;
        let mut variables = self.subtask_variables()?;
        variables.extend(generator.variables.iter().cloned().zip(arguments.iter().cloned()));
        let mut constraints = self.global_constraints.iter().chain(&self.subtask_constraints);
        if let Some(broken) = constraints.find(|constraint| constraint.is_broken_by(&variables)) {
            return Err(format!("these arguments break the constraint `{}`", broken.text));
        }
        self.plan.add_case(line, InputSource::Generator(self.programs.call(&generator.recipe, arguments)))
    }
}

impl ProgramTable {
    fn add(&mut self, name: &str, program: NamedProgram) -> Result<(), String> {
        if self.default.is_none() || name == "default" {
            self.default = Some(program.clone());
        }
        match self.by_name.insert(name.into(), program) {
            Some(_) => Err(format!("`{name}` is defined twice")),
            None => Ok(()),
        }
    }

    fn find(&self, name: &str) -> Result<NamedProgram, String> {
        self.by_name.get(name).cloned().ok_or_else(|| format!("`{name}` has not been defined"))
    }
}

fn first_word(text: &str) -> (&str, &str) {
    let text = text.trim();
    text.split_once(char::is_whitespace).map_or((text, ""), |(first, rest)| (first, rest.trim_start()))
}

const SIGNS: [char; 3] = ['<', '=', '>'];

/// The values of `$NAME` variables, by name.
type Variables = BTreeMap<String, String>;

/// A chain of comparisons on a generator's arguments, such as `1 <= $N < 1000`.
struct Constraint {
    text: String,
    operands: Vec<String>,
    /// The orderings that are allowed between each pair of neighbouring operands.
    relations: Vec<&'static [Ordering]>,
}

impl FromStr for Constraint {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let operands: Vec<&str> = text.split(SIGNS).filter(|part| !part.is_empty()).map(str::trim).collect();
        let signs = text.split(|character| !SIGNS.contains(&character)).filter(|part| !part.is_empty());
        let is_operand = |operand: &&str| operand.starts_with('$') || operand.parse::<i64>().is_ok();
        match signs.map(relation).collect::<Option<Vec<_>>>() {
            Some(relations)
                if !relations.is_empty()
                    && relations.len() + 1 == operands.len()
                    && operands.iter().all(is_operand) =>
            {
                Ok(Self {
                    text: text.into(),
                    operands: operands.into_iter().map(String::from).collect(),
                    relations,
                })
            }
            _ => Err(format!("`{text}` is not a constraint such as `1 <= $N < 1000`")),
        }
    }
}

fn relation(sign: &str) -> Option<&'static [Ordering]> {
    Some(match sign {
        "<" => &[Ordering::Less],
        "<=" => &[Ordering::Less, Ordering::Equal],
        "=" => &[Ordering::Equal],
        ">=" => &[Ordering::Greater, Ordering::Equal],
        ">" => &[Ordering::Greater],
        _ => return None,
    })
}

impl Constraint {
    /// Returns whether `variables` violate the constraint. The chain is checked up to the first variable that
    /// has no integer value.
    fn is_broken_by(&self, variables: &Variables) -> bool {
        let value = |operand: &String| match operand.strip_prefix('$') {
            Some(name) => variables.get(name)?.parse::<i64>().ok(),
            None => operand.parse().ok(),
        };
        let values: Vec<i64> = self.operands.iter().map_while(value).collect();
        values
            .windows(2)
            .zip(&self.relations)
            .any(|(pair, relation)| !relation.contains(&pair[0].cmp(&pair[1])))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_pair_of_neighbours_is_compared() {
        let constraint: Constraint = "-1 <= $N<10".parse().unwrap();
        let is_broken =
            |name: &str, value: &str| constraint.is_broken_by(&[(name.into(), value.into())].into());
        assert_eq!(
            ["-2", "-1", "9", "10", "x"].map(|value| is_broken("N", value)),
            [true, false, false, true, false]
        );
        assert!(!is_broken("M", "99"));
    }

    #[test]
    fn anything_else_is_refused() {
        for text in ["", "$N", "$N <", "< 5", "$N => 5", "N < 5", "$N < = 5"] {
            assert!(text.parse::<Constraint>().is_err(), "{text}");
        }
    }
}
