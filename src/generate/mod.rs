//! Generates test data.
//!
//! A package or set may *declare* a case instead of storing it. A [`Declaration`](crate::model::Declaration) names a
//! generator call, or a text or file to copy, for each *part* of the case (its input, its answer, and so on). This
//! module turns declarations into files. Those are stored in the cache, and never beside the declaration, so judging
//! a package does not change it and a second run generates nothing.
//!
//! Setters often commit the generated files as well. The caller says with [`ExistingFiles`] what such a file counts
//! for. `run` verifies it, so that nothing passes on data that is out of date.
//!
//! | File | Job |
//! |---|---|
//! | `prepare` | [`prepare_cases`] points a suite's declared cases at their files, before they are judged |
//! | `write` | [`write_declared`] copies the generated files into a folder, for `casejudge gen` |
//! | `pipeline` | [`generate_cases`], which both use, runs the generator, the validators and the reference for each case |
//! | `task` | Decides which of those steps a case needs |
//! | `cache` | Stores each step's result, with the files that its programs read |
//! | `generator` | [`run_generator`] runs one generator call, here and in the search for failing inputs |
//! | `content_checks` | Compares generated files with the hashes and patterns that are declared for them |
//! | `determinism` | [`difference_on_second_run`] runs a generator a second time, for `validate` |
//! | `built_in` | [`write_random`] writes random cases of a built-in problem, which need no declaration |

mod built_in;
mod cache;
mod content_checks;
mod determinism;
mod generator;
mod pipeline;
mod prepare;
mod task;
mod write;

pub(crate) use built_in::write_random;
pub(crate) use content_checks::check_contents;
pub(crate) use determinism::difference_on_second_run;
pub(crate) use generator::run_generator;
pub(crate) use pipeline::{GeneratedCase, PartFiles, first_difference, generate_cases, generator_recipe};
pub(crate) use prepare::{prepare_cases, use_generated_files};
pub(crate) use task::ExistingFiles;
pub(crate) use write::{WriteSummary, write_declared};
