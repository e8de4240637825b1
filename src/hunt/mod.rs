//! Looks for inputs and outputs that make a program fail.
//!
//! Three jobs live here, and they differ in which program is under suspicion:
//!
//! - [`stress`] suspects a solution. It judges the solution on generated inputs until one fails.
//! - [`strength`] suspects the cases. It makes small mistakes in the reference solution, and looks for a valid input
//!   that exposes a mistake which every case missed.
//! - [`probes`] suspect the checker and the input validators. They feed them damaged files, for `validate` and
//!   `strength`.
//!
//! None of them knows the format of a problem's input. They treat it as lines of tokens ([`text`]), guess at edits,
//! and leave it to the problem's validators to say which results are still valid. [`simplify`] lists the edits that
//! make an input smaller, and [`shrink`] applies them for as long as a failure remains. [`generators`] finds new calls
//! of a problem's own generators, and [`new_case`] saves what was found.
//!
//! All parallel work goes through [`workers`], which takes results in index order. So a seed gives the same findings
//! with any number of workers.

mod generators;
mod new_case;
pub(crate) mod probes;
mod shrink;
mod simplify;
pub(crate) mod strength;
pub(crate) mod stress;
mod text;
mod workers;

/// Lists and applies simplifications of arbitrary bytes.
#[cfg(fuzzing)]
pub(crate) fn simplify_for_fuzzing(data: &[u8]) {
    let simplifications = simplify::Simplifications::of(data.into());
    for index in 0..simplifications.count().min(50) {
        let _ = simplifications.get(index);
    }
}
