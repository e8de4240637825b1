//! Restores the names that a student's files had before they were uploaded.
//!
//! Canvas appends `-1` or a UUID to a name that the student has used before, and browsers append ` (1)`. That breaks
//! imports, includes and Java's class names. But a student may really call a file `lab-1.py`, so a name is first
//! matched as it is. It loses its suffix only if nothing asks for it and no other upload would get the same name.

use super::entry::is_number;
use super::submission::Assignment;

/// The shape of the UUID that Canvas appends. Each `x` stands for a hexadecimal digit.
const UUID_SHAPE: &str = "-xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx";

/// One file that a student uploaded.
pub(super) struct Upload<'a> {
    pub(super) name: &'a str,
    /// The text, if the file is source code and is small enough to be read whole.
    pub(super) source: Option<Vec<u8>>,
}

/// Returns the name to give each of one student's files, or `None` for an exact copy of an earlier one.
///
/// Different files that would get one name all keep the names they were uploaded with, and the cases decide among
/// them. They cannot do that if something asks for the file by its name, so that is an error.
pub(super) fn restore(
    uploads: &[Upload],
    is_from_canvas: bool,
    assignment: &Assignment,
) -> Result<Vec<Option<String>>, String> {
    let texts: Vec<_> = uploads
        .iter()
        .map(|upload| String::from_utf8_lossy(upload.source.as_deref().unwrap_or_default()))
        .collect();
    let is_asked_for = |stem: &str| {
        entry_keys(assignment).any(|entry| ends_with_name(&name_key(stem), &entry))
            || mentions(&assignment.teacher_text, stem)
            || texts.iter().any(|text| mentions(text, stem))
    };
    let originals: Vec<String> =
        uploads.iter().map(|upload| original_name(upload.name, is_from_canvas, is_asked_for)).collect();

    let mut names = Vec::new();
    for (index, (upload, original)) in uploads.iter().zip(&originals).enumerate() {
        let (versions, others): (Vec<usize>, Vec<usize>) =
            (0..uploads.len()).partition(|other| originals[*other] == *original);
        let is_copy = |other: &usize| upload.source.is_some() && uploads[*other].source == upload.source;
        let Some(rival) = versions.iter().find(|other| **other != index && !is_copy(other)) else {
            names.push((versions[0] == index).then(|| original.clone()));
            continue;
        };
        let (stem, extension) = split_extension(original);
        // A Java file must be named after its class, so it asks for its own name.
        let mut users =
            others.iter().chain((extension == ".java").then_some(&index)).map(|user| &texts[*user]);
        let is_needed_by_name =
            has_word(&assignment.teacher_text, stem) || users.any(|text| has_word(text, stem));
        if upload.source.is_some() && is_needed_by_name {
            let (first, second) = (upload.name, uploads[*rival].name);
            return Err(format!(
                "{first} and {second} differ, and either may be {original}; remove one from the download"
            ));
        }
        names.push(Some(upload.name.into()));
    }
    Ok(names)
}

/// Returns whether an `entry` names a file or folder with this stem.
pub(super) fn is_entry(stem: &str, assignment: &Assignment) -> bool {
    entry_keys(assignment).any(|entry| entry == name_key(stem))
}

/// The key of each file or folder name in the `entry` settings, with and without what may be an extension.
fn entry_keys(assignment: &Assignment) -> impl Iterator<Item = String> {
    let names = assignment.entries.iter().flat_map(|entry| entry.split('/'));
    names.flat_map(|name| [name, split_extension(name).0]).map(name_key).filter(|key| !key.is_empty())
}

/// Reduces a name to what counts when it is matched with an `entry`, which is neither letter case, nor separators,
/// nor leading zeros. Two numbers stay apart, so `Problem 02-1` becomes `problem2.1`.
fn name_key(name: &str) -> String {
    let mut key = String::new();
    let characters: Vec<char> = name.to_lowercase().chars().collect();
    for run in characters.chunk_by(|left, right| left.is_ascii_digit() == right.is_ascii_digit()) {
        if run[0].is_ascii_digit() {
            if key.ends_with(|last: char| last.is_ascii_digit()) {
                key.push('.');
            }
            let zeros = run[..run.len() - 1].iter().take_while(|digit| **digit == '0').count();
            key.extend(&run[zeros..]);
        } else {
            key.extend(run.iter().filter(|character| character.is_alphanumeric()));
        }
    }
    key
}

/// Returns whether the key of a file's name is that of `entry`, perhaps after more words, as in `smith_p-1`.
fn ends_with_name(key: &str, entry: &str) -> bool {
    let continues_a_number = |start: &str| {
        entry.starts_with(|first: char| first.is_ascii_digit())
            && start.ends_with(|last: char| last.is_ascii_digit() || last == '.')
    };
    key.strip_suffix(entry).is_some_and(|start| !continues_a_number(start))
}

