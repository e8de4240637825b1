//! Decides when two cases, programs, runs or machines count as the same.
//!
//! Sharing one execution between cases, reusing a cached result, merging shards and regrading a class all rest on that
//! question, and a forgotten field would give a wrong verdict. So every key of a case comes from one description, in
//! [`case`], which destructures each settings type without `..`: a new field does not compile until somebody has said
//! which keys it belongs to.
//!
//! Keys may change with any release. A case's [`fingerprint`] may not, because saved baselines contain it.

mod case;
mod files;
mod fingerprint;
mod machine;
mod program;
mod run;

pub(crate) use case::{CaseKeys, Purpose, accept_key, case_key};
pub(crate) use files::{first_changed_file, hash_files};
pub(crate) use fingerprint::fingerprint;
pub(crate) use machine::{machine_fingerprint, machine_key};
pub(crate) use program::{jury_program_key, program_key, program_key_without_limits};
pub(crate) use run::RunIdentity;
