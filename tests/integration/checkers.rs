//! The comparing checkers, and `casejudge check`.

use std::sync::atomic::{AtomicUsize, Ordering};

use casejudge::{Comparison, Outcome};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};

use crate::oracles::comparisons as oracle;
use crate::oracles::properties::for_all;
use crate::support::{BOARD, MISSION, Project, SWAPPING_PLAN, public_data, utf16};

/// Returns the line and the message of the rejection, or `None` if the output is accepted.
fn rejection(checker: &str, output: impl AsRef<[u8]>, answer: impl AsRef<[u8]>) -> Option<String> {
    let Outcome::Rejected(why) =
        checker.parse::<Comparison>().unwrap().check(output.as_ref(), answer.as_ref())
    else {
        return None;
    };
    Some(format!("{}: {}", why.line, why.message))
}

fn accepts(checker: &str, output: impl AsRef<[u8]>, answer: impl AsRef<[u8]>) -> bool {
    rejection(checker, output, answer).is_none()
}

fn pieces(most: usize) -> impl Strategy<Value = Vec<&'static str>> {
    const PIECES: &[&str] = &[
        "1", "1", "0", "25", ".", "e", "-", "a", "A", " ", " ", "\t", "\n", "\n", "\r", "\r\n", "\x0b", "inf",
    ];
    vec(select(PIECES), 0..=most)
}

#[derive(Debug)]
struct Texts {
    output: String,
    answer: String,
}

/// Generates an answer, and an output that is one or two small edits away from it.
fn near_misses() -> impl Strategy<Value = Texts> {
    let edit = (any::<Index>(), 0..=1usize, pieces(2));
    (pieces(39), vec(edit, 1..=2)).prop_map(|(answer, edits)| {
        let mut output = answer.clone();
        for (position, removed, inserted) in edits {
            let start = position.index(output.len() + 1);
            let end = (start + removed).min(output.len());
            output.splice(start..end, inserted);
        }
        Texts { output: output.concat(), answer: answer.concat() }
    })
}

