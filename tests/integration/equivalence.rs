//! Different ways of judging must give the same results.
//!
//! Each property generates a set of cases, a class and a pair of flags from a seed. It then compares one way of judging
//! (reuse, shards, `--lazy` and so on) with a plain run of everything.

use std::collections::BTreeMap;

use proptest::prelude::*;
use rustix::process::Signal;
use serde_json::{Value, json};

use crate::oracles::dice::Dice;
use crate::oracles::properties::for_all;
use crate::support::{Project, eventually, send_signal, sweep_size, tar_gz_of, zip_of};

/// Inputs are the numbers below this, so that many cases have the same one.
const INPUTS: usize = 4;
const GROUPS: [&str; 3] = ["a", "b", "c"];
const STUDENTS: [&str; 3] = ["x.sh", "y.sh", "z.sh"];

/// Flags that change what is judged or how, and that any two runs under comparison share.
const FLAGS: [&str; 10] = [
    "",
    "--jobs 1",
    "--repeat 2",
    "--checker bytes",
    "--checker testlib:half.sh",
    "--output-limit 3B",
    "--show-hidden",
    "--filter a --filter 2",
    "--isolation off",
    "--memory-limit 200M",
];

/// Gives half of the points for an output of 50.
const HALF_CHECKER: &str = "read found < \"$2\"; read wanted < \"$3\"; [ \"$found\" = \"$wanted\" ] && exit 0
    [ \"$found\" = 50 ] || exit 1; echo 'points 0.5' >&2; exit 7\n";
/// Asks for a second pass, whose input is the first output and whose output must be the answer.
const TWO_PASS_CHECKER: &str =
    "read found; [ -e \"$3/seen\" ] || { touch \"$3/seen\"; echo \"$found\" > \"$3/nextpass.in\"; exit 42; }
    read wanted < \"$2\"; [ \"$found\" = \"$wanted\" ] && exit 42; exit 43\n";
const INTERACTOR: &str =
    "cat \"$1\"; read found; read wanted < \"$2\"; [ \"$found\" = \"$wanted\" ] && exit 42; exit 43\n";

#[derive(Clone, Copy, Debug, PartialEq)]
enum SetKind {
    Unscored,
    Scored,
    Package,
    ScoredPackage,
    MultiPassPackage,
    InteractivePackage,
}

/// A random set of cases in `set`, and a random class in `class`. A correct solution prints its input plus its first argument.
struct Scenario {
    project: Project,
    dice: Dice,
    kind: SetKind,
    /// The ids of all cases.
    ids: Vec<String>,
    /// The flags that every run gets.
    flags: String,
}

impl Scenario {
    fn new(seed: u64, kinds: &[SetKind]) -> Self {
        let mut dice = Dice::new(seed);
        let kind = kinds[dice.below(kinds.len())];
        let mut scenario =
            Self { project: Project::new(), dice, kind, ids: Vec::new(), flags: String::new() };
        scenario.project.write("half.sh", HALF_CHECKER);
        scenario.flags = scenario.pair_of(&FLAGS);
        scenario.write_settings();
        for group in GROUPS {
            for number in 1..=2 + scenario.dice.below(2) {
                scenario
                    .ids
                    .push(format!("{}{group}/{number}", if scenario.is_package() { "secret/" } else { "" }));
            }
        }
        (0..scenario.ids.len()).for_each(|index| scenario.write_case(index));
        STUDENTS.into_iter().for_each(|name| scenario.write_student(name));
        scenario
    }

    fn any(seed: u64) -> Self {
        use SetKind::*;
        Self::new(
            seed,
            &[Unscored, Scored, Scored, Package, ScoredPackage, MultiPassPackage, InteractivePackage],
        )
    }

    fn is_package(&self) -> bool {
        !matches!(self.kind, SetKind::Unscored | SetKind::Scored)
    }

    fn pick<'a>(&mut self, choices: &[&'a str]) -> &'a str {
        choices[self.dice.below(choices.len())]
    }

    /// Picks two flags that can be given together.
    fn pair_of(&mut self, flags: &[&str]) -> String {
        let has_own_checker = matches!(self.kind, SetKind::MultiPassPackage | SetKind::InteractivePackage);
        let name = |flag: &str| flag.split(' ').next().map(String::from);
        loop {
            let (first, second) = (self.pick(flags), self.pick(flags));
            let pair = format!("{first} {second}");
            if name(first) != name(second) && !(has_own_checker && pair.contains("--checker")) {
                return pair;
            }
        }
    }

    fn write_settings(&mut self) {
        let (kind, validator) = match self.kind {
            SetKind::Unscored => return,
            SetKind::Scored => {
                let mut settings = String::new();
                for group in GROUPS {
                    let scoring = self.pick(&["sum", "all-or-nothing", "min", "max", "average"]);
                    let hidden = self.pick(&["false", "true"]);
                    settings += &format!(
                        "groups.{group} = {{ points = 12, scoring = '{scoring}', hidden = {hidden} }}\n"
                    );
                }
                self.project.write("set/casejudge.toml", settings);
                return;
            }
            SetKind::Package => ("pass-fail", None),
            SetKind::ScoredPackage => ("scoring", None),
            SetKind::MultiPassPackage => ("multi-pass", Some(TWO_PASS_CHECKER)),
            SetKind::InteractivePackage => ("interactive", Some(INTERACTOR)),
        };
        let problem =
            format!("problem_format_version: 2025-09\nname: Sum\ntype: {kind}\nlimits: {{time_limit: 20}}\n");
        self.project.write("set/problem.yaml", problem);
        if let Some(script) = validator {
            self.project.write("set/output_validator/check.sh", script);
        }
        if self.kind == SetKind::ScoredPackage {
            for (index, (group, points)) in GROUPS.into_iter().zip([20, 30, 50]).enumerate() {
                let aggregation = self.pick(&["pass-fail", "pass-fail", "min"]);
                let mut settings = format!("max_score: {points}\nscore_aggregation: {aggregation}\n");
                if index > 0 && self.dice.below(2) == 0 {
                    settings += &format!("require_pass: secret/{}\n", GROUPS[index - 1]);
                }
                self.project.write(format!("set/data/secret/{group}/test_group.yaml"), settings);
            }
        }
    }

    /// Now and then the case has an argument, or a wrong answer, so that cases with one input still differ.
    fn write_case(&mut self, index: usize) {
        let stem = format!("set/{}{}", if self.is_package() { "data/" } else { "" }, self.ids[index]);
        let input = self.dice.below(INPUTS);
        let argument = usize::from(self.dice.below(4) == 0);
        let mistake = usize::from(self.dice.below(8) == 0);
        self.project.case(&stem, format!("{input}\n"), format!("{}\n", input + argument + mistake));
        if self.is_package() {
            self.project.write(format!("{stem}.yaml"), format!("args: ['{argument}']\n"));
        } else {
            self.project.write(format!("{stem}.args"), format!("{argument}\n"));
        }
    }

    fn write_student(&mut self, name: &str) {
        let mut script = String::from("read n\ncase $n in\n");
        for input in 0..INPUTS {
            if self.dice.below(4) == 0 {
                let action = self.pick(&["echo 50", "echo 1234", "exit 3", "echo \"$((n + $1)) \""]);
                script += &format!("{input}) {action};;\n");
            }
        }
        self.project.write(format!("class/{name}"), script + "*) echo $((n + $1));;\nesac\n");
    }

    fn edit_something(&mut self) {
        match self.dice.below(3) {
            0 => self.write_settings(),
            1 => {
                let index = self.dice.below(self.ids.len());
                self.write_case(index);
            }
            _ => {
                let name = self.pick(&STUDENTS);
                self.write_student(name);
            }
        }
    }

    /// Returns the arguments that judge the class with the scenario's flags and `more`, and report to `folder`.
    /// Nothing is reused unless `more` asks for it.
    fn arguments(&self, more: &str, folder: &str) -> String {
        format!("set --submissions class --no-reuse {} {more} --report-dir {folder}", self.flags)
    }

    /// Runs a command that judges, and returns its exit code with what it left in `folder`.
    fn summary_of(&self, line: &str, folder: &str) -> RunSummary {
        let ran = self.project.run(line);
        assert!(matches!(ran.code, Some(0 | 1)), "{line}\n{}{}", ran.stdout, ran.stderr);
        RunSummary { code: ran.code, ..self.read_summary(folder) }
    }

    fn judge(&self, more: &str, folder: &str) -> RunSummary {
        self.summary_of(&format!("run {}", self.arguments(more, folder)), folder)
    }

    fn read_summary(&self, folder: &str) -> RunSummary {
        let report = self.project.json(&format!("{folder}/report.json"));
        let name = |result: &Value| format!("{} on {}", result["solution"], result["case"]);
        let results = report["results"].as_array().unwrap().iter();
        let results = results
            .map(|result| (name(result), json!([result["verdict"], result["score"], result["expected"]])));
        RunSummary { code: None, results: results.collect(), grades: report["grades"].clone() }
    }
}

