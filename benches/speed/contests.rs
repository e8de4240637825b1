//! Judging the C++ and Python submissions of real packages, beside problemtools and BAPCtools.
//!
//! Each package is timed once in each state, from its own empty cache, and the times are summed.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::time::Instant;

use serde_json::Value;

use crate::Options;
use crate::measure::{Bench, CASEJUDGE, Target, row};

const LIMIT_SECONDS: u32 = 2;
const JOBS: u32 = 2;

/// One package, as casejudge and problemtools get it. BAPCtools gets an upgraded copy.
struct Package<'a> {
    bench: &'a Bench,
    folder: String,
    /// The paths of the submissions within `submissions/`, in order.
    submissions: Vec<PathBuf>,
}

/// The seconds that one run of casejudge took, and the least that it could have.
#[derive(Clone, Copy)]
struct Timing {
    wall: f64,
    /// The CPU time of the compilers and programs that it ran, divided by the jobs.
    floor: f64,
}

/// All the times of one package. A peer's are `None` if it was not given, or cannot judge the package.
struct Times {
    cold: Timing,
    edited: Timing,
    unchanged: Timing,
    lazy: Timing,
    problemtools: Option<f64>,
    bapctools: Option<BapcTimes>,
}

#[derive(Clone, Copy)]
struct BapcTimes {
    cold: f64,
    /// BAPCtools keeps its builds but runs everything again, so after an edit it takes this long and one build more.
    builds_cached: f64,
}

pub fn run(bench: &Bench, options: &Options) {
    let all: Vec<Times> =
        options.package.iter().map(|path| Package::copy(bench, path).measure(options)).collect();
    let problemtools = |times: &Times| times.problemtools;
    let bapctools_cold = |times: &Times| Some(times.bapctools?.cold);
    let bapctools_warm = |times: &Times| Some(times.bapctools?.builds_cached);

    let compare = |work, ours: fn(&Times) -> Timing, peer, theirs: fn(&Times) -> Option<f64>, least| {
        let pairs: Vec<(f64, f64)> =
            all.iter().filter_map(|times| Some((ours(times).wall, theirs(times)?))).collect();
        if !pairs.is_empty() {
            let (ours, theirs) =
                (pairs.iter().map(|pair| pair.0).sum(), pairs.iter().map(|pair| pair.1).sum());
            row(
                &format!("{} packages, {work}", pairs.len()),
                ours,
                (peer, theirs),
                Target::TimesFaster(least),
            );
        }
    };
    let compare_with_floor = |work, ours: fn(&Times) -> Timing| {
        let wall = all.iter().map(|times| ours(times).wall).sum();
        let floor: f64 = all.iter().map(|times| ours(times).floor).sum();
        if floor > 0.0 {
            row(
                &format!("{} packages, {work}", all.len()),
                wall,
                ("the floor", floor),
                Target::AtMostTimes(1.1),
            );
        }
    };
    compare("cold cache", |times| times.cold, "problemtools", problemtools, 1.5);
    compare("cold cache", |times| times.cold, "BAPCtools", bapctools_cold, 1.5);
    compare_with_floor("cold cache", |times| times.cold);
    compare("one submission edited", |times| times.edited, "BAPCtools", bapctools_warm, 10.0);
    compare_with_floor("one submission edited", |times| times.edited);
    compare("nothing changed", |times| times.unchanged, "BAPCtools", bapctools_warm, 100.0);
    compare_with_floor("nothing changed", |times| times.unchanged);
    compare("cold cache, `--lazy`", |times| times.lazy, "problemtools", problemtools, 3.0);
    compare("cold cache, `--lazy`", |times| times.lazy, "BAPCtools", bapctools_cold, 3.0);
    compare_with_floor("cold cache, `--lazy`", |times| times.lazy);
}

/// Times `validate` from an empty cache, and then again.
pub fn validate(bench: &Bench, options: &Options) {
    let (mut first, mut second) = (0.0, 0.0);
    for path in &options.package {
        let arguments = format!("validate {} -j {JOBS} --json", Package::copy(bench, path).folder);
        let validate = || timed(|| bench.command(CASEJUDGE, &arguments).output().unwrap().stdout);
        bench.empty("cache");
        let [(cold, findings), (warm, same_findings)] = [validate(), validate()];
        assert!(!findings.is_empty() && findings == same_findings, "{arguments}");
        eprintln!("{arguments}: {cold:.2} s, then {warm:.2} s");
        (first, second) = (first + cold, second + warm);
    }
    if !options.package.is_empty() {
        row("`validate`, nothing changed", second, ("the first time", first), Target::TimesFaster(10.0));
    }
}

fn timed<T>(work: impl FnOnce() -> T) -> (f64, T) {
    let started = Instant::now();
    let result = work();
    (started.elapsed().as_secs_f64(), result)
}

impl<'a> Package<'a> {
    fn copy(bench: &'a Bench, original: &Path) -> Self {
        let folder = bench.copy_in(original, "--dereference");
        let root = bench.path(&folder).join("submissions");
        let entries = walkdir::WalkDir::new(&root).min_depth(2).max_depth(2).sort_by_file_name();
        let mut submissions = Vec::new();
        for path in entries.into_iter().map(|entry| entry.unwrap().into_path()).collect::<Vec<_>>() {
            if path
                .extension()
                .is_some_and(|extension| ["cpp", "cc", "py"].iter().any(|kept| extension == *kept))
            {
                submissions.push(path.strip_prefix(&root).unwrap().into());
            } else {
                std::fs::remove_file(&path).or_else(|_| std::fs::remove_dir_all(&path)).unwrap();
            }
        }
        Self { bench, folder, submissions }
    }

