//! Writes cases out: random ones of a built-in problem, or those that a package or set declares.

mod built_in;
mod declared;
#[allow(dead_code)]
mod generator;

pub(crate) use built_in::write_set;
pub(crate) use declared::{Written, write_declared};
#[allow(unused_imports)]
pub(crate) use generator::run_generator;
