//! The built-in solvers against the published solutions, and against themselves on one thread.

use std::hint::black_box;
use std::path::Path;

use casejudge::{Board, Metric};

use crate::Options;
use crate::dice::Dice;
use crate::measure::{Bench, CASEJUDGE, Target, race, row, spawn_loop};
use crate::rush_hour::{random_grid, text};

pub fn run(bench: &Bench, options: &Options) {
    options.rush_hour.iter().for_each(|published| rush_hour(bench, published));
    let missions = write_missions(bench, "gentlebots", 1000);
    if let Some(published) = &options.gentlebots {
        let times = race(
            9,
            &[&|| _ = bench.run(CASEJUDGE, "run gentlebots -j 2", "1000 AC"), &|| {
                spawn_loop(published, &missions, 2)
            }],
        );
        row(
            "`run`, 1,000 full-range GentleBots cases",
            times[0],
            ("running the published solution", times[1]),
            Target::TimesFaster(10.0),
        );
    }
    write_missions(bench, "more/gentlebots", 20_000);
    let with = |jobs: u32, reports: &str| {
        _ = bench.run(CASEJUDGE, &format!("run more -j {jobs} --report-dir {reports}"), "20000 AC")
    };
    // Two processes that share nothing show what the machine's second core is worth at the time.
    let apart = || _ = rayon::join(|| with(1, "first"), || with(1, "second"));
    let times = race(15, &[&|| with(2, "first"), &|| with(1, "first"), &apart]);
    row("`run -j 2`, 20,000 such cases", times[0], ("`-j 1`", times[1]), Target::TimesFaster(1.8));
    row("the same", times[0], ("half of two `-j 1` runs side by side", times[2] / 2.0), Target::Unset);
}

fn write_missions(bench: &Bench, folder: &str, count: usize) -> Vec<std::path::PathBuf> {
    let mut dice = Dice::new(2);
    let mut line = || [(); 6].map(|()| dice.around_zero(1000).to_string()).join(" ") + "\n";
    let names: Vec<String> = (0..count).map(|number| format!("{folder}/{number}.in")).collect();
    names.iter().for_each(|name| bench.write(name, line() + &line()));
    bench.settle();
    names.iter().map(|name| bench.path(name)).collect()
}

/// The published program's start-up is measured on a solved board and taken off its time.
fn rush_hour(bench: &Bench, published: &Path) {
    const BOARDS: usize = 2000;
    const REPEATS: usize = 50;
    let mut dice = Dice::new(1);
    let texts: Vec<String> =
        (0..BOARDS).map(|number| text(&random_grid(&mut dice, 6 + number % 5))).collect();
    let solve = |text: &str| text.parse::<Board>().unwrap().solve(Metric::Steps, Some(10));
    for (number, text) in texts.iter().enumerate() {
        bench.write(&format!("boards/{number}.in"), text);
        bench.write(&format!("boards/{number}.ans"), solve(text).map_or(-1, i64::from).to_string());
    }
    bench.run(CASEJUDGE, &format!("run boards --solution '{}'", published.display()), "2000 AC");
    bench.write("solved.in", text(&[[0; 6], [0; 6], [0, 0, 0, 0, 1, 1], [0; 6], [0; 6], [0; 6]]));
    let inputs: Vec<_> = (0..BOARDS).map(|number| bench.path(&format!("boards/{number}.in"))).collect();
    let ours =
        || texts.iter().cycle().take(BOARDS * REPEATS).for_each(|text| _ = black_box(solve(black_box(text))));
    let times = race(
        5,
        &[&ours, &|| spawn_loop(published, &inputs, 1), &|| {
            spawn_loop(published, &vec![bench.path("solved.in"); BOARDS], 1)
        }],
    );
    let theirs = ("the published solution", (times[1] - times[2]) / BOARDS as f64);
    row(
        "Rush Hour, reading and solving a board of 6 to 10 vehicles",
        times[0] / (BOARDS * REPEATS) as f64,
        theirs,
        Target::TimesFaster(300.0),
    );
}
