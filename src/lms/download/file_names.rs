//! Restores the names that a student's files had before they were uploaded.
//!
//! Canvas appends `-1` or a UUID to a name that the student has used before, and browsers append ` (1)`. That breaks
//! imports, includes and Java's class names. But a student may really call a file `lab-1.py`, so a suffix is removed
//! only if neither the student's code nor the assignment mentions the longer name.

use super::entry::is_number;

/// The shape of the UUID that Canvas appends. Each `x` stands for a hexadecimal digit.
const UUID_SHAPE: &str = "-xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx";

/// Returns the name to give each of one student's files, or `None` for a file that a later upload replaces.
///
/// `uploaded` lists the names from the earliest upload to the latest. `texts` are searched for mentions of them.
pub(super) fn restore(uploaded: &[&str], is_from_canvas: bool, texts: &[&str]) -> Vec<Option<String>> {
    let is_mentioned =
        |stem: &str| texts.iter().any(|text| mentions(text, stem) || has_line_like(text, stem));
    let restored: Vec<String> =
        uploaded.iter().map(|name| original_name(name, is_from_canvas, is_mentioned)).collect();
    let mut names = Vec::new();
    for (index, name) in restored.iter().enumerate() {
        let same_name: Vec<usize> = (0..restored.len()).filter(|other| restored[*other] == *name).collect();
        // `part-1.py` and `part-2.py` are different files. But `a-1.c` beside `a.c` is a new version, and so is any
        // `Main-1.java`, because a Java file's name cannot have such a suffix.
        let are_versions = name.ends_with(".java") || same_name.iter().any(|other| uploaded[*other] == name);
        if same_name.len() > 1 && !are_versions {
            names.push(Some(uploaded[index].to_string()));
        } else if same_name.last() == Some(&index) {
            names.push(Some(name.clone()));
        } else {
            names.push(None);
        }
    }
    names
}

/// Removes Canvas's suffix and then a browser's, stopping as soon as the stem is one that is mentioned somewhere.
fn original_name(uploaded: &str, is_from_canvas: bool, is_mentioned: impl Fn(&str) -> bool) -> String {
    let (mut stem, extension) = split_extension(uploaded);
    if is_from_canvas && !is_mentioned(stem) {
        stem = strip_canvas_suffix(stem).unwrap_or(stem);
    }
    if !is_mentioned(stem) {
        stem = strip_browser_suffix(stem).unwrap_or(stem);
    }
    format!("{stem}{extension}")
}

/// Splits a name before the dot of its extension. `.tar.gz` counts as one extension.
fn split_extension(name: &str) -> (&str, &str) {
    let before_tar_gz = name.strip_suffix(".tar.gz").map(str::len);
    name.split_at(before_tar_gz.or(name.rfind('.')).unwrap_or(name.len()))
}

fn strip_canvas_suffix(stem: &str) -> Option<&str> {
    if let Some((start, suffix)) = stem.split_at_checked(stem.len().saturating_sub(UUID_SHAPE.len()))
        && suffix.replace(|character: char| character.is_ascii_hexdigit(), "x") == UUID_SHAPE
        && !start.is_empty()
    {
        return Some(start);
    }
    let (start, counter) = stem.rsplit_once('-')?;
    (is_copy_counter(counter) && !start.is_empty()).then_some(start)
}

fn strip_browser_suffix(stem: &str) -> Option<&str> {
    let (start, counter) = stem.strip_suffix(')')?.rsplit_once('(')?;
    let start = start.trim_end();
    (is_copy_counter(counter) && !start.is_empty()).then_some(start)
}

/// Returns whether `text` is a number from 1 to 99. A longer number is more likely a year or a student's id.
fn is_copy_counter(text: &str) -> bool {
    is_number(text) && text.len() <= 2 && !text.starts_with('0')
}

/// Returns whether a line of `text`, such as an `entry` setting, equals `stem` apart from letter case, separators and
/// an extension. So the line `problem2` matches `problem-2`, but `problem21` does not match `problem-2-1`.
fn has_line_like(text: &str, stem: &str) -> bool {
    let normalise = |name: &str| name.to_lowercase().replace(['-', '_', ' '], "");
    let has_two_numbers = stem.rsplit_once('-').is_some_and(|(start, _)| start.ends_with(char::is_numeric));
    !has_two_numbers && text.lines().any(|line| normalise(split_extension(line).0) == normalise(stem))
}

/// Returns whether `text` has `stem` where a file's name would be: in quotes, in a path or on a line of its own. The
/// expression `n-1` is no mention of `n-1.c`.
pub(super) fn mentions(text: &str, stem: &str) -> bool {
    let is_boundary = |neighbour: Option<char>, allowed: &str| {
        neighbour.is_none_or(|character| allowed.contains(character))
    };
    text.match_indices(stem).any(|(start, _)| {
        let before = text[..start].chars().next_back();
        let after = text[start + stem.len()..].chars().next();
        is_boundary(before, "\"'`</\n") && is_boundary(after, "\"'`./\n")
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_number_that_is_part_of_an_entry_setting_is_kept() {
        let restored = restore(&["problem-1.py", "Problem-2-1.py"], true, &["problem1\nproblem2.py"]);
        assert_eq!(restored, [Some("problem-1.py".into()), Some("Problem-2.py".into())]);
    }

    fn restored(uploaded: &[&str], text: &str) -> String {
        let names = restore(uploaded, true, &[text]);
        names.iter().map(|name| name.as_deref().unwrap_or("-")).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn suffixes_from_canvas_and_browsers_are_removed() {
        let with_uuid = "c-0f8fad5b-d9cb-469f-a165-70867728950e.py";
        let uploaded = ["Main-1.java", "a-12.tar.gz", with_uuid, "u (2)-1.h", "Makefile-3", "lab-1-2.c"];
        assert_eq!(restored(&uploaded, ""), "Main.java a.tar.gz c.py u.h Makefile lab-1.c");
        assert_eq!(restored(&["hw-2026.c", "a-01.c", "-1.c"], ""), "hw-2026.c a-01.c -1.c");
        assert_eq!(restore(&["lab-1.c"], false, &[]), [Some("lab-1.c".into())]);
    }

    #[test]
    fn a_name_that_is_mentioned_is_kept() {
        assert_eq!(restored(&["lab-1.py", "util-1.h"], "lab-1\n#include \"util-1.h\""), "lab-1.py util-1.h");
        assert_eq!(restored(&["n-1.c"], "return f(n-1);"), "n.c");
    }

    #[test]
    fn a_later_version_replaces_an_earlier_one_but_numbered_parts_are_all_kept() {
        assert_eq!(restored(&["a.c", "a-1.c"], ""), "- a.c");
        assert_eq!(restored(&["A-1.java", "A-2.java"], ""), "- A.java");
        assert_eq!(restored(&["part-1.py", "part-2.py"], ""), "part-1.py part-2.py");
    }
}
