//! The keys of built programs.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStringExt;

use bstr::ByteSlice;

use crate::context::Context;
use crate::exec::Program;
use crate::model::{CaseSpec, JuryProgram, Limits};
use crate::store::{Cache, Key};
use crate::units::Bytes;

/// Identifies a program and all that it is started with, but not the files that it then reads.
///
/// `limits` matter only to a runtime that is told them. The key contains no path of the cache, so it holds wherever
/// the cache is restored.
pub(crate) fn program_key(program: &Program, limits: &Limits, cache: &Cache) -> Key {
    let home = program.build_output.as_ref();
    let cache_finder = memchr::memmem::Finder::new(cache.folder().as_os_str().as_encoded_bytes());
    let without_cache_paths = |text: &OsStr| {
        let mut bytes = text.as_encoded_bytes().to_vec();
        // Most texts hold no such path, and preparing to replace one takes far longer than this search.
        if cache_finder.find(&bytes).is_none() {
            return OsString::from_vec(bytes);
        }
        if let Some(home) = home {
            bytes = bytes.replace(home.folder.as_os_str().as_encoded_bytes(), b"\0home");
        }
        OsString::from_vec(bytes.replace(cache.folder().as_os_str().as_encoded_bytes(), b"\0cache"))
    };
    let ingredients =
        (&program.digest, home.map(|home| home.digest), program.inputs_for_key(limits, without_cache_paths));
    let sanitized = program.sanitized.as_ref().map(|sanitized| program_key(sanitized, limits, cache));
    Key::of("program", 2, &(ingredients, sanitized))
}

/// Identifies a program whose limits are part of another key, such as that of the case that it runs on.
pub(crate) fn program_key_without_limits(program: &Program, cache: &Cache) -> Key {
    program_key(program, &Limits::generous(Bytes(0)), cache)
}

/// Identifies a checker, interactor or validator of a case with these settings. It is `None` if that does not build.
pub(crate) fn jury_program_key(context: &Context, jury: &JuryProgram, spec: &CaseSpec) -> Option<Key> {
    Some(program_key(&*context.jury_program(jury).ok()?, &spec.jury_limits(), context.cache().ok()?))
}
