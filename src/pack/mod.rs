//! The job of `casejudge pack`: makes a zip for somebody else to judge with.
//!
//! [`upload`] makes a problem package's for a contest system. The other files make a kit of an assignment.
//!
//! A kit for students has the visible cases and tests, and only what is needed to judge them. It is built up from those
//! and never by leaving things out, so a file that casejudge knows nothing about stays with the teacher.
//!
//! | File | Job |
//! |---|---|
//! | [`kit`] | Takes the steps below in order |
//! | [`visible`] | Selects the cases and tests that are not hidden |
//! | [`needed`] | Chooses the files, and refuses if one of them is secret |
//! | [`settings`] | Writes each `casejudge.toml` anew, without what students may not see |
//! | [`verify`] | Opens the finished kit, and checks that it judges as the assignment does |
//! | [`contents`] | Holds the files, and writes the zip |

mod contents;
mod kit;
mod needed;
mod settings;
mod upload;
mod verify;
mod visible;

pub(crate) use kit::{KitSummary, write_kit};
pub(crate) use upload::{ContestSystem, UploadReport, UploadSummary, write_upload};
