//! `casejudge strength`, which mutates a reference solution and looks for mutants that the cases fail to catch.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::support::{Project, can_isolate, in_repository, summarise};

const BOUNDARY: &str = "value > 10";
const SET: &str = "--reference sum.c --validator icpc:validator.c --count 100";

/// Creates a set for summing the values from 10 up. Its cases have no value of 9 or 10, and no sum that needs 64 bits.
fn weak_set() -> Project {
    let project = Project::new();
    project.unpack("strength", ".");
    project
}

/// Creates a [`weak_set`] with a case that catches the overflow, whose input would take long to shrink.
fn weak_at_the_boundary() -> Project {
    let project = weak_set();
    project.case("cases/4", format!("5\n{}\n", ["1000000000"; 5].join(" ")), "5000000000\n");
    project
}

fn weak_package() -> Project {
    let project = weak_at_the_boundary();
    let layout = "mkdir -p p/data p/input_validators p/submissions/accepted p/submissions/wrong_answer
        mv cases p/data/secret; cp validator.c p/input_validators; cp sum.c p/submissions/accepted/a.c";
    project.write("p/problem.yaml", "name: Sum\n").shell(layout).exits(0);
    project
}

fn strength(project: &Project, flags: &str, code: i32) -> Value {
    let found = project.run(&format!("strength --json {flags}")).exits(code).json();
    let listed: usize = ["holes", "unproven", "untried"].iter().map(|list| items(&found[list]).len()).sum();
    assert_eq!(found["mutants"], found["killed"].as_u64().unwrap() + listed as u64);
    found
}

fn items(list: &Value) -> &[Value] {
    list.as_array().unwrap()
}

fn changes(list: &Value) -> BTreeSet<String> {
    items(list).iter().map(|mutant| mutant["change"].as_str().unwrap().into()).collect()
}

fn with_change<'a>(list: &'a Value, part: &str) -> &'a Value {
    let has_part = |mutant: &&Value| mutant["change"].as_str().unwrap().contains(part);
    items(list).iter().find(has_part).unwrap_or_else(|| panic!("no {part} in {list:#}"))
}

fn witness(project: &Project, finding: &Value) -> String {
    project.read(finding["input"].as_str().unwrap())
}

fn right_answer(input: &str) -> String {
    let numbers: Vec<u64> = input.split_whitespace().map(|word| word.parse().unwrap()).collect();
    assert!(numbers.len() as u64 == numbers[0] + 1 && numbers.iter().all(|number| *number <= 1_000_000_000));
    format!("{}\n", numbers[1..].iter().filter(|value| **value >= 10).sum::<u64>())
}

#[test]
fn a_hole_has_a_witness_which_closes_it() {
    let project = weak_set();
    let before = project.tree("");
    let found = strength(&project, &format!("{SET} --out found"), 1);
    let boundary = with_change(&found["holes"], BOUNDARY);
    assert_eq!((&boundary["file"], &boundary["line"]), (&"sum.c".into(), &9.into()));
    assert_eq!(witness(&project, boundary), "1\n10\n");
    with_change(&found["holes"], "`int sum`");
    let mut after = project.tree("");
    after.retain(|name, _| !name.starts_with("found/") && !name.starts_with("reports/strength/"));
    assert_eq!(before, after);
    assert!(project.tree("found").len() < 2 * items(&found["holes"]).len(), "holes share their witnesses");

    // Confirm each hole without casejudge, by compiling and running the mutant directly.
    for hole in items(&found["holes"]) {
        let input = hole["input"].as_str().unwrap();
        let answer = right_answer(&project.read(input));
        assert_eq!(project.read(&input.replace(".in", ".ans")), answer);
        let passes =
            "for case in 1 2 3; do ./mutant < cases/$case.in | cmp - cases/$case.ans || exit 1; done";
        let script = format!("cc -O2 -w -o mutant {} && {passes} && ./mutant < {input}", hole["mutant"]);
        assert_ne!(project.shell(&script).exits(0).stdout, answer, "{hole}");
    }

    let again = strength(&project, &format!("cases found {SET}"), 0);
    assert_eq!(changes(&again["unproven"]), changes(&found["unproven"]));
    project
        .run(&format!("strength {SET}"))
        .exits(1)
        .prints("hole sum.c:9: `if (value >= 10)` becomes `if (value > 10)`");
}