/// The parts of a run that must not depend on how it was carried out.
#[derive(Debug, PartialEq)]
struct RunSummary {
    code: Option<i32>,
    /// For each solution and case, this holds the verdict, the score and whether they were expected.
    results: BTreeMap<String, Value>,
    grades: Value,
}

/// Checks `property` on `count` fixed seeds, or on more under `CASEJUDGE_SWEEP`.
fn for_seeds(count: u32, property: impl Fn(u64) + Sync) {
    for_all(sweep_size(count), || any::<u64>().no_shrink(), property);
}

#[test]
fn shared_runs_of_equal_cases_equal_a_run_for_each_case() {
    use SetKind::*;
    for_seeds(10, |seed| {
        let mut scenario =
            Scenario::new(seed, &[Package, ScoredPackage, MultiPassPackage, InteractivePackage]);
        scenario.flags = scenario.flags.replace("--filter a --filter 2", "");
        let mut one_by_one = BTreeMap::new();
        for id in &scenario.ids {
            one_by_one.extend(scenario.judge(&format!("--filter {id} --only x.sh"), "one").results);
        }
        assert_eq!(scenario.judge("--only x.sh", "whole").results, one_by_one, "{}", scenario.flags);
    });
}

#[test]
fn reuse_equals_a_fresh_run_after_any_edit_or_change_of_flags() {
    for_seeds(10, |seed| {
        let mut scenario = Scenario::any(seed);
        scenario.judge("--reuse", "reused");
        for _ in 0..2 {
            scenario.edit_something();
            if scenario.dice.below(2) == 0 {
                scenario.flags = scenario.pair_of(&FLAGS);
            }
            assert_eq!(
                scenario.judge("--reuse", "reused"),
                scenario.judge("", "fresh"),
                "{}",
                scenario.flags
            );
        }
    });
}

