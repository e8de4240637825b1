//! Times casejudge beside its baselines and peers, in interleaved runs whose results are all checked.
//! `docs/performance.md` explains the rows. A row whose outside program is not given is left out.

mod checking;
mod class;
mod compiling;
mod contests;
mod dialogue;
#[path = "../../tests/integration/oracles/dice.rs"]
mod dice;
mod gate;
mod generating;
mod judging;
mod measure;
mod page;
mod peers;
#[allow(dead_code, reason = "only the random boards are used here")]
#[path = "../../tests/integration/oracles/rush_hour.rs"]
mod rush_hour;
mod solving;
mod strength;
mod tenfold;
mod unit_tests;
mod watching;

use std::path::PathBuf;

use clap::Parser;

use measure::Bench;

type Section = fn(&Bench, &Options);

const SECTIONS: [(&str, Section); 18] = [
    ("contests", contests::run),
    ("validating", contests::validate),
    ("generating", generating::run),
    ("solving", solving::run),
    ("checking", checking::run),
    ("trees", judging::trees),
    ("million", judging::million),
    ("tenfold", tenfold::run),
    ("programs", peers::run),
    ("dialogue", dialogue::run),
    ("watching", watching::run),
    ("compiling", compiling::run),
    ("class", class::run),
    ("unit-tests", unit_tests::run),
    ("gate", gate::run),
    ("page", page::run),
    ("mutants", strength::time),
    ("holes", strength::detect),
];

#[derive(Parser)]
struct Options {
    /// Run only these
    #[arg(value_parser = SECTIONS.map(|(name, _)| name))]
    sections: Vec<String>,
    /// A package in the legacy ICPC format; repeatable
    #[arg(long)]
    package: Vec<PathBuf>,
    /// A package whose generators.yaml BAPCtools reads; repeatable
    #[arg(long)]
    declared_package: Vec<PathBuf>,
    /// The published Rush Hour solution, built with -O2
    #[arg(long)]
    rush_hour: Option<PathBuf>,
    /// The published GentleBots solution, built with -O2
    #[arg(long)]
    gentlebots: Option<PathBuf>,
    /// testlib's wcmp
    #[arg(long)]
    wcmp: Option<PathBuf>,
    /// testlib's rcmp6
    #[arg(long)]
    rcmp6: Option<PathBuf>,
    /// online-judge-tools' oj
    #[arg(long)]
    oj: Option<PathBuf>,
    /// BAPCtools' bt
    #[arg(long)]
    bt: Option<PathBuf>,
    /// problemtools' verifyproblem
    #[arg(long)]
    verifyproblem: Option<PathBuf>,
    /// toster
    #[arg(long)]
    toster: Option<PathBuf>,
    /// Cargo passes this.
    #[arg(long, hide = true)]
    bench: bool,
}

fn main() {
    let options = Options::parse();
    // `cargo test --benches` runs this too, unoptimised.
    if !options.bench {
        return;
    }
    println!("| Work | casejudge | Baseline | Ratio | Target |\n|---|---|---|---|---|");
    for (name, section) in SECTIONS {
        if options.sections.is_empty() || options.sections.iter().any(|wanted| wanted == name) {
            section(&Bench::new(), &options);
        }
    }
}
