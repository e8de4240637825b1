//! Works out what is expected of each submission, from `submissions.yaml` and from the format's standard
//! folders.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::version::Version;
use crate::discover::package::LoadedPackage;
use crate::discover::settings_files::is_one_of;
use crate::discover::yaml::{Node, Value, Words, YamlFile};
use crate::error::Result;
use crate::files::name_text;
use crate::model::{
    Diagnostic, Expectation, FindingCode, PackageSolution, PathGlob, Recipe, Verdict, relative_to,
};

/// The keys of a rule. Any other key is a glob that selects cases or groups.
const RULE_KEYS: &str =
    "permitted required score message use_for_time_limit language entrypoint authors model_solution";

/// The rules of `submissions.yaml`, with the defaults for the standard folders added.
pub(super) struct Rules {
    /// Each rule, with its key in the file and the glob for submissions that the key stands for.
    rules: Vec<(String, PathGlob, Rule)>,
    version: Version,
    document: YamlFile,
    pub(super) notes: Vec<Diagnostic>,
}

/// A folder of `submissions` that the format gives a meaning to. Its verdicts are space-separated.
struct StandardFolder {
    name: &'static str,
    permitted: &'static str,
    required: &'static str,
}

fn standard_folders(version: Version) -> [StandardFolder; 7] {
    const ANY: &str = "AC WA TLE RTE";
    let is_legacy = version == Version::Legacy;
    let folder = |name, permitted, required| StandardFolder { name, permitted, required };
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
    pub(super) fn parse(document: YamlFile, version: Version) -> Result<Self> {
        let mut notes = Vec::new();
        let mut written = written_rules(&document, &mut notes)?;
        for folder in standard_folders(version) {
            let rule = written.entry(folder.name.into()).or_default();
            for (list, usual) in
                [(&mut rule.permitted, folder.permitted), (&mut rule.required, folder.required)]
            {
                let usual: Vec<String> = usual.split_whitespace().map(String::from).collect();
                rule.overrides_folder |= verdicts(list.get_or_insert(usual.clone())) != verdicts(&usual);
            }
        }
        let mut rules = Vec::new();
        for (solutions, rule) in written {
            let glob = PathGlob::new(&glob_text(&solutions))
                .map_err(|cause| document.error(&[&solutions], cause))?;
            rule.check(&document, &[&solutions])?;
            for (cases, part) in &rule.parts {
                let keys = [solutions.as_str(), cases];
                PathGlob::new(&glob_text(cases)).map_err(|cause| document.error(&keys, cause))?;
                part.check(&document, &keys)?;
            }
            rules.push((solutions, glob, rule));
        }
        Ok(Self { rules, version, document, notes })
    }

    /// Reports rules that match nothing, so that they are not mistaken for rules that were met. A glob that
    /// matches no submission gets a note, and one that matches no case is an error.
    pub(super) fn check_globs(&self, loaded: &mut LoadedPackage) {
        let folder = loaded.package.path.join("submissions");
        let paths = loaded.package.solutions.iter().map(|solution| &solution.recipe.path);
        let names: Vec<String> =
            paths.map(|path| name_text(path.strip_prefix(&folder).unwrap_or(path))).collect();
        for (solutions, glob, rule) in &self.rules {
            if !names.iter().any(|name| glob.covers(name)) {
                if standard_folders(self.version).iter().all(|usual| usual.name != solutions) {
                    let cause = format!("`{solutions}` matches no submission");
                    loaded.notes.push(Diagnostic::from_error(&self.document.error(&[solutions], cause)));
                }
                continue;
            }
            for (cases, part) in &rule.parts {
                if let Some(cause) = why_unmatched(cases, part, loaded) {
                    let diagnostic = Diagnostic::from_error(&self.document.error(&[solutions, cases], cause));
                    loaded.errors.push(diagnostic.with_code(FindingCode::CannotCheck));
                }
            }
        }
    }

    /// Builds a solution with the expectations of every rule that matches it. `name` is its path below
    /// `submissions`.
    pub(super) fn solution(&self, name: &str, recipe: Recipe) -> PackageSolution {
        let mut solution = PackageSolution::new(recipe, Vec::new());
        for (_, glob, rule) in &self.rules {
            if !glob.covers(name) {
                continue;
            }
            solution.recipe.language = rule.language.clone().or(solution.recipe.language);
            solution.recipe.entry = rule.entrypoint.clone().or(solution.recipe.entry);
            solution.needs_its_settings |= rule.overrides_folder
                || rule.language.is_some()
                || rule.entrypoint.is_some()
                || rule.is_used_for_time_limit_as("false");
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

    /// Adds what `rule` expects on `cases`, and records whether that makes the solution a lower or an upper
    /// bound for the time limit.
    fn expect(&self, solution: &mut PackageSolution, name: &str, rule: &Rule, cases: Option<&str>) {
        let expectation = rule.expectation(cases);
        let is_legacy_wrong_answer = self.version == Version::Legacy && name.starts_with("wrong_answer/");
        if !is_legacy_wrong_answer && !rule.is_used_for_time_limit_as("false") {
            if !expectation.permitted.contains(&Verdict::TimeLimit) {
                solution.limit_setting_cases.push(expectation.cases.clone());
            }
            if expectation.required == [Verdict::TimeLimit] {
                solution.too_slow_cases.push(expectation.cases.clone());
            }
        }
        solution.expect.push(expectation);
    }
}

/// Parses the rules in the file, and adds a note for each unknown key.
///
/// A rule mixes fixed keys with globs in one map. `#[serde(flatten)]` would lose the lines of errors, so the
/// file is parsed once for the fixed keys, once for the nested rules, and once for the unknown keys in those.
fn written_rules(document: &YamlFile, notes: &mut Vec<Diagnostic>) -> Result<BTreeMap<String, Rule>> {
    let mut rules: BTreeMap<String, Rule> = document.parse()?;
    let nested: BTreeMap<String, BTreeMap<String, Node<IgnoredAny, Rule>>> = document.parse()?;
    let tree: Value = document.parse()?;
    for (solutions, children) in nested {
        let mut unknown = Vec::new();
        for (key, child) in children.into_iter().filter(|(key, _)| !is_one_of(key, RULE_KEYS)) {
            match child {
                Node::Map(part) => _ = rules.entry(solutions.clone()).or_default().parts.insert(key, part),
                // A value that is not a map is more likely that of a misspelt key than a rule for some cases.
                _ => unknown.push(key),
            }
        }
        notes.extend(document.unknown_keys(&[&solutions], unknown, RULE_KEYS));
    }
    for rule in tree.entries() {
        for part in rule.value.entries().iter().filter(|part| !is_one_of(&part.key, RULE_KEYS)) {
            let keys = part.value.entries().iter().map(|entry| &entry.key);
            notes.extend(document.unknown_keys(&[&rule.key, &part.key], keys, RULE_KEYS));
        }
    }
    Ok(rules)
}

/// Returns an error message if the glob `cases` does not match what its rule needs. `sample` is exempt, since
/// a package need not have samples.
fn why_unmatched(cases: &str, part: &Rule, loaded: &LoadedPackage) -> Option<String> {
    let glob = PathGlob::new(&glob_text(cases)).ok().filter(|_| cases != "sample")?;
    let scope = &loaded.package.scope;
    if !loaded.cases.iter().any(|case| glob.covers(relative_to(scope, &case.id))) {
        return Some(format!("`{cases}` matches no case, so what it expects cannot be checked"));
    }
    let names_group = || loaded.groups.iter().any(|group| glob.matches(relative_to(scope, &group.name)));
    (part.score.is_some() && !names_group()).then(|| format!("`{cases}` has a `score`, but matches no group"))
}

/// One entry of `submissions.yaml`, or one part of an entry that applies to some of the cases.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Rule {
    permitted: Option<Vec<String>>,
    required: Option<Vec<String>>,
    score: Option<Words>,
    message: Option<String>,
    use_for_time_limit: Option<Words>,
    language: Option<String>,
    entrypoint: Option<String>,
    /// Whether it gives a standard folder other verdicts than the format does.
    #[serde(skip)]
    overrides_folder: bool,
    /// The nested rules, by their glob for cases or groups.
    #[serde(skip)]
    parts: BTreeMap<String, Rule>,
}

/// Removes the spaces from a glob such as `{a, b}`. No name in a package contains a space, so they are only
/// for readability.
fn glob_text(written: &str) -> String {
    if written.contains('{') { written.replace(' ', "") } else { written.into() }
}

/// Maps one of the format's four verdicts to ours. A program that we stop for its memory or output would have
/// crashed or been wrong in the format's terms.
fn verdicts_for_code(code: &str) -> Option<&'static [Verdict]> {
    Some(match code {
        "AC" => &[Verdict::Accepted],
        "WA" => &[Verdict::WrongAnswer, Verdict::OutputLimit],
        "TLE" => &[Verdict::TimeLimit],
        "RTE" => &[Verdict::RuntimeError, Verdict::MemoryLimit, Verdict::OutputLimit],
        _ => return None,
    })
}

