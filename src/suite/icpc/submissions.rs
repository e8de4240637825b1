//! The `submissions` folder, and what each submission is expected to do.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::super::{ReadPackage, Remark, Submission};
use super::metadata::{Metadata, Version};
use super::yaml::{Document, Words};
use crate::error::Result;
use crate::exec::program::Recipe;
use crate::files::{self, name_text};
use crate::report::Verdict;
use crate::report::expectation::{Expectation, PathGlob};

/// An entry of `submissions.yaml`.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
struct Rule {
    permitted: Option<Vec<String>>,
    required: Option<Vec<String>>,
    score: Option<Words>,
    message: Option<String>,
    use_for_time_limit: Option<Words>,
    language: Option<String>,
    entrypoint: Option<String>,
    #[serde(rename = "authors")]
    _authors: Option<IgnoredAny>,
    #[serde(rename = "model_solution")]
    _model_solution: Option<IgnoredAny>,
    /// Any other key is a glob for cases or groups.
    #[serde(flatten)]
    parts: BTreeMap<String, Rule>,
}

/// The rules by submission glob, with the defaults for the usual folders.
pub(crate) struct Rules(Vec<(PathGlob, Rule)>);

/// A folder's name, its permitted verdicts, and its required ones.
fn defaults(version: Version) -> Vec<(&'static str, &'static str, &'static str)> {
    const ANY: &str = "AC WA TLE RTE";
    let mut folders =
        vec![("accepted", "AC", ""), ("wrong_answer", "AC WA", "WA"), ("rejected", ANY, "WA TLE RTE")];
    folders.extend([("brute_force", "AC TLE RTE", "TLE RTE"), ("partially_accepted", ANY, "")]);
    folders.extend(match version {
        Version::Legacy => [("time_limit_exceeded", "AC WA TLE", "TLE"), ("run_time_error", ANY, "RTE")],
        _ => [("time_limit_exceeded", "AC TLE", "TLE"), ("run_time_error", "AC RTE", "RTE")],
    });
    folders
}

/// The format has four verdicts. A program that is stopped for its memory or output would have crashed or been wrong.
fn widen(code: &str) -> Option<&'static [Verdict]> {
    Some(match code {
        "AC" => &[Verdict::Accepted],
        "WA" => &[Verdict::WrongAnswer, Verdict::OutputLimit],
        "TLE" => &[Verdict::TimeLimit],
        "RTE" => &[Verdict::RuntimeError, Verdict::MemoryLimit, Verdict::OutputLimit],
        _ => return None,
    })
}

impl Rules {
    pub(crate) fn parse(document: &Document, metadata: &Metadata) -> Result<Self> {
        let mut rules: BTreeMap<String, Rule> = document.parse()?;
        for (name, permitted, required) in defaults(metadata.version) {
            let (rule, list) = (rules.entry(name.into()).or_default(), |text: &str| {
                text.split_whitespace().map(String::from).collect()
            });
            rule.permitted.get_or_insert_with(|| list(permitted));
            rule.required.get_or_insert_with(|| list(required));
        }
        let compile = |(glob, rule): (String, Rule)| {
            for (glob, part) in [(&glob, &rule)].into_iter().chain(&rule.parts) {
                PathGlob::new(glob)
                    .and_then(|_| part.check())
                    .map_err(|cause| document.fault(glob, cause))?;
            }
            Ok((PathGlob::new(&glob).map_err(|cause| document.fault(&glob, cause))?, rule))
        };
        rules.into_iter().map(compile).collect::<Result<_>>().map(Self)
    }

