//! Finds the header to precompile among those that a source starts by including.

/// The headers that take long to parse, and that many programs start with. The largest comes first.
const WORTH_PRECOMPILING: [&str; 2] = ["bits/stdc++.h", "iostream"];

const BLANKS: [char; 2] = [' ', '\t'];
/// The compiler takes a lone carriage return for the end of a line too.
const LINE_ENDS: [char; 2] = ['\n', '\r'];

/// The largest header worth precompiling among the standard ones that `text` starts by including.
///
/// Standard headers mean the same in any order. Anything else before one, such as a `#define` or a `#pragma`, could
/// change what it means.
pub(super) fn header_to_precompile(mut text: &str) -> Option<&'static str> {
    let mut included = Vec::new();
    while let Some((name, rest)) = first_include(text)
        && (WORTH_PRECOMPILING.contains(&name) || !name.contains(['.', '/']))
    {
        included.push(name);
        // The compiler ignores anything else on the line of an `#include`, even another one.
        text = rest.trim_start_matches(BLANKS);
        if !text.starts_with(LINE_ENDS) && !text.starts_with("//") {
            break;
        }
    }
    WORTH_PRECOMPILING.into_iter().find(|known| included.contains(known))
}

/// The header that `text` includes before all but comments, and the text after that.
fn first_include(text: &str) -> Option<(&str, &str)> {
    let directive = after_comments(text)?.strip_prefix('#')?.trim_start_matches(BLANKS);
    let operand = directive.strip_prefix("include")?.trim_start_matches(BLANKS);
    match operand.strip_prefix('<') {
        Some(rest) => rest.split_once('>'),
        None => operand.strip_prefix('"')?.split_once('"'),
    }
}

/// `None` if it is not plain where a comment ends.
fn after_comments(mut text: &str) -> Option<&str> {
    loop {
        text = text.trim_ascii_start();
        let (comment, rest) = if let Some(opened) = text.strip_prefix("//") {
            opened.split_once(LINE_ENDS)?
        } else if let Some(opened) = text.strip_prefix("/*") {
            opened.split_once("*/")?
        } else {
            return Some(text);
        };
        if comment.split(LINE_ENDS).any(is_continued) {
            return None;
        }
        text = rest;
    }
}

/// Whether the compiler may join the next line to this one. `??/` is a trigraph for the backslash.
fn is_continued(line: &str) -> bool {
    let line = line.trim_end_matches(|character: char| character.is_whitespace() || character == '\0');
    line.ends_with('\\') || line.ends_with("??/")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_comments_and_standard_headers_may_come_first() {
        for text in [
            "#include <bits/stdc++.h>\n",
            "#include<bits/stdc++.h> // all\r\n#define int long long\r\n",
            "\n// a \\ b\r\n/* #define X\n */  # include \"bits/stdc++.h\"\n",
        ] {
            assert_eq!(header_to_precompile(text), Some("bits/stdc++.h"), "{text}");
        }
        assert_eq!(
            header_to_precompile("#include <iostream>\n#include <bits/stdc++.h>\n"),
            Some("bits/stdc++.h")
        );
        assert_eq!(
            header_to_precompile(
                "#include <map> // a\n#include <iostream>\n#define A\n#include <bits/stdc++.h>"
            ),
            Some("iostream")
        );
    }

    #[test]
    fn whatever_could_change_or_hide_the_header_rules_it_out() {
        for before in [
            "#define _GLIBCXX_DEBUG\n",
            "#pragma GCC optimize(\"O3\")\n",
            "#include \"own.h\"\n",
            "#if 0\n",
            "#include <vector> ",
            "#include <vector> /* */ ",
            "using namespace std;\n",
            "// continued \\ \n",
            "// continued ??/\n",
            "// old line end\r#define NDEBUG\n",
            "/* split *\\\n/\n#define NDEBUG\n/* */\n",
            "/*/\n",
        ] {
            assert_eq!(header_to_precompile(&format!("{before}#include <iostream>\n")), None, "{before}");
        }
        assert_eq!(header_to_precompile("#include <iostream.h>\n"), None);
        assert_eq!(header_to_precompile("#include_next <iostream>\n"), None);
    }
}
