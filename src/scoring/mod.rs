//! Turns the results of cases into grades. Everything here is a pure function of the model: nothing is run or read.
//!
//! A suite's cases belong to groups, such as subtasks, and the groups form a tree. Each group says how the scores of
//! its cases and subgroups combine, and may require other groups to pass first. A solution is graded on the subtree
//! that its `scope` names: its own package if it comes from one, and otherwise everything.
//!
//! | File | Answers |
//! |---|---|
//! | [`tree`] | How are the groups related, and what is each worth? This is computed once for all solutions |
//! | [`points`] | What does one case earn, and does this suite use points at all? |
//! | [`scorecard`] | What did one solution score in each group? |
//! | [`expectations`] | Did a solution that is meant to fail do so in the right way? |
//! | [`grade`] | What is a solution's overall grade, and is it certain? `Report::compute_grades` is the entry point |
//! | [`adjustments`] | What do the teacher's decisions make of that grade? |
//! | [`early_stop`] | Under `--lazy`, which of the remaining cases can still change that grade? |
//! | [`coverage`] | What was the run asked to judge and did not? |
//! | [`time_limit`] | Which time limit follows from the times of a package's submissions? |
//!
//! Grades are always recomputed from results and never updated in place, so a merged or partly regraded report gets the
//! same grades as a single run. A score is reported only if every case that could change it was judged.

mod adjustments;
mod coverage;
mod early_stop;
mod expectations;
mod grade;
mod points;
mod scorecard;
pub(crate) mod time_limit;
mod tree;

pub(crate) use coverage::{CaseSelection, Coverage, CoverageGap};
pub(crate) use early_stop::{EarlyStop, PendingCase};
pub(crate) use expectations::Expectations;
pub(crate) use points::gives_points;
pub(crate) use points::rounded;
pub(crate) use scorecard::run_custom_graders;
pub(crate) use tree::GroupTree;
