//! Joins the shards of a run into the report that one machine would have written.

use std::path::{Path, PathBuf};

use super::{CaseResult, Report, Shard, json};
use crate::error::{Error, Result};
use crate::files;

pub(crate) struct Merged {
    /// Without its results.
    pub(crate) report: Report,
    /// In order, each with the index of the folder that it came from.
    pub(crate) results: Vec<(CaseResult, usize)>,
    pub(crate) folders: Vec<PathBuf>,
}

struct Piece<'a> {
    path: &'a Path,
    shard: Shard,
    report: Report,
}

/// Refuses unless `paths` are each shard of one run, once. The error names everything that is wrong.
pub(crate) fn merge(paths: &[PathBuf]) -> Result<Merged> {
    let (mut pieces, mut faults) = (Vec::new(), Vec::new());
    for path in paths {
        match Report::load(path).map(|report| (report.shard.clone(), report)) {
            Ok((Some(shard), report)) if (1..=shard.count).contains(&shard.index) => {
                pieces.push(Piece { path, shard, report })
            }
            Ok(_) => faults.push(format!("{} is not a shard: it was not made with --shard", path.display())),
            Err(error) => faults.push(error.to_string()),
        }
    }
    pieces.sort_by_key(|piece| piece.shard.index);
    faults.extend(disagreements(&pieces));
    if !faults.is_empty() {
        return Err(Error::setup(format!("cannot merge:\n- {}", faults.join("\n- "))));
    }
    let folders = pieces.iter().map(|piece| files::folder_of(&json::locate(piece.path)).into()).collect();
    let (mut report, mut results) = (None::<Report>, Vec::new());
    for (origin, Piece { report: mut piece, .. }) in pieces.into_iter().enumerate() {
        results.extend(std::mem::take(&mut piece.results).into_iter().map(|result| (result, origin)));
        match &mut report {
            None => report = Some(Report { shard: None, ..piece }),
            Some(report) => report.absorb(piece),
        }
    }
    results.sort_by_key(|(result, _)| result.position);
    results.iter_mut().for_each(|(result, _)| result.position = None);
    Ok(Merged { report: report.unwrap_or_default(), results, folders })
}

fn disagreements(pieces: &[Piece]) -> Vec<String> {
    const MOST_NAMED: usize = 20;
    let Some(first) = pieces.first() else { return Vec::new() };
    let name = |piece: &Piece| {
        format!("shard {}/{} ({})", piece.shard.index, piece.shard.count, piece.path.display())
    };
    let mut faults = Vec::new();
    for piece in pieces {
        let identities = |piece: &Piece| -> Vec<_> {
            piece
                .report
                .solutions
                .iter()
                .map(|solution| (solution.name.clone(), solution.digest.clone(), solution.expect.clone()))
                .collect()
        };
        let differences = [
            (piece.shard.count != first.shard.count, "number of shards"),
            (piece.shard.cases != first.shard.cases, "set of cases"),
            (piece.shard.settings != first.shard.settings, "checker, limit or scoring"),
            (identities(piece) != identities(first), "solution"),
        ];
        if let Some((_, what)) = differences.into_iter().find(|(differs, _)| *differs) {
            faults.push(format!("{} does not match {}: it has a different {what}", name(piece), name(first)));
        }
        if !piece.report.complete {
            faults.push(format!("{} is incomplete, as it was interrupted; run it again", name(piece)));
        }
    }
    for pair in pieces.windows(2).filter(|pair| pair[0].shard == pair[1].shard) {
        faults.push(format!("{} is repeated in {}", name(&pair[0]), pair[1].path.display()));
    }
    let count = first.shard.count;
    let missing =
        (1..=count).filter(|index| pieces.binary_search_by_key(index, |piece| piece.shard.index).is_err());
    faults.extend(
        missing
            .take(MOST_NAMED)
            .map(|index| format!("shard {index}/{count} is missing; run it with --shard {index}/{count}")),
    );
    faults
}

impl Report {
    /// Takes in what another shard says about the run as a whole.
    fn absorb(&mut self, other: Report) {
        for (own, more) in [(&mut self.notes, other.notes), (&mut self.errors, other.errors)] {
            let new: Vec<_> = more.into_iter().filter(|line| !own.contains(line)).collect();
            own.extend(new);
        }
        // The weakest isolation of any machine is the one that can be vouched for.
        self.isolation =
            self.isolation.into_iter().chain(other.isolation).reduce(|own, other| own.weakest(other));
    }
}