#[test]
fn a_shared_build_judges_each_mutant_as_its_own_build_does() {
    let project = weak_set();
    let source = "#include <stdio.h>
        static int larger(int a, int b) { return a > b || a == b ? a : b; }
        int main(void) {
            int n, v; long sum = 0; scanf(\"%d\", &n);
            while (scanf(\"%d\", &v) == 1)
                if (v * 2 + 1 > 20 && v % 100 > 0 || v >= 100) { if (n) sum = sum + larger(v, 3); } // a comment
                else continue;
            printf(\"%ld\\n\", sum);
        }\n";
    // Mutations in a header cannot share a build, so each mutant of `apart` is built separately.
    project.write("one.c", source).write("apart/all.h", source).write("apart/main.c", "#include \"all.h\"\n");
    let together = strength(&project, "--reference one.c", 2);
    let alone = strength(&project, "--reference apart", 2);
    assert!(together["killed"].as_u64().unwrap() > 10 && items(&together["unproven"]).len() > 10);
    assert_eq!(
        (&together["killed"], changes(&together["unproven"])),
        (&alone["killed"], changes(&alone["unproven"]))
    );
}

#[test]
fn a_seed_gives_one_result_with_any_cache_and_any_number_of_jobs() {
    let project = weak_at_the_boundary();
    let result = |flags: &str| {
        let mut found = strength(&project, &format!("{SET} --out found {flags}"), 1);
        found["holes"].as_array_mut().unwrap().iter_mut().for_each(|hole| hole["mutant"] = Value::Null);
        found
    };
    let first = result("-j 4");
    assert_eq!(result("-j 2"), first);
    project.run("cache --clear").exits(0);
    assert_eq!(result("-j 1"), first);
    assert_ne!(result("--seed 2"), first);
}

#[test]
fn results_are_cached_until_the_checker_changes() {
    let project = weak_set();
    if !crate::support::can_isolate(&project) {
        return;
    }
    // The checker accepts everything once this file is old. Cache keys ignore modification times, so changing the
    // time shows whether the checker runs again.
    let switch = project.write("switch", "").path("switch");
    let checker = |test: &str| {
        let by_time = format!("[ {switch:?} -ot /bin/sh ] && exit 42");
        format!("{by_time}; read got; read want < $2; {test} && exit 42; exit 43")
    };
    let killed = |isolation: &str| {
        let flags = "--reference sum.c --generator generator.sh --count 40 --checker icpc:checker.sh";
        project.run(&format!("strength --json {flags} --isolation {isolation}")).json()["killed"]
            .as_u64()
            .unwrap()
    };
    let set_time = |time| std::fs::File::open(&switch).unwrap().set_modified(time).unwrap();
    project.write("checker.sh", checker("[ \"$got\" = $want ]"));
    let by_strict_checker = killed("auto");
    assert_eq!(killed("off"), by_strict_checker);

    set_time(std::time::SystemTime::UNIX_EPOCH);
    assert_eq!(killed("auto"), by_strict_checker);
    assert!(killed("off") < by_strict_checker, "nothing is cached if reads cannot be recorded");

    set_time(std::time::SystemTime::now());
    project.write("checker.sh", checker("[ \"$got\" -ge $want ]"));
    assert!(killed("auto") < by_strict_checker);
}

#[test]
fn without_a_valid_new_input_nothing_is_a_hole() {
    let project = weak_set();
    project
        .write("any.sh", "exit 42")
        .write("counts-only.sh", "read n; read values; [ -n \"$values\" ] && [ $n -gt 0 ] && exit 42");
    for flags in ["", "--validator icpc:any.sh", "--validator icpc:counts-only.sh"] {
        let found = strength(&project, &format!("--reference sum.c {flags}"), 2);
        with_change(&found["unproven"], BOUNDARY);
        assert!(found["errors"].to_string().contains("give --generator"), "{found}");
        assert_eq!(found["findings"].to_string().contains("lenient-validator"), !flags.is_empty());
    }
    project
        .write("none.sh", "exit 43")
        .run("strength --reference sum.c --validator icpc:none.sh")
        .exits(2)
        .prints_on_stderr("reject even the case 1");
}

#[test]
fn generators_are_given_new_seeds() {
    let project = weak_set();
    let found = strength(&project, "--reference sum.c --generator generator.sh --count 20", 1);
    assert!(witness(&project, with_change(&found["holes"], BOUNDARY)).ends_with(" 9 10\n"));

    let settings = "reference = 'sum.c'\n[[generate]]\nname = 'made'\ncommand = 'one.sh {seed}'\ncount = 3\n";
    project.write("set/casejudge.toml", settings).write("set/one.sh", "echo 1; echo $(($1 * 7 % 13))");
    project.write("set/sum.c", project.read("sum.c"));
    let found = strength(&project, "set --count 100", 1);
    assert_eq!(witness(&project, with_change(&found["holes"], BOUNDARY)), "1\n10\n");

    project.write("invalid.sh", "echo 0").write("broken.sh", "echo no >&2; exit 3");
    project
        .run(&format!("strength {SET} --generator invalid.sh"))
        .exits(2)
        .prints_on_stderr("invalid.sh: the generator made no valid input");
    project
        .run(&format!("strength {SET} --generator broken.sh"))
        .exits(2)
        .prints_on_stderr("exited with code 3");
}

#[test]
fn accepted_solutions_are_compared_with_each_other() {
    let project = weak_package();
    let wrong = project.read("sum.c").replace(">= 10", "> 10");
    project
        .write("p/submissions/accepted/b.c", &wrong)
        .write("p/submissions/accepted/c.c", project.read("sum.c") + "\n");
    let found = strength(&project, "p --count 100 --out found", 1);
    let [disagreement] = items(&found["disagreements"]) else { panic!("{found}") };
    assert_eq!(witness(&project, disagreement), "1\n10\n");
    assert_eq!(summarise(&disagreement["failed"], "file", "verdict"), "p/submissions/accepted/b.c=WA");
    assert_eq!(items(&disagreement["passed"]).len(), 2);
    project.run("run found --solution sum.c").exits(0);

    // Now it is the mutant that is right, and the reference solution that is wrong.
    let found = strength(&project, "p --count 100 --reference p/submissions/accepted/b.c", 1);
    with_change(&found["unproven"], "value >= 10");
    assert_eq!(items(&found["disagreements"][0]["failed"]).len(), 2);

    project.write("crash.c", project.read("sum.c").replace("printf(", "if (sum == 0) return 7; printf("));
    let found = strength(&project, "p --count 100 --reference crash.c", 1);
    assert_eq!(summarise(&found["disagreements"][0]["failed"], "file", "verdict"), "crash.c=RTE");
}

#[test]
fn bounds_that_no_case_reaches_are_named() {
    let project = weak_set();
    let validator = r#"read n; [ "$n" = 2 ] && hit=' min-value-hit'
        [ "$1" = --testOverviewLogFileName ] && printf '"n":%s\nconstant-bounds "n": 2 50\n' "$hit" > $2; exit 0"#;
    project.write("overview.sh", validator);
    let command = "strength --reference sum.c --validator testlib:overview.sh";
    project
        .run(command)
        .exits(2)
        .prints("warning[unreached-bound] overview.sh: no case has the greatest `n` (50)\n");
    project.write("cases/casejudge.toml", "validate.ignore = ['unreached-bound']");
    assert!(!project.run(command).exits(2).stdout.contains("unreached-bound"));
}

#[test]
fn what_cannot_be_measured_is_refused() {
    let project = weak_set();
    project
        .write("sum.sh", "read n; read a b; echo $b")
        .write("wrong.c", "int main(void) {}")
        .write("broken.c", "int main(");
    for (flags, cause) in [
        ("", "name one with --reference"),
        ("--reference absent.c", "cannot read the reference solution absent.c"),
        ("--reference sum.sh", "only source in C, C++, Python, Java or Rust can be mutated"),
        ("--reference broken.c", "broken.c: the build"),
        ("--reference wrong.c", "wrong.c: the reference solution must pass every case, but gets WA on 1"),
        ("--reference sum.c --out sum.c", "--out needs a folder"),
        ("--reference sum.c --budget 1ms", "before any mutant was tried"),
    ] {
        project.run(&format!("strength {flags}")).exits(2).prints_on_stderr(cause);
    }
}

#[test]
fn mutants_are_confined() {
    let project = weak_set();
    if !can_isolate(&project) {
        return;
    }
    let trespass = format!("if (n == 99) fopen(\"{}\", \"w\"); printf(", project.path("trace").display());
    project.write("sum.c", project.read("sum.c").replace("printf(", &trespass));
    strength(&project, "--reference sum.c", 2);
    assert!(!project.path("trace").exists());
    strength(&project, "--reference sum.c --isolation off", 2);
    assert!(project.path("trace").exists());
}

#[test]
fn allow_read_does_not_open_a_hidden_case_to_the_reference_solution() {
    let project = weak_set();
    if !can_isolate(&project) {
        return;
    }
    project
        .case("cases/secret/1", "1\n77\n", "77\n")
        .write("cases/casejudge.toml", "groups.secret.hidden = true\n");
    // The reference solution fails every case if it can open `path`.
    let run_reading = |path: &str| {
        let attempt = format!("if (fopen({:?}, \"r\")) return 1; printf(", project.path(path));
        project.write("spy.c", project.read("sum.c").replace("printf(", &attempt));
        project.run("strength --reference spy.c --mutants 1 --count 0 --allow-read cases")
    };
    run_reading("cases/1.ans").exits(2).prints_on_stderr("gets RTE");
    run_reading("cases/secret/1.ans").exits(0);
}

#[test]
fn an_input_made_from_a_hidden_case_is_not_shown() {
    let project = weak_at_the_boundary();
    project.shell("mkdir cases/all; mv cases/*.* cases/all").exits(0);
    project.write("cases/casejudge.toml", "[groups.all]\nhidden = true\n");
    let printed = project.run(&format!("strength {SET}")).exits(1).prints("--show-hidden").stdout;
    assert!(!printed.contains("\n    10\n") && !printed.contains("expected"), "{printed}");
    project.run(&format!("strength {SET} --show-hidden")).exits(1).prints("\n    10\n");
}

#[test]
fn a_witness_stays_valid_if_a_slow_validator_is_run_last() {
    let project = weak_at_the_boundary();
    project.shell("cc -o validator validator.c").exits(0);
    project.write(
        "slow.sh",
        format!("read n; [ $n -ge 2 ] && (echo $n; cat) | {}", project.path("validator").display()),
    );
    let found = strength(&project, "--reference sum.c --validator icpc:slow.sh --count 100", 1);
    let input = witness(&project, with_change(&found["holes"], BOUNDARY));
    assert!(["2\n0 10\n", "2\n10 0\n"].contains(&input.as_str()), "{input}");
}

#[test]
fn an_interactive_problem_has_holes_too() {
    let project = weak_package();
    let interactor = "cat $1; read got; set -- $(tail -n 1 $1); sum=0
        for value; do [ $value -ge 10 ] && sum=$((sum + value)); done; [ \"$got\" = $sum ] && exit 42; exit 43";
    project
        .write("p/problem.yaml", "validation: custom interactive\n")
        .write("p/output_validators/judge.sh", interactor);
    let found = strength(&project, "p --count 100 --time-limit 1s --out p/data/secret", 1);
    assert_eq!(witness(&project, with_change(&found["holes"], BOUNDARY)), "1\n10\n");
    project.run("run p").exits(0);
}

fn assert_finds_the_boundary(reference: &str) -> Value {
    let project = weak_set();
    let found = strength(
        &project,
        &format!("--reference {reference} --generator generator.sh --count 4 --time-limit 10s"),
        1,
    );
    with_change(&found["holes"], " > 10");
    assert_eq!(found["complete"], true);
    found
}

#[test]
#[ignore = "needs python3"]
fn a_python_validator_is_started_once_for_many_inputs_and_changes_no_finding() {
    let validator = r#"import re, sys
text = sys.stdin.read()
assert re.fullmatch(r"[1-9]\d*\n(0|[1-9]\d*)( (0|[1-9]\d*))*\n", text)
count, *values = map(int, text.split())
sys.exit(42 if count == len(values) <= 100 and max(values) <= 10**9 else 43)
"#;
    let project = weak_at_the_boundary();
    // A script hides that the validator is Python, so this one is started for each input.
    project.write("validator.py", validator).write("one_by_one.sh", format!("exec python3 -c '{validator}'"));
    let [(batched, batches), (single, no_batches)] = ["validator.py", "one_by_one.sh"].map(|name| {
        let flags = format!("--reference sum.c --validator icpc:{name} --count 40 --json --verbose");
        let output = project.run(&format!("strength {flags}")).exits(1);
        (output.json(), output.stderr.matches("Runs a validator on many inputs").count())
    });
    assert!(batches > 0 && no_batches == 0);
    with_change(&batched["holes"], BOUNDARY);
    assert_eq!([&batched["inputs"], &batched["killed"]], [&single["inputs"], &single["killed"]]);
    assert_eq!(changes(&batched["holes"]), changes(&single["holes"]));
}

#[test]
fn rust_is_mutated() {
    with_change(&assert_finds_the_boundary("sum.rs")["unproven"], "`i64` becomes `i32`");
}

#[test]
#[ignore = "needs C++, Python and Java"]
fn cpp_python_and_java_are_mutated() {
    let found = assert_finds_the_boundary("sum.cpp");
    // Some of its mutants do not build, and some build only by themselves.
    assert!(!found.to_string().contains("line - end"));
    with_change(&found["unproven"], "`int sum`");
    assert_finds_the_boundary("sum.py");
    with_change(&assert_finds_the_boundary("Sum.java")["unproven"], "`long` becomes `int`");
}

#[test]
#[ignore = "a long sweep"]
fn our_own_cases_have_no_hole() {
    let project = Project::new();
    for (problem, solution) in
        [("rush-hour", "tests/data/programs/rush-hour.c"), ("gentlebots", "docs/examples/students/polite.c")]
    {
        let cases = in_repository("cases").join(problem);
        let flags = format!(
            "{} --reference {} --count 100 --time-limit 200ms --output-limit 1M",
            cases.display(),
            in_repository(solution).display()
        );
        let found = strength(&project, &flags, 0);
        assert!(found["killed"].as_u64().unwrap() > 100 && found["inputs"].as_u64().unwrap() > 50, "{found}");
    }
}