/// Maps the format's `codes` to our verdicts, without duplicates and in our order.
fn verdicts(codes: &[String]) -> Vec<Verdict> {
    let named: Vec<Verdict> =
        codes.iter().filter_map(|code| verdicts_for_code(code)).flatten().copied().collect();
    Verdict::ALL.into_iter().filter(|verdict| named.contains(verdict)).collect()
}

impl Rule {
    /// Checks the rule's values. `keys` is the path to the rule in `document`.
    fn check(&self, document: &YamlFile, keys: &[&str]) -> Result<()> {
        let refuse = |key: &str, cause: &str| Err(document.error(&[keys, &[key]].concat(), cause));
        for (key, codes) in [("permitted", &self.permitted), ("required", &self.required)] {
            if let Some(code) = codes.iter().flatten().find(|code| verdicts_for_code(code).is_none()) {
                return refuse(key, &format!("`{code}` is not AC, WA, TLE or RTE"));
            }
        }
        if self.score.is_some() && self.score_range().is_none() {
            return refuse("score", "`score` takes a number or a list of two");
        }
        Ok(())
    }

    fn score_range(&self) -> Option<[f64; 2]> {
        let range = match self.score.as_ref()?.numbers()?[..] {
            [exact] => [exact, exact],
            [least, greatest] => [least, greatest],
            _ => return None,
        };
        if range.iter().all(|score| score.is_finite()) { Some(range) } else { None }
    }

