//! Works out what a C or C++ compiler read, where the system cannot note that.
//!
//! The compiler lists the headers that it opened, and tells where it looks for headers and libraries. That shows
//! which files it read or would have read. No other tool says as much, so no other tool's build is kept there.

use std::collections::{BTreeSet, HashMap};
use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use super::tools::Tool;
use crate::exec::Command;
use crate::files::{self, Content};
use crate::parallel::lock;

/// Written by gcc in its working folder, as a rule for `make`.
const GCC_LIST: &str = ".casejudge-headers.d";
/// Written by clang, a path to a line.
const CLANG_LIST: &str = ".casejudge-headers.list";
/// The libraries that a compiler links without being told to.
const DEFAULT_LIBRARIES: [&str; 6] = ["c", "m", "gcc", "gcc_eh", "stdc++", "c++"];
const LIBRARY_EXTENSIONS: [&str; 4] = ["a", "so", "dylib", "tbd"];
/// Linkers search these, whether or not the compiler names them.
const LINKERS_FOLDERS: [&str; 2] = ["/usr/local/lib", "/usr/lib"];

/// Variables reach the compiler through any command, script or Makefile, where flags would not.
pub(super) fn ask_for_lists(command: &mut Command) {
    command.set("SUNPRO_DEPENDENCIES", GCC_LIST);
    command.set("CC_PRINT_HEADERS", "1");
    command.set("CC_PRINT_HEADERS_FILE", CLANG_LIST);
}

/// The files that `path` lists, if it is a list that a compiler wrote.
pub(super) fn listed_in(path: &Path) -> Vec<PathBuf> {
    let read =
        || Content::open(path).ok().and_then(|content| content.head(16 << 20).ok()).unwrap_or_default();
    if path.ends_with(CLANG_LIST) {
        read().split(|byte| *byte == b'\n').map(|line| OsString::from_vec(line.into()).into()).collect()
    } else if path.extension().is_some_and(|extension| extension == "d") {
        prerequisites(&read())
    } else {
        Vec::new()
    }
}

/// The files to the right of the colons in rules for `make`, as compilers write them.
pub(super) fn prerequisites(rules: &[u8]) -> Vec<PathBuf> {
    let mut paths = Vec::new();
    let mut word = Vec::new();
    let mut is_past_colon = false;
    let mut bytes = rules.iter().copied().chain([b'\n']).peekable();
    while let Some(byte) = bytes.next() {
        match (byte, bytes.peek()) {
            (b'\\', Some(b' ' | b'#' | b'\t')) | (b'$', Some(b'$')) => word.extend(bytes.next()),
            (b'\\', Some(b'\n')) => _ = bytes.next(),
            (b':', Some(b' ' | b'\n')) if !is_past_colon => {
                word.clear();
                is_past_colon = true;
            }
            (b' ' | b'\t' | b'\n', _) => {
                let word = std::mem::take(&mut word);
                if is_past_colon && !word.is_empty() {
                    paths.push(OsString::from_vec(word).into());
                }
                is_past_colon &= byte != b'\n';
            }
            _ => word.push(byte),
        }
    }
    paths
}

/// The folders in which a compiler looks by itself. Some may not exist.
#[derive(Clone)]
struct SearchPath {
    headers: Vec<PathBuf>,
    libraries: Vec<PathBuf>,
}

/// Asks each compiler for its search path once in a run.
#[derive(Default)]
pub(super) struct SearchPaths(Mutex<HashMap<PathBuf, Option<SearchPath>>>);