/// Returns each checker's name, and whether the oracle says that it should accept.
fn expectations(output: &str, answer: &str) -> [(&'static str, bool); 5] {
    let folded = oracle::tokens(output, answer, str::eq_ignore_ascii_case);
    let close = oracle::tokens(output, answer, |found, expected| oracle::close(found, expected, 0.137));
    [
        ("exact", oracle::exact(output, answer)),
        ("tokens", oracle::tokens(output, answer, |found, expected| found == expected)),
        ("float:0.137", close),
        ("icpc-default", folded),
        ("icpc-default:space_change_sensitive", folded && oracle::same_spaces(output, answer)),
    ]
}

#[test]
fn comparisons_agree_with_the_oracles() {
    let accepted: [AtomicUsize; 5] = Default::default();
    for_all(30_000, near_misses, |Texts { output, answer }| {
        for (count, (checker, expected)) in accepted.iter().zip(expectations(&output, &answer)) {
            assert_eq!(accepts(checker, &output, &answer), expected, "{checker}: {output:?} for {answer:?}");
            if expected {
                count.fetch_add(1, Ordering::Relaxed);
            }
        }
    });
    let accepted = accepted.map(AtomicUsize::into_inner);
    assert!(accepted.iter().all(|count| (1000..29_000).contains(count)), "{accepted:?}");
}

#[test]
fn how_an_answer_was_saved_matters_only_to_bytes() {
    let marked = "\u{feff}6 é😀\r\n";
    for answer in
        [marked.into(), utf16(marked, false), utf16(marked, true), "6 é😀".into(), "6 é😀 \n\n".into()]
    {
        for checker in ["exact", "tokens", "float:0"] {
            assert!(accepts(checker, "6 é😀\n", &answer) && !accepts(checker, "7 é😀\n", &answer));
        }
        assert!(!accepts("bytes", "6 é😀\n", &answer) && accepts("bytes", &answer, &answer));
    }
    assert!(!accepts("exact", b"\xff\xfe\x00\xd8", b"\xff\xfe\x01\xd8"), "broken UTF-16 stays distinct");
}

#[test]
fn broken_utf16_is_never_taken_for_whitespace_or_replaced() {
    for checker in ["exact", "tokens", "float:1"] {
        assert!(!accepts(checker, b"\xfe\xff\xd8\x20", b"\xfe\xff\xd8\x0a"), "{checker}");
        assert!(!accepts(checker, b"\xff\xfe6\0 ", b"\xff\xfe6\0\n"), "{checker}");
        assert!(!accepts(checker, b"\xff\xfe\x00\xd8", "\u{fffd}"), "{checker}");
        assert!(!accepts(checker, b"\xef\xbb\xbf\xfe", b"\xef\xbb\xbf\xfd"), "{checker}");
    }
}

#[test]
fn utf16_with_no_mark_is_bytes_and_the_rejection_says_so() {
    let cause = "has NUL bytes, as UTF-16 without a byte order mark would; save it as UTF-8";
    for checker in ["exact", "bytes", "tokens", "float:0", "icpc-default"] {
        for wide in [utf16("6\n", false), utf16("6\n", true)] {
            assert!(rejection(checker, "6\n", &wide).unwrap().ends_with(&format!("; the answer {cause}")));
            assert!(rejection(checker, &wide, "6\n").unwrap().ends_with(&format!("; the output {cause}")));
            assert!(accepts(checker, &wide, &wide));
        }
    }
}

#[test]
fn validate_points_at_utf16_with_no_mark_and_leaves_the_file() {
    let project = Project::new();
    let wide = utf16("1 2\r\n", false);
    project.case("cases/wide", &wide, "3\n");
    project.run("validate --fix").exits(0).prints("wide.in:1: the file has NUL bytes, as UTF-16 without");
    assert_eq!(std::fs::read(project.path("cases/wide.in")).unwrap(), wide);
}

#[test]
fn exact_is_exact() {
    for output in ["06\n", "+6\n", " 6\n", "6 6\n", "\n6\n", "6\0\n", "6\0", ""] {
        assert!(!accepts("exact", output, "6\n"), "{output:?}");
    }
}

#[test]
fn float_follows_its_grammar_and_includes_the_tolerance() {
    for output in ["nan", "inf", "0x10", "16e", "16e+", "1_6", "16,0", "1e999", ""] {
        assert!(!accepts("float:1e-6", output, "16"), "{output}");
    }
    for (output, answer) in [
        ("inf", "inf"),
        ("nan", "nan"),
        ("-0.0", "0"),
        (".5", "5e-1"),
        ("+16.", "16"),
        ("0.100001", "0.1"),
        ("1000001", "1e6"),
    ] {
        assert!(accepts("float:1e-6", output, answer), "{output}");
    }
    for (output, answer) in [
        ("INF", "inf"),
        ("1e999", "inf"),
        ("2e999", "1e999"),
        ("0.10000101", "0.1"),
        ("1000002", "1e6"),
        ("-1e308", "1e308"),
    ] {
        assert!(!accepts("float:1e-6", output, answer), "{output}");
    }
    assert!(!accepts("icpc-default:float_tolerance 1e-6", "0.100001000", "0.100000000"));
    for name in ["float", "float:", "float:-1", "float:nan", "icpc-default:nonsense", "exact:1"] {
        assert!(name.parse::<Comparison>().is_err(), "{name}");
    }
}

#[test]
fn rejections_say_where_what_and_which_checker_would_accept() {
    let lines = [
        rejection("exact", "1\n2\n", "1 2\n"),
        rejection("exact", "1\n", "1\n2\n"),
        rejection("exact", "1\n\n\nextra\n", "1\n"),
        rejection("exact", b"a\n \xff\x1b[0m\0\xe2\x80\x8b\n", "a\nb\n"),
        rejection("bytes", "1\r\n", "1\n"),
        rejection("tokens", "1\r\n0.50\r\n", "1 0.5"),
        rejection("tokens", "yes", "YES"),
        rejection("tokens", format!("x{}", "é".repeat(99)), "x"),
        rejection("float:1e-6", "1 2.5", "1 2"),
        rejection("float:1e-6", "nan", "2"),
    ];
    insta::assert_snapshot!(lines.map(Option::unwrap).join("\n"));
}

#[test]
fn large_files_are_streamed_and_their_diffs_bounded() {
    let project = Project::new();
    let numbered = |each: &dyn Fn(usize) -> String| (0..200_000).map(each).collect::<String>();
    let long = "x".repeat(10 << 20);
    project.write("answer", numbered(&|number| format!("{number}.5\n")));
    project
        .write("crlf", numbered(&|number| format!("{number}.5 \r\n")))
        .write("near", numbered(&|number| format!("{number}.5000001 ")));
    project
        .write("wide", utf16(&format!("\u{feff}{}", project.read("answer")), true))
        .write("other", numbered(&|number| format!("no {number}\n")));
    project
        .write("late", project.read("crlf").replace("199998.5", "199998.9"))
        .write("long-a", format!("{long}a\n"))
        .write("long-b", format!("{long}b\n"));
    for passing in ["exact answer crlf", "exact answer wide", "tokens answer crlf", "float:1e-6 answer near"]
    {
        project.run(&format!("check {passing} answer")).exits(0);
    }
    for checker in ["exact", "tokens", "float:1e-9"] {
        project.run(&format!("check {checker} answer late answer")).exits(1).prints("line 199999:");
        assert!(project.run(&format!("check {checker} answer long-a long-b")).exits(1).stdout.len() < 2000);
    }
    project.run("check exact answer long-a long-b").prints("bytes]…xxxx").prints("xa\n");
    assert!(
        project.run("check exact answer other answer").exits(1).prints("left out: 199987 lines").stdout.len()
            < 2000
    );
}

#[test]
fn check_prints_one_result_and_distinguishes_judge_errors() {
    let project = Project::new();
    project.write("in", MISSION).write("swap", SWAPPING_PLAN).write("board", BOARD).write("six", "6\n");
    let result = project.run("check gentlebots in swap --json").exits(1).json();
    assert_eq!(
        (&result["verdict"], &result["rule"], &result["line"]),
        (&"WA".into(), &"swap".into(), &2.into())
    );
    assert!(result.get("case").is_none() && result.get("solution").is_none());
    assert_eq!(project.run("check rush-hour board six --json").exits(0).stdout, "{\"verdict\":\"AC\"}\n");
    project.shell("casejudge solve gentlebots in | casejudge check gentlebots in -").exits(0);
    project.run("check gentlebots board swap --json").exits(2).prints("\"JE\"");
    project.run("check exact in six").exits(2).prints_on_stderr("ANSWER");
    project.run("check exact in missing six").exits(2).prints_on_stderr("missing");
    project.run("check nonsense in six six").exits(2).prints_on_stderr("unknown checker");
}

#[test]
fn our_checkers_speak_both_protocols() {
    let project = Project::new();
    project
        .write("in", MISSION)
        .write("swap", SWAPPING_PLAN)
        .copy("cases/gentlebots/sample/3.ans", "good")
        .write("feedback/.keep", "");
    project.shell("casejudge check gentlebots --protocol icpc in /dev/null feedback/ < good").exits(42);
    project.shell("casejudge check gentlebots --protocol icpc in good feedback/ < swap").exits(43);
    assert!(project.read("feedback/judgemessage.txt").starts_with("line 2: swap:"));
    project.shell("casejudge check gentlebots --protocol icpc good good feedback/ < good").exits(2);
    project.shell("casejudge check tokens --protocol icpc in good feedback/ some_flag < good").exits(2);
    project
        .run("check gentlebots --protocol testlib --testset tests in good swap")
        .exits(0)
        .prints_on_stderr("ok ");
    project
        .run("check gentlebots --protocol testlib in swap good report.xml -appes")
        .exits(1)
        .prints_on_stderr("wrong answer line 2");
    assert!(project.read("report.xml").contains("outcome = \"wrong-answer\""));
    for broken in ["good good good", "in good"] {
        project
            .run(&format!("check gentlebots --protocol testlib {broken}"))
            .exits(3)
            .prints_on_stderr("FAIL ");
    }
}

#[test]
#[ignore = "needs the public data"]
fn the_default_validator_gives_every_vector_its_exit_code() {
    let vectors: Vec<_> = std::fs::read_dir(public_data("icpc-default-validator"))
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.is_dir())
        .collect();
    assert_eq!(vectors.len(), 24);
    let project = Project::new();
    for vector in vectors {
        let text = |name: &str| std::fs::read_to_string(vector.join(name)).unwrap_or_default();
        let line = format!(
            "check icpc-default --protocol icpc /dev/null '{}' ./ {}",
            vector.join("judge.ans").display(),
            text("args.txt")
        );
        let ran = project.run_with_input(&line, std::fs::read(vector.join("user.out")).unwrap());
        assert_eq!(ran.code, text("expected_exit_code.txt").trim().parse().ok(), "{}", vector.display());
    }
}

