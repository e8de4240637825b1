//! Entry points for `tests/fuzz`, one for each parser. They exist only in a fuzzing build.

use std::path::Path;

use crate::checkers::{Comparison, Outcome, Source, gentlebots, visible};
use crate::files::Content;
use crate::problems::{self, rush_hour};
use crate::report::compare::Changes;
use crate::report::render::{diff, markdown, terminal};
use crate::report::{Report, VerdictChoice};
use crate::suite::icpc::{groups::GroupFile, metadata::Metadata, submissions::Rules, yaml::Document};
use crate::suite::{Checker, config::Config, polygon, selection::ShardChoice};
use crate::validate::hygiene::{Blanks, tidy};
use crate::{exec, units};

/// Runs the parser called `target` on `data`.
pub fn run(target: &str, data: &[u8]) {
    let text = String::from_utf8_lossy(data);
    match target {
        "inputs" => inputs(data),
        "plans" => plans(data),
        "comparisons" => comparisons(data),
        "config" => drop(Config::parse(&text, Path::new("casejudge.toml"))),
        "yaml" => yaml(&text),
        "polygon" => drop(polygon::parse_for_fuzzing(&text, Path::new("tests/data/packages/polygon"))),
        "report" => report(data),
        "words" => words(data, &text),
        _ => panic!("there is no fuzz target `{target}`"),
    }
}

fn inputs(data: &[u8]) {
    for (problem, instance) in
        problems::ALL.into_iter().filter_map(|problem| Some((problem, problem.read(data).ok()?)))
    {
        let again = problem.read(instance.clean_text().as_bytes()).expect("the clean form is an input");
        assert_eq!(again.identity(), instance.identity());
        let output = instance.solve();
        assert!(
            instance
                .check(Source::Bytes(&output))
                .is_none_or(|outcome| outcome.unwrap() == Outcome::Accepted)
        );
    }
    for board in rush_hour::read_boards(data).unwrap_or_default() {
        board.solve(rush_hour::Metric::Steps, Some(rush_hour::CONTEST_STEPS));
    }
}

/// A blank at the end of each line takes the general parser where the fast one was taken.
fn plans(data: &[u8]) {
    let mission = gentlebots::Mission { starts: [[0, 0, 0], [1, 0, 0]], goals: [[1, 0, 0], [0, 0, 0]] };
    let fault = |plan: &[u8]| match gentlebots::check(&mission, Source::Bytes(plan)).unwrap() {
        Outcome::Rejected(rejection) => Some((rejection.rule, rejection.line)),
        _ => None,
    };
    let found = fault(data);
    if let Some(text) = str::from_utf8(data).ok().filter(|text| !text.contains(['\0', '\r'])) {
        assert_eq!(found, fault(text.replace('\n', " \n").as_bytes()));
    }
}

/// Each checker accepts whatever a stricter one does.
fn comparisons(data: &[u8]) {
    let (output, answer) =
        data.iter().position(|byte| *byte == b'|').map_or((data, data), |at| (&data[..at], &data[at + 1..]));
    let accepts = |name: &str| name.parse::<Comparison>().unwrap().check(output, answer) == Outcome::Accepted;
    assert!(["bytes", "exact", "tokens", "float:1e-3"].map(accepts).is_sorted());
    assert!(
        ["bytes", "icpc-default:space_change_sensitive", "icpc-default:float_tolerance 0.1"]
            .map(accepts)
            .is_sorted()
    );
}

fn yaml(text: &str) {
    let document = Document::new(Path::new("problem.yaml"), text.into());
    let _ = Metadata::parse(&document);
    let draft =
        Metadata::parse(&Document::new(Path::new("problem.yaml"), "problem_format_version: draft".into()))
            .unwrap();
    let _ = (GroupFile::parse(&document, &draft), Rules::parse(&document, &draft));
}

fn report(data: &[u8]) {
    let Ok(mut report) = Report::parse(&Content::Small(data.into()), Path::new("report.json")) else {
        return;
    };
    report.regrade();
    let changes = Changes::between(&report, &report);
    let _ = (terminal::summary(&report, None), markdown::summary(&report, Some(&changes)));
    for result in &report.results {
        assert!(!diff::file_name(result, true).contains("/../"));
        assert!(!diff::text(&report, result).contains(['\x1b', '\0']));
    }
}

/// The small parsers: units, names, command lines, source scanners and `--fix`.
fn words(data: &[u8], text: &str) {
    let _ = (units::parse_time(text), text.parse::<units::Bytes>(), text.parse::<Checker>());
    let _ = (text.parse::<ShardChoice>(), text.parse::<VerdictChoice>(), crate::suite::natural_key(text));
    exec::program::scan_for_fuzzing(text);
    assert!(!visible::escape(data).contains(char::is_control));
    for blanks in [Blanks::Meaningless, Blanks::MaybeData] {
        let once = tidy(data, blanks).clean;
        assert_eq!(once.and_then(|clean| tidy(&clean, blanks).clean), None, "a second fix changes nothing");
    }
}
