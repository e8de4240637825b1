//! Gives uploaded files the names that their author gave them.
//!
//! Canvas adds `-1` to a name that the student has used before, and a browser adds ` (1)`. Neither can be told from a
//! name that was typed so, except by what else names the file.

use super::is_number;

/// Each `x` stands for a hexadecimal digit.
const UUID_SHAPE: &str = "-xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx";

/// `uploaded` are one student's names, the earliest first. `texts` are all that may name them.
/// Gives `None` for a file that a later one replaces.
pub(super) fn restore(uploaded: &[&str], is_from_canvas: bool, texts: &[&str]) -> Vec<Option<String>> {
    let is_named = |stem: &str| texts.iter().any(|text| has_word(text, stem) || has_line_like(text, stem));
    let restored: Vec<String> =
        uploaded.iter().map(|name| own_name(name, is_from_canvas, is_named)).collect();
    let mut names = Vec::new();
    for (index, name) in restored.iter().enumerate() {
        let namesakes: Vec<usize> = (0..restored.len()).filter(|other| restored[*other] == *name).collect();
        // `part-1.py` and `part-2.py` are two files, but `Main-1.java` is `Main.java` again.
        let are_versions = name.ends_with(".java") || namesakes.iter().any(|other| uploaded[*other] == name);
        if namesakes.len() > 1 && !are_versions {
            names.push(Some(uploaded[index].to_string()));
        } else if namesakes.last() == Some(&index) {
            names.push(Some(name.clone()));
        } else {
            names.push(None);
        }
    }
    names
}

fn own_name(uploaded: &str, is_from_canvas: bool, is_named: impl Fn(&str) -> bool) -> String {
    let (mut stem, extension) = split_extension(uploaded);
    if is_from_canvas && !is_named(stem) {
        stem = without_canvas_suffix(stem).unwrap_or(stem);
    }
    if !is_named(stem) {
        stem = without_browser_suffix(stem).unwrap_or(stem);
    }
    format!("{stem}{extension}")
}

fn split_extension(name: &str) -> (&str, &str) {
    let double = name.strip_suffix(".tar.gz").map(str::len);
    name.split_at(double.or(name.rfind('.')).unwrap_or(name.len()))
}

fn without_canvas_suffix(stem: &str) -> Option<&str> {
    if let Some((start, suffix)) = stem.split_at_checked(stem.len().saturating_sub(UUID_SHAPE.len())) {
        let shape: String =
            suffix.chars().map(|own| if own.is_ascii_hexdigit() { 'x' } else { own }).collect();
        if shape == UUID_SHAPE && !start.is_empty() {
            return Some(start);
        }
    }
    let (start, count) = stem.rsplit_once('-')?;
    (is_count(count) && !start.is_empty()).then_some(start)
}

fn without_browser_suffix(stem: &str) -> Option<&str> {
    let (start, count) = stem.strip_suffix(')')?.rsplit_once('(')?;
    let start = start.trim_end();
    (is_count(count) && !start.is_empty()).then_some(start)
}

/// A longer number is a year or a student's id.
fn is_count(text: &str) -> bool {
    is_number(text) && text.len() <= 2 && !text.starts_with('0')
}

/// Whether `text` has a line, such as an `entry`, that is `stem` apart from letter case, separators and an extension.
/// So `problem-2` is named by `problem2`. Two numbers are never run together.
fn has_line_like(text: &str, stem: &str) -> bool {
    let plain = |name: &str| name.to_lowercase().replace(['-', '_', ' '], "");
    let has_two_numbers = stem.rsplit_once('-').is_some_and(|(start, _)| start.ends_with(char::is_numeric));
    !has_two_numbers && text.lines().any(|line| plain(split_extension(line).0) == plain(stem))
}

/// In quotes, in a path or on a line of its own. `n-1` in an expression does not name `n-1.c`.
pub(super) fn has_word(text: &str, stem: &str) -> bool {
    let is_edge = |character: Option<char>, edges: &str| character.is_none_or(|own| edges.contains(own));
    text.match_indices(stem).any(|(start, _)| {
        let before = text[..start].chars().next_back();
        let after = text[start + stem.len()..].chars().next();
        is_edge(before, "\"'`</\n") && is_edge(after, "\"'`./\n")
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_number_that_an_entry_has_is_no_suffix() {
        let restored = restore(&["problem-1.py", "Problem-2-1.py"], true, &["problem1\nproblem2.py"]);
        assert_eq!(restored, [Some("problem-1.py".into()), Some("Problem-2.py".into())]);
    }

    fn restored(uploaded: &[&str], text: &str) -> String {
        let names = restore(uploaded, true, &[text]);
        names.iter().map(|name| name.as_deref().unwrap_or("-")).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn what_canvas_and_browsers_add_goes() {
        let with_uuid = "c-0f8fad5b-d9cb-469f-a165-70867728950e.py";
        let uploaded = ["Main-1.java", "a-12.tar.gz", with_uuid, "u (2)-1.h", "Makefile-3", "lab-1-2.c"];
        assert_eq!(restored(&uploaded, ""), "Main.java a.tar.gz c.py u.h Makefile lab-1.c");
        assert_eq!(restored(&["hw-2026.c", "a-01.c", "-1.c"], ""), "hw-2026.c a-01.c -1.c");
        assert_eq!(restore(&["lab-1.c"], false, &[]), [Some("lab-1.c".into())]);
    }

    #[test]
    fn a_name_that_is_asked_for_stays() {
        assert_eq!(restored(&["lab-1.py", "util-1.h"], "lab-1\n#include \"util-1.h\""), "lab-1.py util-1.h");
        assert_eq!(restored(&["n-1.c"], "return f(n-1);"), "n.c");
    }

    #[test]
    fn of_two_versions_the_later_counts_and_two_parts_both_stay() {
        assert_eq!(restored(&["a.c", "a-1.c"], ""), "- a.c");
        assert_eq!(restored(&["A-1.java", "A-2.java"], ""), "- A.java");
        assert_eq!(restored(&["part-1.py", "part-2.py"], ""), "part-1.py part-2.py");
    }
}
