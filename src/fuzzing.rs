//! Entry points for `tests/fuzz`, one for each parser. They exist only in a fuzzing build.

use std::path::Path;
use std::sync::LazyLock;

use crate::checkers::{Comparison, Outcome, Source, gentlebots, visible};
use crate::discover::config::Config;
use crate::discover::selection::ShardChoice;
use crate::discover::{self, icpc, polygon};
use crate::files::Content;
use crate::files::archive::{self, ArchiveFormat, UnpackBudget};
use crate::hunt::{self, strength};
use crate::lms::export::{Destination, gradebook};
use crate::lms::{Assignment, Class};
use crate::model::{AllowedVerdicts, CommandTemplate, Constants, CourseSystem, Report, SettingsLayer};
use crate::problems::{self, rush_hour};
use crate::report::compare::Changes;
use crate::report::journal::Journal;
use crate::report::outcome::Evaluation;
use crate::report::render::{diff, markdown, terminal};
use crate::validate::normalize::{TrailingBlanks, normalize, normalize_to};
use crate::{build, exec, protocol, units};

static REPORT: LazyLock<Report> = LazyLock::new(|| Report::load("tests/data/formats/1/report.json").unwrap());

/// Runs the parser called `target` on `data`.
pub fn run(target: &str, data: &[u8]) {
    let text = String::from_utf8_lossy(data);
    match target {
        "inputs" => inputs(data),
        "plans" => plans(data),
        "comparisons" => comparisons(data),
        "config" => drop(Config::parse(&text, Path::new("casejudge.toml"))),
        "yaml" => icpc::parse_for_fuzzing(&text),
        "polygon" => polygon::parse_for_fuzzing(&text, Path::new("tests/data/packages/polygon")),
        "declarations" => declarations(data),
        "settings" => settings(data),
        "downloads" => downloads(data, &text),
        "sheets" => sheets(data),
        "mutants" => strength::mutate_for_fuzzing(data),
        "report" => report(data),
        "history" => history(data),
        "archives" => archives(data),
        "projects" => build::fuzzing::read_project(data),
        "parts" => build::fuzzing::find_part(&text),
        "replies" => replies(data),
        "words" => words(data, &text),
        _ => panic!("there is no fuzz target `{target}`"),
    }
}

fn inputs(data: &[u8]) {
    for problem in problems::ALL {
        let Ok(instance) = problem.read(data) else { continue };
        let again = problem.read(instance.canonical_text().as_bytes()).expect("the clean form is an input");
        assert_eq!(again.identity(), instance.identity());
        normalize_to(data, instance.canonical_text().as_bytes());
        let output = instance.solve();
        if let Some(outcome) = instance.check(Source::Bytes(&output)) {
            assert_eq!(outcome.unwrap(), Outcome::Accepted);
        }
    }
    for board in rush_hour::read_boards(data).unwrap_or_default() {
        board.solve(rush_hour::Metric::Steps, Some(rush_hour::CONTEST_STEPS));
    }
}

/// A blank at the end of each line takes the general parser where the fast one was taken.
fn plans(data: &[u8]) {
    let found = broken_rule(data);
    if let Ok(text) = str::from_utf8(data)
        && !text.contains(['\0', '\r'])
    {
        assert_eq!(found, broken_rule(text.replace('\n', " \n").as_bytes()));
    }
}

/// The rule that a plan to swap two robots breaks, and on which line.
fn broken_rule(plan: &[u8]) -> Option<(Option<&'static str>, u64)> {
    let mission = gentlebots::Mission { starts: [[0, 0, 0], [1, 0, 0]], goals: [[1, 0, 0], [0, 0, 0]] };
    match gentlebots::check(&mission, Source::Bytes(plan)).unwrap() {
        Outcome::Rejected(rejection) => Some((rejection.rule, rejection.line)),
        _ => None,
    }
}