/// Removes Canvas's suffix and then a browser's, stopping as soon as the stem is one that something asks for.
fn original_name(uploaded: &str, is_from_canvas: bool, is_asked_for: impl Fn(&str) -> bool) -> String {
    let (mut stem, extension) = split_extension(uploaded);
    if is_from_canvas {
        stem = strip_canvas_suffix(stem).filter(|_| !is_asked_for(stem)).unwrap_or(stem);
    }
    stem = strip_browser_suffix(stem).filter(|_| !is_asked_for(stem)).unwrap_or(stem);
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

/// Returns whether `text` has `word` other than as a part of a longer identifier.
fn has_word(text: &str, word: &str) -> bool {
    let is_in_identifier = |character: char| character.is_alphanumeric() || character == '_';
    text.match_indices(word).any(|(start, _)| {
        !text[..start].ends_with(is_in_identifier)
            && !text[start + word.len()..].starts_with(is_in_identifier)
    })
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

    /// Restores Canvas uploads, each given as `NAME` or `NAME=TEXT`. Without a text, each has a different one.
    fn restored(uploaded: &[&str], entries: &[&str]) -> String {
        let mut uploads = Vec::new();
        for (index, upload) in uploaded.iter().enumerate() {
            let number = index.to_string();
            let (name, text) = upload.split_once('=').unwrap_or((upload, &number));
            uploads.push(Upload { name, source: (!name.ends_with(".txt")).then(|| text.into()) });
        }
        let assignment = Assignment {
            is_code: &|_| true,
            is_private: &|_| false,
            entries: entries.iter().map(ToString::to_string).collect(),
            teacher_text: entries.join("\n"),
            takes_headers: false,
        };
        match restore(&uploads, true, &assignment) {
            Ok(names) => {
                names.iter().map(|name| name.as_deref().unwrap_or("-")).collect::<Vec<_>>().join(" ")
            }
            Err(cause) => cause,
        }
    }

    #[test]
    fn suffixes_from_canvas_and_browsers_are_removed() {
        let with_uuid = "c-0f8fad5b-d9cb-469f-a165-70867728950e.py";
        let uploaded = ["Main-1.java", "a-12.tar.gz", with_uuid, "u (2)-1.h", "Makefile-3", "lab-1-2.c"];
        assert_eq!(restored(&uploaded, &[]), "Main.java a.tar.gz c.py u.h Makefile lab-1.c");
        assert_eq!(restored(&["hw-2026.c", "a-01.c", "-1.c"], &[]), "hw-2026.c a-01.c -1.c");
        assert_eq!(original_name("lab-1.c", false, |_| false), "lab-1.c");
    }

    #[test]
    fn a_name_is_matched_with_the_entries_before_it_is_shortened() {
        for entry in ["problem1", "problem_1", "Problem 01", "src/PROBLEM-1.py", "1"] {
            for (uploaded, expected) in [
                ("problem-1.py", "problem-1.py"),
                ("problem-1-1.py", "problem-1.py"),
                ("smith_problem-1.py", "smith_problem-1.py"),
                ("problem-11.py", "problem.py"),
            ] {
                assert_eq!(restored(&[uploaded], &[entry]), expected, "{entry}");
            }
        }
        assert_eq!(restored(&["p1-1.py", "p1-2.py"], &["p11", "p1.2"]), "p1.py p1-2.py");
        assert_eq!(restored(&["p.py", "p-1.py"], &["p", "p1"]), "p.py p-1.py");
    }

    #[test]
    fn a_name_that_the_code_mentions_is_kept() {
        assert_eq!(restored(&["a.c=#include \"util-1.h\"", "util-1.h"], &[]), "a.c util-1.h");
        assert_eq!(restored(&["n-1.c=return f(n-1);"], &[]), "n.c");
    }

    #[test]
    fn only_an_exact_copy_is_dropped() {
        assert_eq!(restored(&["a.c", "a-1.c"], &[]), "a.c a-1.c");
        assert_eq!(restored(&["a-1.c=x", "a-2.c=x"], &["a"]), "a.c -");
        assert_eq!(restored(&["P-1.java=class P1", "P-2.java=class P2"], &[]), "P-1.java P-2.java");
        assert_eq!(restored(&["in-1.txt", "in-2.txt", "a.py=x in y"], &[]), "in-1.txt in-2.txt a.py");
    }

    #[test]
    fn two_versions_of_a_file_that_is_needed_by_name_are_refused() {
        for (uploaded, entries) in [
            (&["util.py", "util-1.py", "main.py=import util"][..], &[][..]),
            (&["sum.py", "sum-1.py"], &["sum"]),
            (&["A-1.java=class A {}", "A-2.java=class A { }"], &[]),
        ] {
            assert!(restored(uploaded, entries).contains("differ, and either may be"), "{uploaded:?}");
        }
    }
}
