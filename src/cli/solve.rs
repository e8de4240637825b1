//! `casejudge solve`: runs a built-in problem's solver on one input.

use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};
use rayon::prelude::*;

use super::options::ProblemParser;
use super::{Exit, console};
use crate::error::{Error, IoContext, Result};
use crate::files::{Content, SMALL_FILE};
use crate::problems::Problem;
use crate::problems::rush_hour::{self, Board, CONTEST_STEPS, Metric, drawing};

#[derive(Args)]
#[command(after_help = "Examples:
  casejudge solve gentlebots cases/gentlebots/sample/3.in
  echo BBBCDEFGGCDEF.AADEHHI....JI.KK.JLLMM | casejudge solve rush-hour --limit none --metric moves")]
pub(super) struct Arguments {
    /// The built-in problem
    #[arg(value_parser = ProblemParser)]
    problem: &'static dyn Problem,
    /// The input; for Rush Hour, also 36-character boards, one a line [default: standard input]
    file: Option<PathBuf>,
    /// Rush Hour: answer -1 above this length [default: 10]
    #[arg(long, value_name = "N|none", value_parser = parse_limit)]
    limit: Option<u32>,
    /// Rush Hour: what to count [default: steps]
    #[arg(long, value_enum)]
    metric: Option<MetricChoice>,
    /// Rush Hour: list and draw an optimal solution
    #[arg(long)]
    explain: bool,
}

/// The values of `--metric`.
#[derive(Clone, Copy, ValueEnum)]
enum MetricChoice {
    /// Each cell that a vehicle moves
    Steps,
    /// Each slide, of any length
    Moves,
}

fn parse_limit(text: &str) -> Result<u32, &'static str> {
    match text {
        "none" => Ok(u32::MAX),
        number => number.parse().map_err(|_| "expected a whole number or `none`"),
    }
}

impl Arguments {
    pub(super) fn execute(self) -> Result<Exit> {
        let is_rush_hour = self.problem.name() == rush_hour::NAME;
        if !is_rush_hour && (self.limit.is_some() || self.metric.is_some() || self.explain) {
            return Err(Error::setup("--limit, --metric and --explain are for rush-hour only"));
        }
        let (path, input) = self.open_input()?;
        let input = input.small_bytes(path)?;
        let output = if is_rush_hour {
            let boards = rush_hour::read_boards(input).map_err(|error| error.in_file(path))?;
            boards.par_iter().flat_map_iter(|board| self.solve_board(board)).collect()
        } else {
            self.problem.read(input).map_err(|error| error.in_file(path))?.solve()
        };
        console::raw(&output);
        Ok(Exit::Passed)
    }

    /// Returns the input's name for messages, and its content.
    fn open_input(&self) -> Result<(&Path, Content)> {
        match self.file.as_deref() {
            Some(path) if path != "-" => Ok((path, Content::open_argument(path, SMALL_FILE)?)),
            _ => {
                let name = Path::new("standard input");
                Ok((name, Content::spool(std::io::stdin(), SMALL_FILE).cannot("read", name)?))
            }
        }
    }

    /// Returns the answer for one board, followed by a drawing of the solution with `--explain`.
    fn solve_board(&self, board: &Board) -> Vec<u8> {
        let metric = match self.metric {
            Some(MetricChoice::Moves) => Metric::Moves,
            Some(MetricChoice::Steps) | None => Metric::Steps,
        };
        let length = board.solve(metric, Some(self.limit.unwrap_or(CONTEST_STEPS)));
        let mut text = rush_hour::answer_line(length);
        if self.explain {
            let picture = drawing::picture(board, metric);
            if length.is_none() && picture.solution.is_some() {
                text.extend(b"The shortest solution is over the limit.\n");
            }
            text.extend(drawing::text(&picture, true).bytes());
        }
        text
    }
}
