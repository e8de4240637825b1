//! The Rush Hour reader and solver.

use casejudge::{Board, Metric};
use proptest::prelude::*;
use rayon::prelude::*;

use crate::oracles::dice::Dice;
use crate::oracles::properties::for_all;
use crate::oracles::rush_hour::{Grid, fewest_steps, random_grid, text};
use crate::support::{BOARD, Project, in_repository, public_data, sweep_size, sweep_stride, tree, utf16};

/// A grid shrinks by having fewer vehicles.
fn grids(most_vehicles: usize) -> impl Strategy<Value = Grid> {
    (1..=most_vehicles, any::<u64>().no_shrink())
        .prop_map(|(vehicles, seed)| random_grid(&mut Dice::new(seed), vehicles))
}

fn assert_same_steps(grid: &Grid, limit: u32) {
    let board: Board = text(grid).parse().unwrap();
    assert_eq!(board.solve(Metric::Steps, Some(limit)), fewest_steps(grid, limit), "\n{}", text(grid));
}

fn agree_with_the_oracle(boards: u32, most_vehicles: usize, limit: u32) {
    for_all(boards, || grids(most_vehicles), |grid| assert_same_steps(&grid, limit));
}

#[test]
fn agrees_with_breadth_first_search() {
    agree_with_the_oracle(180, 18, 10);
    agree_with_the_oracle(45, 18, 16);
}

#[test]
#[ignore = "a long sweep"]
fn agrees_with_breadth_first_search_on_many_boards() {
    agree_with_the_oracle(sweep_size(400), 18, 10);
    agree_with_the_oracle(sweep_size(100), 12, 11);
}

#[test]
#[ignore = "needs the public data"]
fn agrees_with_the_published_move_counts() {
    let database = std::fs::read_to_string(public_data("rush-hour-moves.txt")).unwrap();
    let lines: Vec<Vec<&str>> = database.lines().map(|line| line.split(' ').collect()).collect();
    assert_eq!(lines.len(), 3012);
    lines.par_iter().step_by(sweep_stride(5)).for_each(|line| {
        assert_eq!(
            line[1].parse::<Board>().unwrap().solve(Metric::Moves, None),
            line[0].parse().ok(),
            "{}",
            line[1]
        );
    });
}

#[test]
fn shipped_answers_are_the_oracles() {
    let files = tree(&in_repository("cases/rush-hour"));
    let inputs: Vec<_> = files.iter().filter(|(name, _)| name.ends_with(".in")).collect();
    assert!(inputs.len() >= 50);
    inputs.par_iter().for_each(|(name, input)| {
        let ids: Vec<u8> =
            str::from_utf8(input).unwrap().split_whitespace().map(|id| id.parse().unwrap()).collect();
        let grid: Grid = ids.as_chunks().0.try_into().unwrap();
        let answer = format!("{}\n", fewest_steps(&grid, 10).map_or(-1, i64::from));
        assert_eq!(files[&name.replace(".in", ".ans")], answer.as_bytes(), "{name}");
    });
}

#[test]
fn solve_gives_the_known_values() {
    let project = Project::new();
    project.copy("cases/rush-hour/sample/1.in", "hard.in");
    let hardest = "BBBCDEFGGCDEF.AADEHHI....JI.KK.JLLMM\n";
    assert_eq!(project.run("solve rush-hour hard.in").stdout, "-1\n");
    assert_eq!(project.run("solve RushHour hard.in --limit none").stdout, "18\n");
    assert_eq!(project.run("solve rush-hour hard.in --limit 17").stdout, "-1\n");
    assert_eq!(project.run_with_input("solve rush-hour --limit none", hardest).stdout, "95\n");
    let strings =
        format!("{hardest}\nooooooooooooAAoxoooooooooooooooooooo\r\nooooooooooooooooAAoooooooooooooooooo");
    assert_eq!(
        project.run_with_input("solve rush-hour --limit none --metric moves", strings).stdout,
        "49\n-1\n1\n"
    );
    project
        .run_with_input("solve rush-hour", format!("{hardest}{}", &hardest[1..]))
        .exits(2)
        .prints_on_stderr(":2: a board string has 36");
    let database = format!("02 oooooooooBooAAoBoooooooooooooooooooo 14\n49 {hardest}");
    assert_eq!(project.run_with_input("solve rush-hour --limit none", database).stdout, "7\n95\n");
}