    fn submission(&self, name: &str, mut recipe: Recipe, version: Version) -> Submission {
        let (mut expect, mut lower_bound, mut upper_bound) = (Vec::new(), Vec::new(), false);
        for (_, rule) in self.0.iter().filter(|(glob, _)| glob.covers(name)) {
            recipe.language = rule.language.clone().or(recipe.language);
            recipe.entry_point = rule.entrypoint.clone().or(recipe.entry_point);
            for (cases, part) in [(None, rule)]
                .into_iter()
                .chain(rule.parts.iter().map(|(cases, part)| (Some(cases.clone()), part)))
            {
                let says = |word: &str| part.use_for_time_limit.as_ref().is_some_and(|words| words.has(word));
                let expectation = part.expectation(cases.clone(), says("lower"), says("upper"));
                let is_bound =
                    !says("false") && (version != Version::Legacy || !name.starts_with("wrong_answer/"));
                lower_bound.extend(
                    (is_bound && !expectation.permitted.contains(&Verdict::TimeLimit)).then_some(cases),
                );
                upper_bound |= is_bound && expectation.required == [Verdict::TimeLimit];
                expect.push(Expectation {
                    partial: name.starts_with("partially_accepted/") && expect.is_empty(),
                    ..expectation
                });
            }
        }
        let skip = expect
            .is_empty()
            .then(|| "its folder is not one of the format's, so nothing is expected of it".into());
        Submission { recipe, expect, lower_bound, upper_bound, skip }
    }
}

impl Rule {
    fn check(&self) -> Result<(), String> {
        if let Some(code) =
            self.permitted.iter().chain(&self.required).flatten().find(|code| widen(code).is_none())
        {
            return Err(format!("`{code}` is not AC, WA, TLE or RTE"));
        }
        let is_score = |numbers: Vec<f64>| {
            (1..=2).contains(&numbers.len()) && numbers.iter().all(|number| number.is_finite())
        };
        match &self.score {
            Some(score) if !score.numbers().is_some_and(is_score) => {
                Err("`score` takes a number or a list of two".into())
            }
            _ => Ok(()),
        }
    }

    fn expectation(&self, cases: Option<String>, is_lower_bound: bool, is_upper_bound: bool) -> Expectation {
        let verdicts = |codes: &Vec<String>| -> Vec<Verdict> {
            let named = |verdict: &Verdict| {
                codes.iter().filter_map(|code| widen(code)).any(|verdicts| verdicts.contains(verdict))
            };
            Verdict::ALL.into_iter().filter(named).collect()
        };
        let mut permitted = self
            .permitted
            .as_ref()
            .map_or_else(|| Expectation::new(&[], &Verdict::RUN_FAILURES).permitted, verdicts);
        permitted.retain(|verdict| !is_lower_bound || *verdict != Verdict::TimeLimit);
        Expectation {
            cases,
            permitted,
            required: if is_upper_bound {
                vec![Verdict::TimeLimit]
            } else {
                self.required.as_ref().map(verdicts).unwrap_or_default()
            },
            score: self
                .score
                .as_ref()
                .and_then(Words::numbers)
                .map(|range| [range[0], range[range.len() - 1]]),
            partial: false,
            message: self.message.clone().filter(|message| !message.is_empty()),
        }
    }
}

pub(super) fn read(folder: &Path, metadata: &Metadata, read: &mut ReadPackage) -> Result<()> {
    if !folder.is_dir() {
        return Ok(());
    }
    let path = folder.join("submissions.yaml");
    let document =
        Document::read(&path, str::to_string)?.unwrap_or_else(|| Document::new(&path, String::new()));
    let rules = Rules::parse(&document, metadata)?;
    for category in files::visible_entries(folder)?.into_iter().filter(|entry| *entry != path) {
        if !category.is_dir() {
            read.notes
                .push(Remark::new(&category, "not run: a submission belongs in a folder such as `accepted`"));
            continue;
        }
        for path in files::visible_entries(&category)? {
            let name = name_text(path.strip_prefix(folder).unwrap_or(&path));
            read.package.submissions.push(rules.submission(
                &name,
                Recipe { path, ..read.package.recipe.clone() },
                metadata.version,
            ));
        }
    }
    Ok(())
}