/// Each checker accepts whatever a stricter one does.
fn comparisons(data: &[u8]) {
    let (output, answer) = halves(data);
    let accepts = |name: &str| name.parse::<Comparison>().unwrap().check(output, answer) == Outcome::Accepted;
    let _ = ["values", "values:1e-3"].map(accepts);
    assert!(["bytes", "exact", "tokens", "float:1e-3"].map(accepts).is_sorted());
    assert!(
        ["bytes", "icpc-default:space_change_sensitive", "icpc-default:float_tolerance 0.1"]
            .map(accepts)
            .is_sorted()
    );
}

fn halves(data: &[u8]) -> (&[u8], &[u8]) {
    match memchr::memchr(b'|', data) {
        Some(bar) => (&data[..bar], &data[bar + 1..]),
        None => (data, data),
    }
}

/// These files name others, so each is read inside a small package of its format.
fn declarations(data: &[u8]) {
    const TASK: (&str, &str) = ("task.yaml", "time_limit: 1\nmemory_limit: 64\n");
    let packages = [
        ("generators/generators.yaml", [("problem.yaml", "name: A\n"), ("generators/gen.py", "")]),
        ("gen/GEN", [TASK, ("gen/generator.py", "")]),
        ("gen/cases.gen", [TASK, ("gen/generator.py", "")]),
        ("info.toml", [("sol/correct.cpp", ""), ("gen/random.cpp", "")]),
    ];
    for (fuzzed, others) in packages {
        discover_beside(&others, fuzzed, data);
    }
}

/// The other files that say how a set or a package is judged.
fn settings(data: &[u8]) {
    const LAYOUT: &str = "[layout]\ninput = '{name}.t'\nmarks = [{ find = '# (.*)', stdout = '$1 {line}' }]";
    let task = [("task.yaml", "time_limit: 1\nmemory_limit: 64\n"), ("gen/GEN", "#ST: 1\n#STNAME: a\n1\n")];
    let package = [("problem.yaml", "name: A\n"), ("data/secret/1.in", "")];
    let scored = [("problem.yaml", "name: A\ntype: scoring\nproblem_format_version: 2025-09\n"), package[1]];
    discover_beside(&[("input/input0.txt", "")], "task.yaml", &[task[0].1.as_bytes(), data].concat());
    discover_beside(&task, "sol/a.cpp", data);
    discover_beside(&package, "domjudge-problem.ini", data);
    discover_beside(&package, "submissions/other/a.py", data);
    discover_beside(&scored, "data/secret/test_group.yaml", data);
    discover_beside(&[("casejudge.toml", LAYOUT)], "a.t", data);
    discover_beside(&[("1.in", "")], "1.args", data);
    discover_beside(&[("1.in", "")], "1.rc", data);
}

fn discover_beside(others: &[(&str, &str)], fuzzed: &str, data: &[u8]) {
    let folder = tempfile::tempdir().unwrap();
    let others = others.iter().map(|(name, text)| (*name, text.as_bytes()));
    for (name, content) in others.chain([(fuzzed, data)]) {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, content).unwrap();
    }
    drop(discover::discover(&[folder.path().into()], &SettingsLayer::default(), &[]));
}

/// Each line names a file of a download, and all of the data is what each holds.
fn downloads(data: &[u8], text: &str) {
    let folder = tempfile::tempdir().unwrap();
    for name in text.lines().take(8) {
        let _ = std::fs::write(folder.path().join(name.replace('/', "_")), data);
    }
    let is_code = |path: &Path| path.extension().is_some_and(|extension| extension.len() < 3);
    let assignment = Assignment {
        is_code: &is_code,
        is_private: &|_| false,
        entries: Vec::new(),
        teacher_text: String::new(),
        takes_headers: false,
    };
    drop(Class::gather(&[folder.path().into()], &[], &assignment));
}