#[test]
fn explain_draws_each_move() {
    let input = "0 0 0 0 0 0\n0 0 0 0 2 0\n0 0 1 1 2 0\n0 0 0 0 0 0\n0 0 0 0 0 0\n0 0 0 0 0 0\n";
    insta::assert_snapshot!(
        Project::new().run_with_input("solve rush-hour --explain", input).exits(0).stdout
    );
}

/// A board from its rows, the missing ones empty.
fn board(rows: &[&str]) -> String {
    rows.iter().chain(&["0 0 0 0 0 0"; 6]).take(6).map(|row| format!("{row}\n")).collect()
}

#[test]
fn boards_beyond_the_contest_are_solved_as_documented() {
    let empty = "0 0 0 0 0 0";
    for (rows, steps) in [
        (&[empty, empty, "0 0 0 1 1 1"][..], Some(3)),
        (&[empty, "0 0 0 0 0 70", "0 0 0 1 1 70"], Some(4)),
        (&["1 1 0 0 0 0"], None),
        (&[empty, empty, "0 0 0 0 0 1", "0 0 0 0 0 1"], None),
        (&[empty, empty, "1 1 0 2 2 0"], None),
    ] {
        assert_eq!(board(rows).parse::<Board>().unwrap().solve(Metric::Steps, None), steps, "{rows:?}");
    }
}

#[test]
fn invalid_boards_name_the_location_and_the_cause() {
    for (input, error) in [
        (board(&["2 2 0 0 0 0"]), "there is no vehicle 1"),
        (board(&["1 1 0 0 2 0"]), ":1: row 1, column 5: vehicle 2 has only 1 cell"),
        (board(&["1 1 0 0 0 0", "0 2 2 2 2 0"]), ":2: row 2, column 2: vehicle 2 has 4 cells"),
        (board(&["1 1 0 2 2 0", "0 0 0 2 0 0"]), ":2: row 2, column 4: vehicle 2 is bent"),
        (board(&["1 1 0 1 1 0"]), "row 1, column 4: vehicle 1 is bent or in two pieces"),
        (board(&["1 1 0 0 -2 -2"]), "row 1, column 5: the id -2 is negative"),
        (board(&["1 1 0 0 0 0", "0 0 0 0 0", "0 0 0 0 0 0 0"]), ":2: row 2, column 6 is missing"),
        (board(&["1 1 0 x 0 0"]), ":1: row 1, column 4: `x` is not an integer"),
        (board(&["1 1 0 0 0 99999999999999999999"]), "is too large"),
        (format!("{BOARD}7\n"), ":7: row 7, column 1 is one row too many"),
    ] {
        let message = input.parse::<Board>().unwrap_err().to_string();
        assert!(message.contains(error), "{message}");
    }
}

#[test]
fn inputs_are_read_as_people_save_them() {
    let rows = |edit: &dyn Fn(&str) -> String| BOARD.lines().map(|row| edit(row) + "\n").collect::<String>();
    let texts = [
        BOARD.replace('\n', "\r\n"),
        BOARD.replace('\n', "\r"),
        BOARD.replace('\n', "\n\n"),
        BOARD.replace(' ', "\t"),
        BOARD.replace(' ', ", "),
        BOARD.replace(' ', ";"),
        BOARD.replace(' ', "\u{a0}"),
        BOARD.replace('1', "１").replace('0', "０"),
        BOARD.trim_end().into(),
        format!("\u{feff}{BOARD}"),
        format!("Puzzle 12 (6 x 6)\n# 1 2 3\n{BOARD}"),
        rows(&|row| format!("[{row}],")),
    ];
    let marked = format!("\u{feff}{BOARD}");
    let project = Project::new();
    for input in
        texts.map(String::into_bytes).into_iter().chain([utf16(&marked, false), utf16(&marked, true)])
    {
        assert_eq!(
            project.run_with_input("solve rush-hour", &input).stdout,
            "6\n",
            "{:?}",
            String::from_utf8_lossy(&input)
        );
    }
}

#[test]
fn an_input_in_utf16_with_no_mark_is_refused_with_the_cause() {
    for big_endian in [false, true] {
        Project::new().run_with_input("solve rush-hour", utf16(BOARD, big_endian)).exits(2).prints_on_stderr(
            ":1: the input has NUL bytes, as UTF-16 without a byte order mark would; save it as UTF-8",
        );
    }
}