impl SearchPaths {
    /// Every path at which a call of `compiler` read a file, or would have read one if it had been there.
    ///
    /// `headers` are those that it listed. It gives `None` if the compiler does not tell where it looks.
    pub(super) fn paths_behind(
        &self,
        compiler: &Tool,
        arguments: &[String],
        headers: &BTreeSet<PathBuf>,
    ) -> Option<BTreeSet<PathBuf>> {
        let mut search =
            lock(&self.0).entry(compiler.path.clone()).or_insert_with(|| ask(compiler)).clone()?;
        let mut paths = headers.clone();
        for path in arguments.iter().flat_map(|argument| absolute_paths_in(argument)) {
            if path.is_dir() {
                search.headers.push(path.clone());
                search.libraries.push(path);
            } else {
                paths.insert(path);
            }
        }

        let in_folders =
            |header| search.headers.iter().filter_map(move |folder| Path::strip_prefix(header, folder).ok());
        for name in headers.iter().flat_map(|header| in_folders(header)) {
            paths.extend(search.headers.iter().map(|folder| folder.join(name)));
        }

        let mut names = Vec::new();
        for (before, argument) in arguments.iter().zip(arguments.iter().skip(1).map(Some).chain([None])) {
            names.extend(if before == "-l" {
                argument.map(String::as_str)
            } else {
                before.strip_prefix("-l")
            });
        }
        for name in names.into_iter().chain(DEFAULT_LIBRARIES) {
            let file_names = match name.strip_prefix(':') {
                Some(file_name) => vec![file_name.into()],
                None => LIBRARY_EXTENSIONS.map(|extension| format!("lib{name}.{extension}")).to_vec(),
            };
            for folder in &search.libraries {
                paths.extend(file_names.iter().map(|file_name| folder.join(file_name)));
            }
        }
        Some(paths)
    }
}

fn ask(compiler: &Tool) -> Option<SearchPath> {
    let language = if compiler.kind().ends_with("++") { "c++" } else { "c" };
    let headers = folders_in(&compiler.ask(&["-x", language, "-fsyntax-only", "-v", "/dev/null"]).ok()?);
    let printed = compiler.ask(&["-print-search-dirs"]).ok()?;
    let listed = printed.lines().find_map(|line| line.strip_prefix("libraries: ="))?;
    let mut libraries: Vec<PathBuf> = std::env::split_paths(listed).collect();
    libraries.extend(std::env::var_os("LIBRARY_PATH").iter().flat_map(std::env::split_paths));
    libraries.extend(LINKERS_FOLDERS.map(PathBuf::from));
    Some(SearchPath { headers, libraries })
}

/// The absolute paths in one word of a command, as in `-I/opt/include` or `-Wl,-rpath,/opt/lib`.
pub(super) fn absolute_paths_in(word: &str) -> impl Iterator<Item = PathBuf> {
    let parts = word.trim_start_matches("-I").trim_start_matches("-L").split([' ', ':', '=', ',']);
    parts
        .filter(|part| part.len() > 1 && part.starts_with('/') && !part.starts_with("/dev/"))
        .map(PathBuf::from)
}

/// The folders in what `g++ -v` prints. Those that do not exist yet are in quotes.
pub(super) fn folders_in(printed: &str) -> Vec<PathBuf> {
    let mut folders = Vec::new();
    for line in printed.lines() {
        let folder = match line.strip_prefix(' ') {
            Some(listed) => listed,
            None => line.split('"').nth(1).unwrap_or_default(),
        };
        let is_command = folder.contains(" -");
        if folder.starts_with('/') && !is_command {
            folders.push(files::normalize_lexically(folder.as_ref()));
        }
    }
    folders
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn folders_are_read_whether_they_exist_or_not() {
        let printed = " /lib/cc1plus -quiet\nignoring nonexistent directory \"/lib/../new\"\n\
            #include \"...\" search starts here:\n /my include\nEnd of search list.\n";
        assert_eq!(folders_in(printed), ["/new", "/my include"].map(PathBuf::from));
    }

    #[test]
    fn rules_are_read_with_their_escapes() {
        let rules = b"a\\ b.o: a.c /my\\ lib/x$$\\#.h \\\n /usr/c:d.h\n\nx.h:\nb.o: b.c";
        assert_eq!(prerequisites(rules), ["a.c", "/my lib/x$#.h", "/usr/c:d.h", "b.c"].map(PathBuf::from));
    }
}