#[test]
fn a_run_that_is_killed_and_resumed_equals_a_fresh_run() {
    for_seeds(10, |seed| {
        let mut scenario = Scenario::any(seed);
        let line = format!("run {}", scenario.arguments("--reuse", "resumed"));
        let mut child = scenario.project.judge(&line).spawn().unwrap();
        let stored = || walkdir::WalkDir::new(scenario.project.cache()).into_iter().count();
        let kill_at = 20 + scenario.dice.below(40);
        eventually("it has stored some results", || {
            stored() >= kill_at || child.try_wait().unwrap().is_some()
        });
        child.kill().unwrap();
        child.wait().unwrap();
        assert_eq!(scenario.judge("--reuse", "resumed"), scenario.judge("", "fresh"), "{}", scenario.flags);
    });
}

#[test]
fn watch_equals_a_fresh_run_after_any_edit() {
    for_seeds(10, |seed| {
        let mut scenario = Scenario::any(seed);
        let mut child = scenario
            .project
            .judge(&format!("watch {}", scenario.arguments("--reuse", "watched")))
            .spawn()
            .unwrap();
        let has_report = || scenario.project.path("watched/report.json").exists();
        eventually("it has judged once", has_report);
        scenario.edit_something();
        let fresh = RunSummary { code: None, ..scenario.judge("", "fresh") };
        let caught_up = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
            eventually("its report is that of a fresh run", || scenario.read_summary("watched") == fresh);
        }));
        send_signal(&child, Signal::INT);
        child.wait().unwrap();
        assert!(caught_up.is_ok(), "{}", scenario.flags);
    });
}

#[test]
fn a_lazy_run_has_the_grades_and_expectations_of_a_whole_run() {
    for_seeds(20, |seed| {
        let mut scenario = Scenario::any(seed);
        let expectation = scenario.pick(&["", "--expect x.sh=fail", "--expect y.sh=AC"]);
        let whole = scenario.judge(expectation, "whole");
        let lazy = scenario.judge(&format!("--lazy {expectation}"), "lazy");
        assert_eq!(lazy.code, whole.code, "{}", scenario.flags);
        for (lazy, whole) in lazy.grades.as_array().unwrap().iter().zip(whole.grades.as_array().unwrap()) {
            let context = format!("{} {expectation}\n{lazy}\n{whole}", scenario.flags);
            assert_eq!(lazy["unmet"].is_null(), whole["unmet"].is_null(), "{context}");
            // A solution that is expected to fail may stop at any of its failures.
            let may_stop_anywhere = expectation.contains("fail") && lazy["solution"] == "x.sh";
            assert!(may_stop_anywhere || lazy["verdict"] == whole["verdict"], "{context}");
            let has_points = matches!(scenario.kind, SetKind::Scored | SetKind::ScoredPackage);
            assert!(lazy["score"] == whole["score"] || (!has_points && lazy["score"].is_null()), "{context}");
        }
    });
}

