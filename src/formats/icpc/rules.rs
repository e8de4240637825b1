//! `submissions.yaml` and the format's usual folders: what each solution is expected to do.

use std::collections::BTreeMap;

use super::rule::{Rule, glob_text};
use super::version::Version;
use crate::error::Result;
use crate::files::name_text;
use crate::formats::package::ReadPackage;
use crate::formats::yaml::Document;
use crate::model::{Code, Diagnostic, PackageSolution, PathGlob, Recipe, Verdict, within};

/// The rules by glob for solutions, with the defaults for the usual folders.
pub(super) struct Rules {
    /// Each with its key in the document.
    rules: Vec<(String, PathGlob, Rule)>,
    version: Version,
    document: Document,
    pub(super) notes: Vec<Diagnostic>,
}

/// The verdicts are space-separated.
struct UsualFolder {
    name: &'static str,
    permitted: &'static str,
    required: &'static str,
}

fn usual_folders(version: Version) -> [UsualFolder; 7] {
    const ANY: &str = "AC WA TLE RTE";
    let is_legacy = version == Version::Legacy;
    let folder = |name, permitted, required| UsualFolder { name, permitted, required };
    [
        folder("accepted", "AC", ""),
        folder("wrong_answer", "AC WA", "WA"),
        folder("rejected", ANY, "WA TLE RTE"),
        folder("brute_force", "AC TLE RTE", "TLE RTE"),
        folder("partially_accepted", ANY, ""),
        folder("time_limit_exceeded", if is_legacy { "AC WA TLE" } else { "AC TLE" }, "TLE"),
        folder("run_time_error", if is_legacy { ANY } else { "AC RTE" }, "RTE"),
    ]
}

impl Rules {
    pub(super) fn parse(document: Document, version: Version) -> Result<Self> {
        let mut written: BTreeMap<String, Rule> = document.parse()?;
        let codes = |list: &str| list.split_whitespace().map(String::from).collect();
        for folder in usual_folders(version) {
            let rule = written.entry(folder.name.into()).or_default();
            rule.permitted.get_or_insert_with(|| codes(folder.permitted));
            rule.required.get_or_insert_with(|| codes(folder.required));
        }
        let mut rules = Vec::new();
        let mut notes = Vec::new();
        for (solutions, mut rule) in written {
            let glob = PathGlob::new(&glob_text(&solutions))
                .map_err(|cause| document.fault(&[&solutions], cause))?;
            rule.check(&document, &[&solutions])?;
            let strays = rule.parts.extract_if(.., |_, part| part.is_stray).map(|(key, _)| key);
            notes.extend(document.unknown_keys(&[&solutions], strays.collect::<Vec<_>>(), ""));
            for (cases, part) in &rule.parts {
                let keys = [solutions.as_str(), cases];
                PathGlob::new(&glob_text(cases)).map_err(|cause| document.fault(&keys, cause))?;
                part.check(&document, &keys)?;
                notes.extend(document.unknown_keys(&keys, part.parts.keys(), ""));
            }
            rules.push((solutions, glob, rule));
        }
        Ok(Self { rules, version, document, notes })
    }

    /// A rule that applies to nothing must not pass for one that is met.
    pub(super) fn check_globs(&self, read: &mut ReadPackage) {
        let folder = read.package.path.join("submissions");
        let paths = read.package.solutions.iter().map(|solution| &solution.recipe.path);
        let names: Vec<String> =
            paths.map(|path| name_text(path.strip_prefix(&folder).unwrap_or(path))).collect();
        for (solutions, glob, rule) in &self.rules {
            if !names.iter().any(|name| glob.covers(name)) {
                if usual_folders(self.version).iter().all(|usual| usual.name != solutions) {
                    let cause = format!("`{solutions}` matches no submission");
                    read.notes.push(Diagnostic::of_fault(&self.document.fault(&[solutions], cause)));
                }
                continue;
            }
            for (cases, part) in &rule.parts {
                if let Some(cause) = why_idle(cases, part, read) {
                    let remark = Diagnostic::of_fault(&self.document.fault(&[solutions, cases], cause));
                    read.errors.push(remark.with_code(Code::CannotCheck));
                }
            }
        }
    }