    fn is_used_for_time_limit_as(&self, word: &str) -> bool {
        self.use_for_time_limit.as_ref().is_some_and(|words| words.has(word))
    }

    /// Converts the rule into an expectation for the cases that match the glob `cases`, or for all cases.
    fn expectation(&self, cases: Option<&str>) -> Expectation {
        let mut permitted = match &self.permitted {
            Some(codes) => verdicts(codes),
            None => Expectation::new(&[], &Verdict::RUN_FAILURES).permitted,
        };
        if self.is_used_for_time_limit_as("lower") {
            permitted.retain(|verdict| *verdict != Verdict::TimeLimit);
        }
        let required = if self.is_used_for_time_limit_as("upper") {
            vec![Verdict::TimeLimit]
        } else {
            verdicts(self.required.as_deref().unwrap_or_default())
        };
        Expectation {
            cases: cases.map(glob_text),
            permitted,
            required,
            score: self.score_range(),
            message: self.message.clone().filter(|message| !message.is_empty()),
            ..Expectation::default()
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Expectation;
    use crate::model::Verdict::{Accepted, TimeLimit};

    fn solution(rules: &str, version: Version, name: &str) -> PackageSolution {
        Rules::parse(YamlFile::of(rules), version).unwrap().solution(name, Recipe::default())
    }

    #[test]
    fn the_standard_folders_bound_the_time_limit() {
        let slow = solution("", Version::Final, "time_limit_exceeded/a.c");
        assert_eq!(slow.expect, [Expectation::new(&[TimeLimit], &[])]);
        assert!(slow.too_slow_cases == [None] && slow.limit_setting_cases.is_empty());
        assert_eq!(solution("", Version::Final, "wrong_answer/a.c").limit_setting_cases, [None]);
        assert_eq!(solution("", Version::Legacy, "wrong_answer/a.c").limit_setting_cases, []);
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
        assert_eq!(solution.limit_setting_cases, [Some("sample".into())]);
    }

    #[test]
    fn a_misspelt_key_is_noted() {
        let rules = Rules::parse(YamlFile::of("a:\n  score: 1\n  permited: [AC]"), Version::Final).unwrap();
        assert_eq!(rules.notes[0].text, "f.yaml:3: the key `permited` is not known, and has no effect");
    }

    #[test]
    fn a_nested_rule_keeps_its_spelling_and_has_its_misspelt_key_noted() {
        let text = "a: {}\nb:\n  authors: {name: me}\n  secret:\n    message: 1.50\n    scor: 1";
        let rules = Rules::parse(YamlFile::of(text), Version::Final).unwrap();
        let notes: Vec<&str> = rules.notes.iter().map(|note| note.text.as_str()).collect();
        assert_eq!(notes, ["f.yaml:6: the key `scor` is not known, and has no effect"]);
        assert_eq!(rules.solution("b/x.c", Recipe::default()).expect[1].message.as_deref(), Some("1.50"));
    }

    #[test]
    fn an_error_names_the_line_of_its_key() {
        for (text, line, cause) in [
            ("a/b:\n  score: 1\na:\n  score: [1, 2, 3]", 4, "`score` takes"),
            ("a:\n  secret: {score: 1}\nb:\n  secret:\n    required: [MLE]", 5, "`MLE` is not"),
            ("a:\n  message: '['\n  '[': {score: 1}", 3, "glob"),
            ("a:\n  secret:\n    score: 1\n    permitted: AC\n    message: x\nb: {}", 4, ""),
        ] {
            let error = Rules::parse(YamlFile::of(text), Version::Final).err().expect(text);
            let (found_line, found_cause) = error.without_file();
            assert!(found_line == Some(line) && found_cause.contains(cause), "{text}: {error}");
        }
    }
}
