//! The GentleBots solver and checker.

use std::collections::BTreeSet;
use std::sync::Mutex;

use casejudge::{Outcome, check_gentlebots, solve_gentlebots};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use rayon::prelude::*;

use crate::oracles::gentlebots::{Input, Point, fewest_lines, first_broken_rule};
use crate::oracles::properties::for_all;
use crate::support::{MISSION, SWAPPING_PLAN, in_repository, sweep_size, sweep_stride};

/// Legal inputs inside one of these boxes, each given by how far it reaches from the origin.
fn inputs(boxes: &'static [Point]) -> impl Strategy<Value = Input> {
    let points_in = |radii: Point| prop::array::uniform4(radii.map(|radius| -radius..=radius));
    select(boxes)
        .prop_flat_map(points_in)
        .prop_map(Input)
        .prop_filter("the robots share an end", Input::is_legal)
}

fn plan_for(input: &Input) -> String {
    String::from_utf8(solve_gentlebots(input.text().as_bytes()).unwrap()).unwrap()
}

fn broken_rule(input: &str, plan: &str) -> Option<(&'static str, u64)> {
    let Outcome::Rejected(rejection) = check_gentlebots(input.as_bytes(), plan.as_bytes()).unwrap() else {
        return None;
    };
    Some((rejection.rule.unwrap(), rejection.line))
}

fn assert_optimal(input: &Input) {
    let plan = plan_for(input);
    assert_eq!(
        (first_broken_rule(input, &plan), plan.lines().count()),
        (None, fewest_lines(input)),
        "\n{}{plan}",
        input.text()
    );
}

/// Every `stride`th of all the inputs inside a box.
fn sweep([width, depth, height]: Point, stride: usize) {
    let cells = (width * depth * height) as usize;
    let point = |cell: usize| [cell as i64 % width, cell as i64 / width % depth, cell as i64 / width / depth];
    let inputs = (0..cells.pow(4))
        .into_par_iter()
        .step_by(stride)
        .map(|index| Input([0, 1, 2, 3].map(|position| point(index / cells.pow(position) % cells))));
    inputs.filter(Input::is_legal).for_each(|input| assert_optimal(&input));
}

#[test]
fn plans_are_shortest_on_a_line_and_in_a_sample_of_a_box() {
    sweep([9, 1, 1], 1);
    sweep([3, 3, 2], 11);
}

#[test]
#[ignore = "a long sweep"]
fn plans_are_shortest_in_small_boxes() {
    for size in [[3, 3, 2], [1, 9, 1], [1, 1, 9], [3, 3, 3], [5, 5, 1], [1, 8, 3], [2, 2, 6]] {
        sweep(size, sweep_stride(19));
    }
    let larger_boxes = &[[6, 6, 0], [2, 2, 2], [7, 1, 0], [3, 3, 1]];
    for_all(sweep_size(15_000), || inputs(larger_boxes), |input| assert_optimal(&input));
}

/// The oracle is slow on long plans, so it sees only a share of them.
fn assert_legal_over_the_whole_range(count: u32, oracle_share: f64) {
    let boxes = &[[1000; 3], [1000; 3], [1000, 1, 0], [0, 0, 1000]];
    let strategy = || (inputs(boxes), prop::bool::weighted(oracle_share));
    for_all(count, strategy, |(input, ask_the_oracle)| {
        let plan = plan_for(&input);
        assert_eq!(broken_rule(&input.text(), &plan), None, "{input:?}");
        if ask_the_oracle {
            assert_eq!(first_broken_rule(&input, &plan), None, "{input:?}");
        }
    });
}

#[test]
fn plans_are_legal_on_random_inputs() {
    assert_legal_over_the_whole_range(100, 1.0);
}

#[test]
#[ignore = "a long sweep"]
fn plans_are_legal_on_many_random_inputs() {
    assert_legal_over_the_whole_range(sweep_size(2_500), 0.04);
}

#[test]
fn official_outputs_pass_and_ours_are_no_longer() {
    for (sample, lines) in [(1, 7), (2, 6), (3, 4)] {
        let read = |extension| {
            std::fs::read_to_string(in_repository(&format!("cases/gentlebots/sample/{sample}.{extension}")))
                .unwrap()
        };
        assert_eq!(broken_rule(&read("in"), &read("ans")), None);
        assert_eq!(
            solve_gentlebots(read("in").as_bytes()).unwrap().iter().filter(|byte| **byte == b'\n').count(),
            lines
        );
    }
}

const START: &str = "(0 0 0) (1 0 0)\n";
const REST: &str = "(0 1 0) (0 0 0)\n(1 1 0) (0 0 0)\n(1 0 0) (0 0 0)\n";

