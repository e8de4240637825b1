//! Makes a driver tell the judge that it has reached its end.
//!
//! The student's code runs in the driver's process, and can end it with exit code 0 before any check has failed.
//! So the teacher's sources get code that writes [`Driver::FINISHED`] when `main` returns or when they themselves
//! exit with 0. Changing the sources works under any build tool. Each line keeps its number wherever the language
//! allows, since messages name them. Python's drivers are started by a runner instead.

use std::path::Path;

use regex::Regex;

use crate::model::Driver;
use crate::resolve::languages::{Syntax, is_header};
use crate::resolve::scan::code::{self, closing};
use crate::resolve::tree::SourceTree;

/// The text to add to a source in one language.
///
/// `@N` stands for a number that differs from file to file, `@VARIABLE` for the name of the variable that holds the
/// status's path, and `@FINISHED` for the status.
struct Additions {
    /// A pattern for the head of `main`, up to its opening bracket.
    main: &'static str,
    /// What goes just inside the braces of `main`.
    around_main: [&'static str; 2],
    /// A pattern for a call that ends the process, up to its opening bracket.
    exit: &'static str,
    /// What goes around the argument of such a call.
    around_code: [&'static str; 2],
    /// What goes before the first declaration.
    opening: &'static str,
    /// What goes at the end of the file.
    ending: &'static str,
}

/// The labels spare the driver any header, whose names could clash with the student's.
const C: Additions = Additions {
    main: r"(?m)(?:^|\b(?:int|void|signed|auto|int32_t)\s+)main\s*\(",
    around_main: [" int casejudge_guard __attribute__((cleanup(casejudge_return), unused)) = 0;", ""],
    exit: r"(?:\bstd::|[^\w.>:]|\s::)(?:exit|_exit|_Exit|quick_exit)\s*\(",
    around_code: ["casejudge_finish(", ")"],
    opening: "extern int casejudge_finish(int) __asm__(\"@_casejudge_finish\") __attribute__((weak)); \
        extern void casejudge_return(int *) __asm__(\"@_casejudge_return\") __attribute__((weak)); ",
    ending: "",
};

/// Every file that shares the flag defines it, so that each of them links without the others.
const C_FLAG: &str = r#"
#ifndef CASEJUDGE_HAS_FLAG
#define CASEJUDGE_HAS_FLAG
extern int casejudge_unchecked __asm__("@_casejudge_unchecked") __attribute__((weak));
int casejudge_unchecked = 0;
#endif
"#;

/// A file with assertions gets this. With `NDEBUG`, none of them checks anything.
const C_ASSERTIONS: &str = r#"
#ifdef NDEBUG
__attribute__((constructor)) static void casejudge_note_unchecked@N(void) { casejudge_unchecked = 1; }
#endif
"#;

/// Only a file with `main` gets the definitions. The system keeps only the lowest byte of an exit code, which would
/// make a success of 256 failures.
const C_DEFINITIONS: &str = r#"
extern char *casejudge_getenv(const char *) __asm__("@_getenv");
extern int casejudge_symlink(const char *, const char *) __asm__("@_symlink");
int casejudge_finish(int casejudge_code) {
    const char *casejudge_path = casejudge_getenv("@VARIABLE");
    const char *casejudge_status = casejudge_unchecked ? "@UNCHECKED" : "@FINISHED";
    if (casejudge_path && casejudge_code == 0) { casejudge_symlink(casejudge_status, casejudge_path); }
    return casejudge_code != 0 && casejudge_code % 256 == 0 ? 1 : casejudge_code;
}
void casejudge_return(int *casejudge_code) { casejudge_finish(*casejudge_code); }
"#;

const GO: Additions = Additions {
    main: r"\bfunc\s+main\s*\(",
    around_main: [" defer casejudgeFinish@N(0);", ""],
    exit: r"\bos\.Exit\s*\(",
    around_code: ["casejudgeFinish@N(", ")"],
    opening: "; import casejudgeOS \"os\"",
    ending: r#"
func casejudgeFinish@N(code int) int {
	if code == 0 {
		casejudgeOS.Symlink("@FINISHED", casejudgeOS.Getenv("@VARIABLE"))
	}
	return code
}
"#,
};

const JAVA: Additions = Additions {
    main: r"\bvoid\s+main\s*\(",
    around_main: [" try {", "} finally { CasejudgeStatus@N.finish(0); } "],
    exit: r"(?:\bSystem|\bgetRuntime\(\))\s*\.\s*(?:exit|halt)\s*\(",
    around_code: ["CasejudgeStatus@N.finish(", ")"],
    opening: "",
    ending: r#"
final class CasejudgeStatus@N {
    static int finish(int code) {
        java.lang.String path = java.lang.System.getenv("@VARIABLE");
        try {
            if (path != null && code == 0) {
                java.nio.file.Files.createSymbolicLink(
                    java.nio.file.Paths.get(path), java.nio.file.Paths.get("@FINISHED"));
            }
        } catch (java.io.IOException alreadyWritten) {
        }
        return code;
    }
}
"#,
};

/// By itself, Java only prints an error that ends a thread, and tests often run in one for the sake of a time-out.
const JAVA_THREADS: &str = " java.lang.Thread.setDefaultUncaughtExceptionHandler(\
    new java.lang.Thread.UncaughtExceptionHandler() { \
    @java.lang.Override public void uncaughtException(java.lang.Thread casejudgeThread, java.lang.Throwable casejudgeError) { \
    try { java.lang.System.out.flush(); casejudgeError.printStackTrace(); } \
    finally { java.lang.Runtime.getRuntime().halt(1); } } }); try {";

/// The function is defined by the file that Node loads before every program, which also sees the driver return.
const JAVASCRIPT: Additions = Additions {
    main: "",
    around_main: ["", ""],
    exit: r"\bprocess\.exit\s*\(",
    around_code: ["globalThis.casejudgeFinish(", ")"],
    opening: "",
    ending: "",
};

const RUST: Additions = Additions {
    main: r"\bfn\s+main\s*\(",
    around_main: [
        " struct CasejudgeGuard; impl ::std::ops::Drop for CasejudgeGuard { fn drop(&mut self) { \
         let _ = ::std::env::var_os(\"@VARIABLE\").map(|path| ::std::os::unix::fs::symlink(\"@FINISHED\", path)); } } \
         let _casejudge_guard = CasejudgeGuard;",
        "",
    ],
    exit: r"(?:\bprocess::|[^\w.:])exit\s*\(",
    around_code: [
        "match (",
        ",) { (0,) => { let _ = ::std::env::var_os(\"@VARIABLE\")\
         .map(|path| ::std::os::unix::fs::symlink(\"@FINISHED\", path)); 0 } (code,) => code }",
    ],
    opening: "",
    ending: "",
};

/// Changes the overlay's sources in the language of `driver`. Says whether the driver will now write its status.
///
/// `is_a_test` says that the driver's own checks decide, and not only its output.
pub(super) fn add_to(overlay: &mut SourceTree, driver: &Path, is_a_test: bool) -> bool {
    let syntax = Syntax::of(driver);
    let additions = match syntax {
        // A `main` that ends its own thread never returns.
        Syntax::C if !overlay.text(driver).contains("pthread_exit") => C,
        Syntax::Go => GO,
        Syntax::Java if is_a_test => Additions { around_main: [JAVA_THREADS, JAVA.around_main[1]], ..JAVA },
        Syntax::Java => JAVA,
        Syntax::JavaScript => JAVASCRIPT,
        Syntax::Rust => RUST,
        _ => return false,
    };
    let mut writes_status = syntax == Syntax::JavaScript;
    let asserts = |bytes: &[u8]| {
        syntax == Syntax::C
            && code::triples(&code::blanked(syntax, bytes)).any(|three| three.starts_with(&["assert", "("]))
    };
    let a_header_asserts = overlay.files.iter().any(|(path, bytes)| is_header(path) && asserts(bytes));
    for (number, (path, bytes)) in overlay.files.iter_mut().enumerate() {
        if Syntax::of(path) == syntax {
            if !is_header(path) && (a_header_asserts || asserts(bytes)) {
                bytes.extend(filled_in(&[C_FLAG, C_ASSERTIONS].concat(), number).bytes());
            }
            let has_main = add_to_file(bytes, syntax, &additions, number);
            writes_status |= has_main && path == driver;
        }
    }
    writes_status
}

/// Says whether the file has a `main`.
fn add_to_file(bytes: &mut Vec<u8>, syntax: Syntax, additions: &Additions, number: usize) -> bool {
    let code = code::blanked(syntax, &*bytes);
    let ends_of = |pattern: &str| -> Vec<usize> {
        let pattern = Regex::new(pattern).expect("the patterns above are valid");
        pattern.find_iter(&code).map(|found| found.end()).collect()
    };
    let mut insertions: Vec<(usize, &str)> = Vec::new();
    let heads = if additions.main.is_empty() { Vec::new() } else { ends_of(additions.main) };
    for (start, end) in heads.into_iter().filter_map(|parameters| body_after(&code, parameters, syntax)) {
        insertions.extend([(start, additions.around_main[0]), (end, additions.around_main[1])]);
        if syntax == Syntax::C {
            for (start, end) in returned_values(&code, start) {
                insertions.extend([(start, " casejudge_finish(("), (end, "))")]);
            }
        }
    }
    let has_main = !insertions.is_empty();
    let calls =
        if code.contains("xit") || code.contains("halt") { ends_of(additions.exit) } else { Vec::new() };
    for start in calls {
        if let Some(end) = closing(&code, start, *b"()")
            && may_be_a_successful_exit(&code[start..end], &code[end + 1..])
        {
            insertions.extend([(start, additions.around_code[0]), (end, additions.around_code[1])]);
        }
    }
    if syntax == Syntax::Rust {
        // An optimised build would leave these out. Blanks keep the places of the insertions.
        for (start, _) in
            code.match_indices("debug_assert").filter(|(start, _)| is_assert_macro(&code, *start))
        {
            bytes[start..start + "debug_".len()].fill(b' ');
        }
    }
    if insertions.is_empty() {
        return false;
    }
    let (first_declaration, needs_own_line) = place_for_opening(&code, bytes, syntax);
    let opening = [additions.opening, if needs_own_line { "\n" } else { "" }].concat();
    insertions.insert(0, (first_declaration, &opening));
    let ending =
        if syntax == Syntax::C && has_main { &[C_FLAG, C_DEFINITIONS][..] } else { &[additions.ending] };
    insertions.extend(ending.iter().map(|text| (bytes.len(), *text)));
    insertions.sort_by_key(|(place, _)| *place);
    for (place, text) in insertions.into_iter().rev() {
        bytes.splice(place..place, filled_in(text, number).bytes());
    }
    has_main
}

fn filled_in(text: &str, number: usize) -> String {
    text.replace("@N", &number.to_string())
        .replace("@VARIABLE", Driver::STATUS_VARIABLE)
        .replace("@FINISHED", Driver::FINISHED)
        .replace("@UNCHECKED", Driver::UNCHECKED)
        .replace("@_", if cfg!(target_vendor = "apple") { "_" } else { "" })
}

fn is_assert_macro(code: &str, start: usize) -> bool {
    ["debug_assert!", "debug_assert_eq!", "debug_assert_ne!"]
        .iter()
        .any(|name| code[start..].starts_with(name))
}

/// Tells a call from a declaration, and passes over the calls whose code is plainly not 0.
fn may_be_a_successful_exit(argument: &str, rest: &str) -> bool {
    let argument = argument.trim();
    let is_failure = argument == "EXIT_FAILURE" || argument.parse::<i32>().is_ok_and(|code| code != 0);
    let is_declaration =
        argument.split([' ', '\t']).next() == Some("int") || rest.trim_start().starts_with(['{', '-']);
    !is_failure && !is_declaration
}

/// The places just inside the braces of the function whose parameters start at `parameters`. `None` for a prototype.
fn body_after(code: &str, parameters: usize, syntax: Syntax) -> Option<(usize, usize)> {
    let after = closing(code, parameters, *b"()")? + 1;
    if code[after..].trim_start().starts_with([';', ',', ')']) {
        return None;
    }
    let start = after + code[after..].find('{')? + 1;
    // Only Java needs the end, which in the others a macro or a character literal may hide.
    let end = if syntax == Syntax::Java { closing(code, start, *b"{}")? } else { start };
    Some((start, end))
}

/// The places around the value of each `return` of the C function whose body starts at `start`.
///
/// Only the blocks of statements are entered, since any other may belong to a lambda or a local class.
fn returned_values(code: &str, start: usize) -> Vec<(usize, usize)> {
    let pattern = r"\b(?:if|for|while|switch|catch)\s*\(|\b(?:else|do|try)\s*\{|\breturn\b|\{";
    let pattern = Regex::new(pattern).expect("the pattern is valid");
    let body = &code[..closing(code, start, *b"{}").unwrap_or(start)];
    let mut values = Vec::new();
    let mut place = start;
    while let Some(found) = pattern.find_at(body, place) {
        place = found.end();
        if found.as_str() == "{" {
            place = closing(body, place, *b"{}").unwrap_or(body.len());
        } else if found.as_str().ends_with('(') {
            let rest = closing(body, place, *b"()").map_or("", |end| body[end + 1..].trim_start());
            place = body.len() - rest.strip_prefix('{').unwrap_or(rest).len();
        } else if found.as_str() == "return"
            && let Some((value, _)) = body[place..].split_once(';')
            && !value.contains(['{', '#'])
            && !["", "0"].contains(&value.trim())
        {
            values.push((place, place + value.len()));
        }
    }
    values
}

/// Where declarations may go, and whether they then need a line of their own.
fn place_for_opening(code: &str, bytes: &[u8], syntax: Syntax) -> (usize, bool) {
    if syntax == Syntax::Go {
        let clause = Regex::new(r"\bpackage\s+\w+").expect("the pattern is valid").find(code);
        return (clause.map_or(0, |clause| clause.end()), false);
    }
    if syntax != Syntax::C {
        return (0, false);
    }
    let mut place = 0;
    for line in code.split_inclusive('\n') {
        let text = line.trim();
        let is_simple_directive =
            ["#include", "#define", "#pragma"].iter().any(|start| text.starts_with(start));
        if !text.is_empty() && (!is_simple_directive || text.ends_with('\\')) {
            let start = place + line.len() - line.trim_start().len();
            return (start, bytes[start] == b'#');
        }
        place += line.len();
    }
    (0, true)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn changed(name: &str, text: &str) -> String {
        let mut overlay = SourceTree::of(&[(name, text)]);
        assert!(add_to(&mut overlay, name.as_ref(), true));
        overlay.text(name).into_owned()
    }

    #[test]
    fn only_calls_that_may_exit_with_zero_are_changed() {
        let text = "#include <stdlib.h>\nvoid exit(int);\nint main(void);\n/* exit(0) */\n\
            int main(void) {\n  door.exit(0); exit(1);\n  exit(f(\")\") > 0);\n}\n";
        let changed = changed("main.c", text);
        let lines: Vec<&str> = changed.lines().collect();
        assert!(lines[1].ends_with("; void exit(int);"), "{changed}");
        assert_eq!(lines[2..4], ["int main(void);", "/* exit(0) */"]);
        assert_eq!(lines[5..7], ["  door.exit(0); exit(1);", "  exit(casejudge_finish(f(\")\") > 0));"]);
    }

    #[test]
    fn a_driver_without_a_main_that_can_be_found_writes_no_status() {
        for (name, text) in [("main.c", "#include \"catch.hpp\""), ("Main.hs", "main = pure ()")] {
            assert!(!add_to(&mut SourceTree::of(&[(name, text)]), name.as_ref(), true));
        }
    }
}