#[test]
fn values_accepts_any_prompts_but_no_other_values() {
    const PROMPTS: &[&str] =
        &["Enter 2 numbers: ", "The result is ", "x1 = ", "Again (1-9)? ", "** ", "\n", "Done.\n", ""];
    let format_value = |value: i64, form: u8| match form {
        0 => format!("{value}\n"),
        1 => format!("{value}.00, "),
        _ => format!("{}e-1.\n", value * 10),
    };
    let lines = || (vec((select(PROMPTS), -300i64..300, 0u8..3), 1..6), any::<Index>(), 1i64..20);
    for_all(2000, lines, |(lines, wrong, error)| {
        let answer: String = lines.iter().map(|(_, value, _)| format!("{value} ")).collect();
        let output = |lines: &[(&str, i64, u8)]| -> String {
            lines
                .iter()
                .map(|(prompt, value, form)| format!("{prompt}{}", format_value(*value, *form)))
                .collect()
        };
        assert_eq!(rejection("values", output(&lines), &answer), None, "{}", output(&lines));
        assert!(!accepts("values", output(&lines[1..]), &answer));
        assert!(!accepts("values", output(&lines) + "\n7", &answer));
        let mut changed = lines.clone();
        wrong.get_mut(&mut changed).1 += error;
        assert!(!accepts("values", output(&changed), &answer));
    });
}

