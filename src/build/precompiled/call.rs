//! Decides whether a call of g++ is so plain that a header can be compiled ahead of it.

use std::path::Path;

/// Each makes the compiler look elsewhere for headers, or for its own parts.
const STEERING_VARIABLES: [&str; 4] = ["CPATH", "CPLUS_INCLUDE_PATH", "GCC_EXEC_PREFIX", "COMPILER_PATH"];

/// Whether a compiler that inherits our environment would be.
pub(super) fn is_steered_by_environment() -> bool {
    STEERING_VARIABLES.iter().any(|name| std::env::var_os(name).is_some())
}

/// Those of the compiler's `arguments` that bear on a header. `None` if any is not known to be safe.
pub(super) fn flags_for_header(arguments: &[String], unit: &Path) -> Option<Vec<String>> {
    let mut flags = Vec::new();
    let mut has_unit = false;
    let mut arguments = arguments.iter().map(String::as_str);
    while let Some(argument) = arguments.next() {
        match argument {
            "-o" => _ = arguments.next()?,
            // It is searched last, so it hides none of the system's headers.
            "-idirafter" => _ = arguments.next().filter(|folder| *folder == ".")?,
            _ if Path::new(argument) == unit => has_unit = true,
            // These only affect warnings, and the system's headers give none.
            "-w" | "-Werror=format" => {}
            _ if is_for_linker(argument) => {}
            _ if is_safe(argument) => flags.push(argument.into()),
            _ => return None,
        }
    }
    has_unit.then_some(flags)
}

fn is_for_linker(flag: &str) -> bool {
    ["-static", "-s", "-lm"].contains(&flag)
}

fn is_safe(flag: &str) -> bool {
    let has_value_after = |start: &&str| flag.len() > start.len() && flag.starts_with(start);
    ["-pipe", "-pthread", "-Wall", "-Wextra"].contains(&flag)
        || ["-O", "-std=", "-D"].iter().any(has_value_after)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn flags(line: &str) -> Option<String> {
        let arguments: Vec<String> = line.split(' ').map(String::from).collect();
        flags_for_header(&arguments, Path::new("./a.cpp")).map(|flags| flags.join(" "))
    }

    #[test]
    fn the_header_gets_the_flags_that_bear_on_it() {
        let line = "-O2 -std=gnu++23 -DX=1 -idirafter . -o ./a.bin ./a.cpp -static -pthread";
        assert_eq!(flags(line).unwrap(), "-O2 -std=gnu++23 -DX=1 -pthread");
    }

    #[test]
    fn any_other_word_rules_a_header_out() {
        for more in
            ["-I.", "-include x.h", "-idirafter lib", "-g", "-march=native", "-Werror", "./b.cpp", "-D X"]
        {
            assert_eq!(flags(&format!("-O2 ./a.cpp {more}")), None, "{more}");
        }
        assert_eq!(flags("-O2"), None);
    }
}
