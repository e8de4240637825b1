//! Whole runs on large trees of Rush Hour cases. Every run writes every format, and compares with the run before.

use std::ops::Range;

use casejudge::{Board, Metric};
use rayon::prelude::*;

use crate::Options;
use crate::dice::Dice;
use crate::measure::{Bench, CASEJUDGE, Target, race, row};
use crate::rush_hour::{random_grid, text};

/// A thousand cases to a folder. Few boards repeat, so `validate` has little to print.
fn write_boards(bench: &Bench, root: &str, numbers: Range<u64>) {
    numbers.into_par_iter().for_each(|number| {
        let input = text(&random_grid(&mut Dice::new(number), 6 + number as usize % 5));
        let answer = input.parse::<Board>().unwrap().solve(Metric::Steps, Some(10)).map_or(-1, i64::from);
        bench.write(&format!("{root}/{}/{number}.in", number / 1000), input);
        bench.write(&format!("{root}/{}/{number}.ans", number / 1000), format!("{answer}\n"));
    });
    bench.settle();
}

pub fn trees(bench: &Bench, _: &Options) {
    write_boards(bench, "rush-hour", 0..100_000);
    let run = || _ = bench.run(CASEJUDGE, "run rush-hour -j 2", "100000 AC");
    run();
    let read =
        || _ = bench.run("sh", "-c 'find rush-hour -type f -print0 | xargs -0 -P2 cat > /dev/null'", "");
    let validate = || _ = bench.run(CASEJUDGE, "validate rush-hour -j 2", "100000 cases: 0 errors");
    let compare =
        || _ = bench.run(CASEJUDGE, "compare reports/latest/previous.json reports/latest", "no changes");
    let times = race(7, &[&run, &read, &validate, &compare]);
    row(
        "`run`, 100,000 Rush Hour cases",
        times[0],
        ("`find` and `xargs -P2 cat`", times[1]),
        Target::AtMostTimes(1.0),
    );
    bench.memory_row("the same", "run rush-hour -j 2", 100.0);
    row("`validate` on them", times[2], ("`run`", times[0]), Target::AtMostTimes(1.5));
    row("`compare`, two of their reports", times[3], ("`run`", times[0]), Target::AtMostTimes(1.0));
}

/// This needs 8 GB in `TMPDIR`. Unless all of it stays in memory, it times the disk.
pub fn million(bench: &Bench, _: &Options) {
    write_boards(bench, "rush-hour/tenth", 0..100_000);
    write_boards(bench, "rush-hour/rest", 100_000..1_000_000);
    let all = || _ = bench.run(CASEJUDGE, "run rush-hour -j 2", "1000000 AC");
    let tenth = || _ = bench.run(CASEJUDGE, "run rush-hour/tenth -j 2 --report-dir tenth", "100000 AC");
    race(1, &[&all, &tenth]);
    let times = race(5, &[&all, &tenth]);
    row("`run`, 1,000,000 cases", times[0], ("100,000 of them", times[1]), Target::AtMostTimes(11.0));
    bench.memory_row("the same", "run rush-hour -j 2", 1024.0);
}