fn sheets(data: &[u8]) {
    let folder = tempfile::tempdir().unwrap();
    let roster = folder.path().join("roster.csv");
    let out = folder.path().join("out.csv");
    std::fs::write(&roster, data).unwrap();
    for system in [CourseSystem::Canvas, CourseSystem::Moodle] {
        let out = Destination { path: &out, replace: false };
        let request = gradebook::Request {
            system,
            roster: &roster,
            out,
            column: None,
            scales: true,
            report_folder: folder.path(),
        };
        drop(gradebook::export(&REPORT, &request));
    }
    if let Ok(sheet) = crate::lms::adjustments::read(&roster, &Vec::from_iter(&REPORT.solutions), &[]) {
        let mut report = Report { adjustment_sheet: Some(sheet), ..REPORT.clone() };
        report.apply_adjustments();
        assert!(report.grades.iter().filter_map(|grade| grade.score).all(f64::is_finite));
    }
}

fn report(data: &[u8]) {
    let Ok(mut report) = Report::parse(&Content::Small(data.into()), Path::new("report.json")) else {
        return;
    };
    report.compute_grades();
    let changes = Changes::between(&report, &report);
    let _ = terminal::summary(&report, None);
    let _ = markdown::summary(&Evaluation::with_changes(&report, changes, false));
    for result in &report.results {
        assert!(!diff::file_name(result, true).contains("/../"));
        assert!(!diff::text(&report, result).contains(['\x1b', '\0']));
    }
}

fn history(data: &[u8]) {
    let Ok(mut journal) = serde_json::from_slice::<Journal>(data) else { return };
    journal.regressed_in_partial_runs(&REPORT);
    let failing_since = journal.add(&REPORT, None, None).into_iter().map(|onset| onset.when);
    let earlier = journal.earlier_runs().into_iter().map(|run| run.when);
    assert!(!failing_since.chain(earlier).any(|when| when.contains('\x1b')));
}

/// Checks that unpacking writes nothing outside its folder, and makes no link that leads out of it.
fn archives(data: &[u8]) {
    for kind in [ArchiveFormat::Zip, ArchiveFormat::Tar, ArchiveFormat::GzippedTar] {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("archive");
        let root = folder.path().join("root");
        std::fs::write(&file, data).unwrap();
        let unpacked = archive::unpack(&file, kind, &root, &mut UnpackBudget::new(units::Bytes::mib(1), 100));
        assert_eq!(folder.path().read_dir().unwrap().count(), 2);
        if unpacked.is_err() {
            continue;
        }
        for entry in walkdir::WalkDir::new(&root).into_iter().flatten() {
            if let Ok(place) = entry.path().canonicalize() {
                assert!(place.starts_with(&root));
            }
        }
    }
}

/// What checkers, interactors and validators say. The first byte is an exit code.
fn replies(data: &[u8]) {
    let Some((code, rest)) = data.split_first() else { return };
    let (said, output) = halves(rest);
    protocol::read_for_fuzzing(*code, said, output);
    exec::dialogue::transcribe_for_fuzzing(data);
    strength::read_logs_for_fuzzing(rest);
}

/// The small parsers: units, names, command lines, constants and `--fix`.
fn words(data: &[u8], text: &str) {
    let _ = units::parse_time(text);
    let _ = text.parse::<units::Bytes>();
    let _ = protocol::parse_checker(text);
    let _ = text.parse::<ShardChoice>();
    let _ = text.parse::<AllowedVerdicts>();
    let _ = discover::natural_key(text);
    exec::read_listing_for_fuzzing(text);
    let _ = CommandTemplate::try_from(text.to_string());
    let _ = Constants([("a".into(), "{{a}}".into())].into()).substitute(text);
    hunt::simplify_for_fuzzing(data);
    assert!(!visible::escape(data).contains(char::is_control));
    for blanks in [TrailingBlanks::Insignificant, TrailingBlanks::MayBeData] {
        let once = normalize(data, blanks).bytes;
        assert_eq!(
            once.and_then(|clean| normalize(&clean, blanks).bytes),
            None,
            "a second fix changes nothing"
        );
    }
}