    fn measure(&self, options: &Options) -> Times {
        self.bench.settle();
        let problemtools =
            options.verifyproblem.as_deref().and_then(|program| self.run_problemtools(program));
        let bapctools = options.bt.as_deref().and_then(|program| self.run_bapctools(program));
        let [lazy, cold] = ["--lazy", ""].map(|flags| {
            self.bench.empty("cache");
            self.bench.empty("reports");
            self.judge(flags)
        });
        let unchanged = self.judge("");
        self.edit_first_submission();
        let edited = self.judge("");

        let ours =
            [cold, edited, unchanged, lazy].map(|Timing { wall, floor }| format!("{wall:.2} ({floor:.2})"));
        let theirs = bapctools.map(|times| (times.cold, times.builds_cached));
        eprintln!(
            "{}: {}; problemtools {problemtools:.2?}; BAPCtools {theirs:.2?}",
            self.folder,
            ours.join(", ")
        );
        Times { cold, edited, unchanged, lazy, problemtools, bapctools }
    }

    /// Adds a comment to the first submission by name, which is an accepted one.
    fn edit_first_submission(&self) {
        let first = &self.submissions[0];
        let path = self.bench.path(&self.folder).join("submissions").join(first);
        let comment = if first.extension().is_some_and(|extension| extension == "py") { "#" } else { "//" };
        std::fs::write(
            &path,
            [std::fs::read(&path).unwrap(), format!("\n{comment} edited\n").into()].concat(),
        )
        .unwrap();
    }

    /// Runs casejudge, which must judge every submission. The limit is not the package's own, so some may fail.
    fn judge(&self, flags: &str) -> Timing {
        let arguments =
            format!("run {} --time-limit {LIMIT_SECONDS}s -j {JOBS} --verbose {flags}", self.folder);
        let (wall, output) = timed(|| self.bench.command(CASEJUDGE, &arguments).output().unwrap());
        let report = std::fs::read(self.bench.path("reports/latest/report.json")).unwrap();
        let report: Value = serde_json::from_slice(&report).unwrap();
        let is_judged = |grade: &&Value| !["JE", "SKIP"].contains(&grade["verdict"].as_str().unwrap());
        let judged = report["grades"].as_array().unwrap().iter().filter(is_judged).count();
        assert_eq!(judged, self.submissions.len(), "{}", String::from_utf8_lossy(&output.stdout));

        let cpu: f64 = String::from_utf8_lossy(&output.stderr).lines().filter_map(cpu_seconds_in).sum();
        Timing { wall, floor: cpu / f64::from(JOBS) }
    }

    fn run_problemtools(&self, program: &Path) -> Option<f64> {
        let arguments = format!("{} -p submissions -t {LIMIT_SECONDS} -j {JOBS}", self.folder);
        self.run_peer(program, &arguments, "[CPU: ")
    }

    /// BAPCtools refuses problems that have scores. Like casejudge, it first runs any generators that are declared.
    fn run_bapctools(&self, program: &Path) -> Option<BapcTimes> {
        let Self { bench, folder, .. } = self;
        bench.run("cp", &format!("-a {folder} {folder}bapc"), "");
        // It would take a template that the package does not use for the output validator.
        let settings = std::fs::read_to_string(bench.path(folder).join("problem.yaml")).unwrap();
        if !settings.lines().any(|line| line.starts_with("validation") && line.contains("custom")) {
            let _ = std::fs::remove_dir_all(bench.path(&format!("{folder}bapc/output_validators")));
        }
        bench.command(program, &format!("upgrade --problem {folder}bapc")).output().unwrap();
        // That is where it keeps its builds.
        bench.empty("tmp");
        let has_generators = bench.path(folder).join("generators/generators.yaml").exists();
        let flag = if has_generators { "" } else { "--no-generate" };
        let arguments = format!("run --problem {folder}bapc {flag} --no-bar -t {LIMIT_SECONDS} -j {JOBS}");
        let run = || self.run_peer(program, &arguments, "s @ ");
        Some(BapcTimes { cold: run()?, builds_cached: run()? })
    }

    /// Times a peer, if it prints a line with `marker` for every submission. Its exit code tells nothing, since any
    /// warning about the package changes that.
    fn run_peer(&self, program: &Path, arguments: &str, marker: &str) -> Option<f64> {
        let (seconds, output) = timed(|| self.bench.command(program, arguments).output().unwrap());
        let printed = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        let verdict_lines = printed.lines().filter(|line| line.contains(marker));
        let words: HashSet<&str> = verdict_lines.flat_map(|line| line.split([' ', ':'])).collect();
        let has_judged_all = self.submissions.iter().all(|path| words.contains(path.to_str().unwrap()));
        if !has_judged_all {
            eprintln!("`{arguments}` did not judge every submission:\n{printed}");
        }
        has_judged_all.then_some(seconds)
    }
}

/// The CPU time of the process that a line of `--verbose` is about, if it is about one.
fn cpu_seconds_in(line: &str) -> Option<f64> {
    let (_, time) = line.split_once(" of CPU time")?.0.rsplit_once("which used ")?;
    let (number, unit) = time.split_once(' ').unwrap();
    Some(number.parse::<f64>().unwrap() / if unit == "ms" { 1000.0 } else { 1.0 })
}
