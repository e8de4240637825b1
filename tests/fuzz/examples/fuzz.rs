//! One libFuzzer program for all parsers; `TARGET` says which. See `run` beside this crate.
//! It is an example, since a second binary in the repository would make `cargo install --git` ask which one.

#![no_main]

static TARGET: std::sync::LazyLock<String> =
    std::sync::LazyLock::new(|| std::env::var("TARGET").expect("set TARGET"));

libfuzzer_sys::fuzz_target!(|data: &[u8]| casejudge::fuzzing::run(&TARGET, data));