#[test]
fn a_terminals_control_sequence_holds_no_value() {
    let project = Project::new();
    project
        .write("out", "\x1b[?25l7\x1b[?25h\n")
        .write("ans", "7\n")
        .run("check values ans out ans")
        .exits(0);
}

#[test]
fn contains_and_regex_look_for_each_line_in_order() {
    let project = Project::new();
    for (checker, output, answer, code) in [
        ("contains", "debug\nThe sum is 3.\nbye\n", "sum is 3 \r\n\r\nbye", 0),
        ("contains", "a\nb\n", "a\rb\r", 0),
        ("contains", "ab", "a\nb\n", 0),
        ("contains", "b\na\n", "a\nb\n", 1),
        ("contains", "a\n", "a\na\n", 1),
        ("contains", "Yes\n", "yes\n", 1),
        ("contains", "abc\n", "a.c\n", 1),
        ("regex", "Number: 5\r\nVISA\r\n", "\u{feff}\\d+$\n^(VISA|AMEX)$ \n", 0),
        ("regex", "5 \n", "^5$\n", 0),
        ("regex", "INVALID\n", "^VALID$\n", 1),
        ("regex", "12\n", "\\d+\n\\d+\n", 1),
        ("regex", "a\n\nb", "a\n^$\n^$\nb\n", 1),
        ("regex", "a\n\n\nb", "a\n^$\n^$\nb\n", 0),
        ("regex", "", "^$\n^$\n", 1),
        ("regex", "b\n", "a\n(\n", 2),
        ("ignore", "anything", "else", 0),
    ] {
        project.write("output", output).write("answer", answer);
        project.run(&format!("check {checker} /dev/null output answer")).exits(code);
    }
}

#[test]
fn a_case_may_ask_only_for_an_exit_code_or_for_none() {
    let project = Project::new();
    project
        .write("cases/1.in", "3\n")
        .write("cases/1.rc", "3\n")
        .write("cases/2.in", "4\n")
        .write("cases/2.rc", "Any\n");
    project
        .write("cases/3.in", "5\n")
        .write("cases/3.rc", "any\n")
        .write("cases/4.in", "0\n")
        .write("cases/4.written/log", "0\n");
    project
        .write("quits.sh", "read code; echo noise | tee log; [ $code = 5 ] && kill -SEGV $$; exit $code\n");
    project.run("run cases --solution quits.sh --checker ignore").exits(1);
    assert_eq!(project.verdicts(), "1=AC 2=AC 3=RTE 4=WA");
}

#[test]
fn the_teacher_is_told_of_a_looser_check_that_would_pass() {
    let project = Project::new();
    project.case("cases/1", "debugging;3", "3\n").case("cases/2", "13", "3\n").case(
        "cases/3",
        "x=13",
        "^x=\\d+$\n",
    );
    project.case("cases/4", "noise", "").case("cases/5", "fails", "fails\n");
    project.write("echoes.sh", "text=$(tr ';' '\\n'); echo \"$text\"; [ \"$text\" != fails ]\n");
    project.run("run cases --solution echoes.sh").exits(1);
    for (case, verdict, hint) in
        [("1", "WA", "`contains`"), ("3", "WA", "`regex`"), ("4", "WA", "`ignore`"), ("5", "RTE", "`any`")]
    {
        project.assert_result(case, verdict, hint);
    }
    assert!(!project.result("2").to_string().contains("hint"));

    // What a checker looks for is never replaced by an output.
    project.run("run cases --solution echoes.sh --checker regex --filter 2").exits(0);
    project
        .write("cases/2.ans", "^3$\n")
        .run("run cases --solution echoes.sh --checker regex --filter 2")
        .exits(1);
    project.run("accept --yes");
    project.run("validate cases --checker regex --reference echoes.sh --refresh");
    assert_eq!(project.read("cases/2.ans"), "^3$\n");
    project
        .write("cases/2.ans", "3\n(\n")
        .run("validate cases --checker regex")
        .prints("is not a regular expression");
}
