//! The text formats in which a report is shown. The HTML page is in `../html/`.
//!
//! Each of `terminal/`, `markdown`, `junit/`, `github`, `grade_sheet` and `diff` renders one format. They share
//! `wording` for single phrases, `notices` for what belongs to no one case, `table` for the grades and
//! `problem_table` for whole packages, so that all formats say the same thing. Renderers decide nothing: the outcome comes to them in an `Evaluation`.
//!
//! `finding` formats what `validate` and `strength` found, which is not part of a report.
//!
//! Names and messages come from users and their programs, and are made safe in two steps. *Escaped* text has had
//! its control characters made visible by `checkers::visible::escape`. Each renderer then quotes whatever is
//! markup in its own format.

pub(super) mod decisions;
pub(crate) mod diff;
pub(crate) mod finding;
pub(crate) mod github;
pub(super) mod grade_sheet;
pub(crate) mod junit;
pub(crate) mod markdown;
pub(super) mod notices;
pub(crate) mod problem_table;
pub(crate) mod side_by_side;
pub(crate) mod table;
pub(crate) mod terminal;
pub(super) mod wording;

pub(crate) use wording::interleave_by_kind;
