//! task-maker's `gen/cases.gen`, which may name several generators and validators.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use super::constraints::{Constraint, Variables};
use super::gen_file::{without_comment, words};
use super::outline::{Outline, Source};
use super::programs::{self, Programs};
use crate::error::{Error, Result};
use crate::files;
use crate::model::{JuryProgram, Recipe};

pub(super) const NAME: &str = "cases.gen";

struct Reader<'a> {
    folder: &'a Path,
    programs: &'a Programs,
    outline: Outline,
    generators: Named,
    validators: Named,
    /// Of this subtask, where that is not the default.
    generator: Option<Program>,
    global_constraints: Vec<Constraint>,
    subtask_constraints: Vec<Constraint>,
}

#[derive(Clone)]
struct Program {
    recipe: Arc<Recipe>,
    /// What a generator's arguments are called, or what a validator is given.
    variables: Vec<String>,
}

#[derive(Default)]
struct Named {
    by_name: BTreeMap<String, Program>,
    /// The one called `default`, or else the first.
    default: Option<Program>,
}

pub(super) fn read(folder: &Path, path: &Path, programs: &Programs) -> Result<Outline> {
    let mut reader = Reader {
        folder,
        programs,
        outline: Outline::new(path),
        generators: Named::default(),
        validators: Named::default(),
        generator: None,
        global_constraints: Vec::new(),
        subtask_constraints: Vec::new(),
    };
    for (number, line) in (1..).zip(files::read_text(path)?.lines()) {
        let outcome = reader.read_line(number, without_comment(line).trim());
        outcome.map_err(|cause| Error::content(path, Some(number), cause))?;
    }
    Ok(reader.outline)
}

impl Reader<'_> {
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
            ("CONSTRAINT", _) if self.outline.subtasks.is_empty() => {
                self.global_constraints.push(rest.parse()?)
            }
            ("CONSTRAINT", _) => self.subtask_constraints.push(rest.parse()?),
            ("SUBTASK", (points, name)) => self.add_subtask(number, points, name)?,
            ("STDEP", _) => self.outline.last_subtask()?.dependencies.extend(words(rest)),
            ("COPY", _) => self.outline.add_case(number, Source::Copy(self.folder.join(rest)))?,
            ("RUN", (name, arguments)) => {
                self.add_generated(number, &self.generators.find(name)?, arguments)?
            }
            _ => return Err(format!("`{keyword}` is not GEN, VAL, CONSTRAINT, SUBTASK, STDEP, COPY or RUN")),
        }
        Ok(())
    }

    fn program(&self, definition: &str) -> Result<Program, String> {
        let (path, variables) = first_word(definition);
        let path = self.folder.join(path);
        if !path.exists() {
            return Err(format!("there is no {}", path.display()));
        }
        let variables = words(variables).iter().map(|name| name.trim_start_matches('$').into()).collect();
        Ok(Program { recipe: Arc::new(programs::helper(path)), variables })
    }

    fn add_subtask(&mut self, line: u64, points: &str, name: &str) -> Result<(), String> {
        let subtask = self.outline.add_subtask(line, points)?;
        subtask.name = Some(words(name).concat()).filter(|name| !name.is_empty());
        self.generator = None;
        self.subtask_constraints.clear();
        match self.validators.default.clone() {
            Some(validator) => self.set_validator(&validator),
            None => Ok(()),
        }
    }

    fn set_validator(&mut self, validator: &Program) -> Result<(), String> {
        let known = self.subtask_variables()?;
        let usual = ["INPUT".to_string(), "ST_NUM".to_string()];
        let mut arguments = Vec::new();
        for name in if validator.variables.is_empty() { &usual[..] } else { &validator.variables } {
            let unknown = || format!("the validator wants ${name}, which has no value here");
            arguments.push(known.get(name).cloned().ok_or_else(unknown)?);
        }
        self.outline.last_subtask()?.validator = Some(self.programs.validator(&validator.recipe, arguments));
        Ok(())
    }

    fn subtask_variables(&mut self) -> Result<Variables, String> {
        let name = self.outline.last_subtask()?.name.clone();
        let number = self.outline.subtasks.len() - 1;
        let mut variables = Variables::from([
            ("INPUT".into(), JuryProgram::INPUT_PATH.into()),
            ("ST_NUM".into(), number.to_string()),
        ]);
        variables.extend(name.map(|name| ("ST_NAME".into(), name)));
        Ok(variables)
    }

    fn add_generated(&mut self, line: u64, generator: &Program, arguments: &str) -> Result<(), String> {
        let arguments = shell_words::split(arguments)
            .map_err(|error| format!("cannot split this into words: {error}"))?;
        let mut variables = self.subtask_variables()?;
        variables.extend(generator.variables.iter().cloned().zip(arguments.iter().cloned()));
        let mut constraints = self.global_constraints.iter().chain(&self.subtask_constraints);
        if let Some(broken) = constraints.find(|constraint| constraint.is_broken_by(&variables)) {
            return Err(format!("these arguments break the constraint `{}`", broken.text));
        }
        self.outline.add_case(line, Source::Generator(self.programs.call(&generator.recipe, arguments)))
    }
}

impl Named {
    fn add(&mut self, name: &str, program: Program) -> Result<(), String> {
        if self.default.is_none() || name == "default" {
            self.default = Some(program.clone());
        }
        match self.by_name.insert(name.into(), program) {
            Some(_) => Err(format!("`{name}` is defined twice")),
            None => Ok(()),
        }
    }

    fn find(&self, name: &str) -> Result<Program, String> {
        self.by_name.get(name).cloned().ok_or_else(|| format!("`{name}` has not been defined"))
    }
}

fn first_word(text: &str) -> (&str, &str) {
    let text = text.trim();
    text.split_once(char::is_whitespace).map_or((text, ""), |(first, rest)| (first, rest.trim_start()))
}