#[test]
fn merged_shards_equal_a_whole_run_or_are_refused() {
    for_seeds(20, |seed| {
        let mut scenario = Scenario::any(seed);
        let count = 2 + scenario.dice.below(2);
        let odd_flag = scenario.pick(&["", "", "", "--fail-fast", "--time-limit 9s", "--only x.sh", "edit"]);
        for index in 1..=count {
            if index == count && odd_flag == "edit" {
                scenario.edit_something();
            }
            let more = if index == count && odd_flag != "edit" { odd_flag } else { "" };
            scenario.judge(&format!("--shard {index}/{count} {more}"), &format!("shard-{index}"));
        }
        let shards: String = (1..=count).map(|index| format!(" shard-{index}")).collect();
        let ran = scenario.project.run(&format!("merge{shards} --report-dir merged"));
        if ran.code == Some(2) && !odd_flag.is_empty() {
            assert!(!scenario.project.path("merged").exists());
        } else {
            let merged = RunSummary { code: ran.code, ..scenario.read_summary("merged") };
            assert_eq!(merged, scenario.judge("", "whole"), "{} {odd_flag}", scenario.flags);
        }
    });
}

#[test]
fn a_regrade_equals_a_whole_run_or_is_refused_and_changes_nothing() {
    for_seeds(20, |seed| {
        let mut scenario = Scenario::any(seed);
        scenario.flags = scenario.flags.replace("--filter a --filter 2", "");
        scenario.judge("", "graded");
        let before = scenario.project.tree("graded");
        let student = scenario.pick(&STUDENTS);
        scenario.write_student(student);
        let change = scenario.pick(&["nothing", "nothing", "flags", "settings", "case"]);
        match change {
            "flags" => {
                scenario.flags = scenario.pair_of(&[&FLAGS[..], &["--fail-fast", "--shard 1/2"]].concat())
            }
            "settings" => scenario.write_settings(),
            "case" => scenario.write_case(0),
            _ => {}
        }
        let ran = scenario
            .project
            .run(&format!("run {}", scenario.arguments(&format!("--only {student}"), "graded")));
        if ran.code == Some(2) && change != "nothing" {
            assert!(scenario.project.tree("graded") == before, "{change} {}", scenario.flags);
        } else {
            scenario.flags = scenario.flags.replace("--fail-fast", "");
            let whole = RunSummary { code: None, ..scenario.judge("", "whole") };
            assert_eq!(scenario.read_summary("graded"), whole, "{change} {}\n{}", scenario.flags, ran.stderr);
        }
    });
}

#[test]
fn a_zip_a_folder_and_a_lone_file_equal_one_another() {
    for_seeds(10, |seed| {
        let scenario = Scenario::any(seed);
        let project = &scenario.project;
        let zipped = |folder: &str| zip_of(&Vec::from_iter(project.tree(folder)));
        project.write("set.zip", zipped("set")).write("class.zip", zipped("class"));
        let script = project.read("class/x.sh");
        project.write("forms/lone.sh", &script).write("forms/folder/main.sh", &script);
        project.write("forms/archive.zip", zip_of(&[("main.sh", &script)]));
        project.write("forms/wrapped.tar.gz", tar_gz_of(&[("work/main.sh", &script)]));
        project
            .write("forms/packed/work.zip", zip_of(&[("main.sh", &script)]))
            .write("forms/packed/a.pdf", "%PDF");
        let names = ["lone.sh", "folder", "archive.zip", "wrapped.tar.gz", "packed"];

        let line = |paths: &str| format!("run {paths} {} --report-dir other", scenario.flags);
        let whole = scenario.judge("", "whole");
        assert_eq!(
            scenario.summary_of(&line("set.zip --submissions class.zip"), "other"),
            whole,
            "{}",
            scenario.flags
        );
        let without_name = |grade: &Value| {
            let mut grade = grade.clone();
            grade["solution"].take();
            grade
        };
        let grades_of = |solutions: &str| -> Vec<Value> {
            let summary = scenario.summary_of(&line(&format!("set {solutions}")), "other");
            summary.grades.as_array().unwrap().iter().map(without_name).collect()
        };
        let expected = vec![without_name(&whole.grades[0]); names.len()];
        assert_eq!(grades_of("--submissions forms"), expected, "{}", scenario.flags);
        let one_by_one = names.map(|name| format!("--solution forms/{name}")).join(" ");
        assert_eq!(grades_of(&one_by_one), expected, "{}", scenario.flags);
    });
}