#[test]
fn each_rule_is_named_with_its_line() {
    for (plan, rule, line) in [
        (START.repeat(6998) + REST, "line-limit", 7001),
        (String::new(), "syntax", 1),
        (format!("{START}(0, 1, 0) (0, 0, 0)\n"), "syntax", 2),
        (format!("{START}\n{REST}"), "syntax", 2),
        (format!("\n{START}{REST}"), "syntax", 1),
        (format!("{START}{REST}done\n"), "syntax", 5),
        (format!("{START}(+0 1 0) (0 0 0)\n"), "syntax", 2),
        (format!("{START}(9999999 1 0) (0 0)\n"), "syntax", 2),
        (format!("{START}(0 0 1000001) (1 0 0)\n"), "bounds", 2),
        (format!("{START}(0 0 -18446744073709551616) (1 0 0)\n"), "bounds", 2),
        (REST.into(), "start", 1),
        (format!("{START}(0 0 1000000) (1 0 0)\n"), "step", 2),
        (format!("{START}(0 1 1) (1 0 0)\n"), "step", 2),
        (format!("{START}(1 0 0) (1 0 0)\n"), "collision", 2),
        (SWAPPING_PLAN.into(), "swap", 2),
        (format!("{START}{START}\n\n"), "goal", 2),
    ] {
        assert_eq!(broken_rule(MISSION, &plan), Some((rule, line)), "{}", &plan[..plan.len().min(99)]);
    }
}

#[test]
fn harmless_forms_and_exactly_7000_lines_pass() {
    let plan = format!("{START}{REST}");
    let spaced = plan.replace(' ', " \t ").replace('(', " ( ").replace(')', "\t) ");
    let forms = [
        START.repeat(6997) + REST + "\n \n",
        spaced,
        plan.replace('\n', "\r\n"),
        format!("\u{feff}{}", plan.trim_end()),
        plan.replace('0', "-00"),
    ];
    for plan in forms {
        assert_eq!(broken_rule(MISSION, &plan), None);
    }
}

/// What is done to one line of a plan.
#[derive(Clone, Debug)]
enum Damage {
    Remove,
    InsertCopyOf(Index),
    FollowWithRobotsSwapped,
    FollowWithRobotsTogether,
    Replace { at: Index, length: usize, piece: &'static str },
}

fn damages() -> impl Strategy<Value = Damage> {
    const PIECES: &[&str] =
        &["", "0", "1", "2", "-", " ", "\t", "\n", "\r\n", "\r", ",", "(", ")", "x", "7654321"];
    let replacements = (any::<Index>(), 0..=1usize, select(PIECES))
        .prop_map(|(at, length, piece)| Damage::Replace { at, length, piece });
    prop_oneof![
        1 => Just(Damage::Remove),
        1 => any::<Index>().prop_map(Damage::InsertCopyOf),
        1 => Just(Damage::FollowWithRobotsSwapped),
        1 => Just(Damage::FollowWithRobotsTogether),
        3 => replacements,
    ]
}

fn damaged(plan: &str, line: Index, damage: Damage) -> String {
    let mut lines: Vec<String> = plan.split_inclusive('\n').map(String::from).collect();
    let line = line.index(lines.len());
    match damage {
        Damage::Remove => drop(lines.remove(line)),
        Damage::InsertCopyOf(other) => lines.insert(line, other.get(&lines).clone()),
        Damage::FollowWithRobotsSwapped => {
            let (first, second) = lines[line].trim_end().split_once(") ").unwrap();
            lines.insert(line + 1, format!("{second} {first})\n"));
        }
        Damage::FollowWithRobotsTogether => {
            let (_, second) = lines[line].trim_end().split_once(") ").unwrap();
            lines.insert(line + 1, format!("{second} {second}\n"));
        }
        Damage::Replace { at, length, piece } => {
            let at = at.index(lines[line].len());
            lines[line].replace_range(at..at + length, piece);
        }
    }
    lines.concat()
}

#[test]
fn the_checker_agrees_with_the_oracle_on_damaged_plans() {
    let rules = Mutex::new(BTreeSet::new());
    let strategy = || (inputs(&[[3, 1, 0], [3, 1, 1]]), any::<Index>(), damages());
    for_all(24_000, strategy, |(input, line, damage)| {
        let plan = damaged(&plan_for(&input), line, damage);
        let expected = first_broken_rule(&input, &plan);
        assert_eq!(broken_rule(&input.text(), &plan), expected, "{plan:?}");
        rules.lock().unwrap().insert(expected.map_or("legal", |(rule, _)| rule));
    });
    assert_eq!(
        Vec::from_iter(rules.into_inner().unwrap()),
        ["bounds", "collision", "goal", "legal", "start", "step", "swap", "syntax"]
    );
}

#[test]
fn a_bad_input_is_an_error_and_not_a_wrong_answer() {
    for (input, error) in [
        ("0 0 0 1 0 1001\n1 0 0 0 0 0\n", ":1: row 1, column 6: 1001 is outside"),
        ("0 0 0 1 0 0\n0 0 0 2 0 0\n", "the same start"),
        ("0 0 0 1 0 0\n2 0 0 1 0 0\n", "the same goal"),
        ("0 0 0 1 0 0\n", "row 2, column 1 is missing"),
    ] {
        let message = check_gentlebots(input.as_bytes(), b"").unwrap_err().to_string();
        assert!(message.contains(error), "{message}");
    }
    assert_eq!(
        solve_gentlebots("(−1 0 0) (0 0 0)\n(5 5 5) (5 5 5)".as_bytes()).unwrap(),
        b"(-1 0 0) (5 5 5)\n(0 0 0) (5 5 5)\n"
    );
}