    /// `name` is the solution's path below `submissions`.
    pub(super) fn solution(&self, name: &str, recipe: Recipe) -> PackageSolution {
        let mut solution = PackageSolution::new(recipe, Vec::new());
        for (_, glob, rule) in &self.rules {
            if !glob.covers(name) {
                continue;
            }
            solution.recipe.language = rule.language.clone().or(solution.recipe.language);
            solution.recipe.entry = rule.entrypoint.clone().or(solution.recipe.entry);
            self.expect(&mut solution, name, rule, None);
            for (cases, part) in &rule.parts {
                self.expect(&mut solution, name, part, Some(cases));
            }
        }
        if let Some(first) = solution.expect.first_mut() {
            first.partial = name.starts_with("partially_accepted/");
        }
        solution
    }

    /// Adds what `rule` expects on `cases`, and what that means for the time limit.
    fn expect(&self, solution: &mut PackageSolution, name: &str, rule: &Rule, cases: Option<&str>) {
        let expectation = rule.expectation(cases);
        let is_legacy_wrong_answer = self.version == Version::Legacy && name.starts_with("wrong_answer/");
        if !is_legacy_wrong_answer && !rule.is_used_for_time_limit_as("false") {
            if !expectation.permitted.contains(&Verdict::TimeLimit) {
                solution.lower_bound.push(expectation.cases.clone());
            }
            solution.upper_bound |= expectation.required == [Verdict::TimeLimit];
        }
        solution.expect.push(expectation);
    }
}

/// A package need have no samples.
fn why_idle(cases: &str, part: &Rule, read: &ReadPackage) -> Option<String> {
    let glob = PathGlob::new(&glob_text(cases)).ok().filter(|_| cases != "sample")?;
    let scope = &read.package.scope;
    if !read.cases.iter().any(|case| glob.covers(within(scope, &case.id))) {
        return Some(format!("`{cases}` matches no case, so what it expects cannot be checked"));
    }
    let names_group = || read.groups.iter().any(|group| glob.matches(within(scope, &group.name)));
    (part.score.is_some() && !names_group()).then(|| format!("`{cases}` has a `score`, but matches no group"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Expectation;
    use crate::model::Verdict::{Accepted, TimeLimit};

    fn solution(rules: &str, version: Version, name: &str) -> PackageSolution {
        Rules::parse(Document::of(rules), version).unwrap().solution(name, Recipe::default())
    }

    #[test]
    fn the_usual_folders_bound_the_time_limit() {
        let slow = solution("", Version::Final, "time_limit_exceeded/a.c");
        assert_eq!(slow.expect, [Expectation::new(&[TimeLimit], &[])]);
        assert!(slow.upper_bound && slow.lower_bound.is_empty());
        assert_eq!(solution("", Version::Final, "wrong_answer/a.c").lower_bound, [None]);
        assert_eq!(solution("", Version::Legacy, "wrong_answer/a.c").lower_bound, []);
        assert!(solution("", Version::Legacy, "partially_accepted/a.c").expect[0].partial);
        assert!(solution("", Version::Final, "other/a.c").expect.is_empty());
    }

    #[test]
    fn every_matching_rule_and_part_applies() {
        let rules =
            "rejected/*.py:\n  language: python2\n  authors: me\n  score: 40\n  sample:\n    permitted: [AC]";
        let solution = solution(rules, Version::Final, "rejected/a.py");
        assert_eq!(solution.recipe.language.as_deref(), Some("python2"));
        let [folder, rule, part] = &solution.expect[..] else { panic!("{:?}", solution.expect) };
        assert!(folder.required.contains(&TimeLimit));
        assert_eq!(rule.score, Some([40.0, 40.0]));
        assert_eq!(part.permitted, [Accepted]);
        assert_eq!(solution.lower_bound, [Some("sample".into())]);
    }

    #[test]
    fn a_misspelt_key_is_noted() {
        let rules = Rules::parse(Document::of("a:\n  score: 1\n  permited: [AC]"), Version::Final).unwrap();
        assert_eq!(rules.notes[0].text, "f.yaml:3: the key `permited` is not known, and has no effect");
    }

    #[test]
    fn a_fault_names_the_true_line() {
        for (text, line, cause) in [
            ("a/b:\n  score: 1\na:\n  score: [1, 2, 3]", 4, "`score` takes"),
            ("a:\n  secret: {score: 1}\nb:\n  secret:\n    required: [MLE]", 5, "`MLE` is not"),
            ("a:\n  message: '['\n  '[': {score: 1}", 3, "glob"),
            ("a:\n  secret:\n    score: 1\n    permitted: AC\n    message: x\nb: {}", 4, ""),
        ] {
            let error = Rules::parse(Document::of(text), Version::Final).err().expect(text);
            let (found_line, found_cause) = error.without_file();
            assert!(found_line == Some(line) && found_cause.contains(cause), "{text}: {error}");
        }
    }
}
