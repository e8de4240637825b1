//! Chooses the file that a project starts from. It never guesses: a wrong guess is a zero that nobody earned.

use std::path::{Path, PathBuf};

use super::survey::{SourceFile, Survey, may_read_input};
use super::{declared, layout};
use crate::build::languages::Syntax;
use crate::build::sources::parent;
use crate::files::{name_text, normalize_lexically};

pub(crate) struct EntryPoint<'a> {
    /// One file if the evidence is clear. Otherwise all that it could be.
    pub(crate) candidates: Vec<&'a SourceFile<'a>>,
    /// Whether no candidate is there by the name that was asked for. It may still be a class or a target.
    pub(crate) is_missing: bool,
    /// Why these are the candidates, in words that follow "because". It is for `--verbose`.
    pub(crate) reason: &'static str,
}

impl<'a> EntryPoint<'a> {
    pub(crate) fn file(&self) -> Option<&'a SourceFile<'a>> {
        match self.candidates[..] {
            [only] if !self.is_missing => Some(only),
            _ => None,
        }
    }

    /// The candidates' one language. C beside C++ is C++.
    pub(crate) fn language(&self) -> Option<&'a str> {
        let mut names: Vec<&str> = self.candidates.iter().map(|file| file.language).collect();
        names.sort_unstable();
        names.dedup();
        match names[..] {
            [name] | ["c", name @ "cpp"] => Some(name),
            _ => None,
        }
    }

    pub(crate) fn candidate_names(&self) -> Vec<String> {
        self.candidates.iter().map(|file| name_text(file.path)).collect()
    }
}

impl Survey<'_> {
    /// `wanted` is the user's word on it.
    pub(crate) fn entry(&self, wanted: Option<&str>) -> EntryPoint<'_> {
        let asked_for = wanted.map(|name| self.called(name)).unwrap_or_default();
        if !asked_for.is_empty() {
            return EntryPoint {
                candidates: asked_for,
                is_missing: false,
                reason: "--entry or the settings name it",
            };
        }
        let starts = declared::starts(self.sources);
        let declared = starts
            .iter()
            .map(|start| self.called(&start.name))
            .find(|files| matches!(files[..], [only] if !only.only_greets));
        let (candidates, reason) = match declared {
            Some(files) => (files, "the project's manifest names it"),
            None => (self.by_evidence(), "no other file looks as much like the start of a program"),
        };
        EntryPoint { candidates, is_missing: wanted.is_some(), reason }
    }

    fn called(&self, name: &str) -> Vec<&SourceFile<'_>> {
        let mut files: Vec<&SourceFile> = self.files.iter().filter(|file| names(name, file.path)).collect();
        if files.is_empty() {
            // A folder, such as Go's `cmd/sum`.
            let folder = normalize_lexically(Path::new(name));
            files = self
                .files
                .iter()
                .filter(|file| file.can_start && parent(file.path).ends_with(&folder))
                .collect();
        }
        prefer(&mut files, |file| file.path == normalize_lexically(Path::new(name)));
        prefer(&mut files, |file| file.can_start);
        prefer(&mut files, |file| !file.is_aside);
        prefer(&mut files, is_called_main);
        files
    }

    fn by_evidence(&self) -> Vec<&SourceFile<'_>> {
        let mut files: Vec<&SourceFile> = self.files.iter().collect();
        // A shell script beside a program in another language is there to build, run or test it.
        prefer(&mut files, |file| {
            file.syntax != Syntax::Shell && (!file.is_aside || !self.has_own_shell_script())
                || is_main_script(file)
        });
        prefer(&mut files, |file| file.syntax != Syntax::Shell || !self.has_main_in_another_language());
        prefer(&mut files, |file| file.can_start && !(file.syntax == Syntax::C && file.is_imported));
        prefer(&mut files, |file| !file.is_aside);
        if !files.iter().any(|file| file.can_start && !file.is_aside)
            && let Some(file) = self.file_of_python_command()
        {
            return vec![file];
        }
        let depth = |file: &SourceFile| file.path.iter().count();
        if let Some(main) = files.iter().copied().filter(is_called_main).min_by_key(|file| depth(file)) {
            files.retain(|file| {
                (is_called_main(file) && depth(file) == depth(main)) || self.rivals(file, main)
            });
        }
        prefer(&mut files, |file| !file.is_imported);
        prefer(&mut files, |file| file.path.ends_with("__main__.py"));
        prefer(&mut files, |file| !file.path.ends_with("__init__.py"));
        files
    }

    /// A `main` in a side folder may be a starter or an exercise, with the program outside.
    fn rivals(&self, file: &SourceFile, main: &SourceFile) -> bool {
        let is_higher = file.path.iter().count() < main.path.iter().count();
        let is_in_its_usual_place = layout::is_in_sources(main.path) || main.path.ends_with("__main__.py");
        let is_outside = if layout::is_in_a_starter(main.path) {
            !layout::is_in_a_starter(file.path)
        } else {
            is_higher && !is_in_its_usual_place
        };
        let are_both_programs = file.can_start && !file.is_imported && !main.is_imported;
        is_outside && are_both_programs && file.syntax == main.syntax && may_read_input(file, self.sources)
    }

    fn file_of_python_command(&self) -> Option<&SourceFile<'_>> {
        let module = declared::python_command(self.sources)?.module.replace('.', "/");
        let holds_module = |file: &&SourceFile| {
            file.path.ends_with(format!("{module}.py"))
                || file.path.ends_with(format!("{module}/__init__.py"))
        };
        self.files.iter().filter(|file| !file.is_aside).find(holds_module)
    }

    fn has_own_shell_script(&self) -> bool {
        let is_for_building = |file: &SourceFile| {
            let stem = file.path.file_stem().unwrap_or_default();
            ["run", "build", "compile", "make", "start"].iter().any(|name| stem == *name)
        };
        self.files.iter().any(|file| file.syntax == Syntax::Shell && !file.is_aside && !is_for_building(file))
    }

    fn has_main_in_another_language(&self) -> bool {
        self.files.iter().any(|file| file.syntax != Syntax::Shell && is_called_main(&file))
    }
}

/// Narrows `files` to those that fit, unless none does.
pub(crate) fn prefer<'a>(files: &mut Vec<&'a SourceFile<'a>>, fits: impl Fn(&&'a SourceFile<'a>) -> bool) {
    if files.iter().any(&fits) {
        files.retain(fits);
    }
}

fn is_called_main(file: &&SourceFile) -> bool {
    let stem = file.path.file_stem().unwrap_or_default();
    stem.eq_ignore_ascii_case("main")
        || stem == "__main__"
        || (stem == "index" && file.syntax == Syntax::JavaScript)
}

fn is_main_script(file: &&SourceFile) -> bool {
    file.syntax == Syntax::Shell && is_called_main(file)
}

/// Whether `name` means `path`: as the end of it, with or without the extension, or as a dotted class or module.
pub(crate) fn names(name: &str, path: &Path) -> bool {
    let as_path = normalize_lexically(Path::new(name));
    let as_class = PathBuf::from(name.trim_end_matches("Kt").replace('.', "/"));
    let stem = path.with_extension("");
    let is_empty = as_path.as_os_str().is_empty() || as_class.as_os_str().is_empty();
    !is_empty && (path.ends_with(&as_path) || stem.ends_with(&as_path) || stem.ends_with(as_class))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::build::languages::Languages;
    use crate::build::sources::Sources;

    const MAIN: &str = "int main() {}";

    fn candidates(files: &[(&str, &str)], wanted: Option<&str>) -> String {
        let sources = Sources::of(files);
        let languages = Languages::with(&Default::default());
        Survey::of(&sources, &languages).entry(wanted).candidate_names().join(" ")
    }

    #[test]
    fn evidence_singles_out_the_entry() {
        let projects: [(&[(&str, &str)], &str); 19] = [
            (&[("main.py", "print('Hello, World!')"), ("scratch.py", "print(1)")], "main.py"),
            (
                &[("app/__init__.py", "import util\nutil.go()"), ("app/util.py", "def go(): pass")],
                "app/__init__.py",
            ),
            (&[("submit.py", "import util\nutil.go()"), ("util.py", "if __name__:\n  demo()")], "submit.py"),
            (&[("main.py", "print('Hello, World!')"), ("sum.py", "print(input())")], "sum.py"),
            (&[("main.py", "import sum\nprint('hello world')"), ("sum.py", "print(input())")], "main.py"),
            (&[("sum.py", "import unittest\nprint(input())"), ("gen.py", "print(1)")], "sum.py"),
            (&[("sum.go", "func main() {}"), ("mk.go", "//go:build ignore\nfunc main() {}")], "sum.go"),
            (&[("sum.c", MAIN), ("add.c", "int add();"), ("tests/t.c", MAIN)], "sum.c"),
            (&[("sum.c", MAIN), ("run.sh", "./sum"), ("scripts/plot.py", "show()")], "sum.c"),
            (&[("tests/only.c", MAIN), ("run.sh", "./only")], "tests/only.c"),
            (&[("sum.sh", "echo"), ("tests/check.py", "check()")], "sum.sh"),
            (&[("main.sh", "python3 add.py"), ("add.py", "print(1)")], "main.sh"),
            (&[("app.py", "import calc\ncalc.go()"), ("calc.py", "if __name__:\n  demo()")], "app.py"),
            (&[("sum.py", "print(1)"), ("try_it.py", "import unittest, sum\nrun()")], "sum.py"),
            (&[("sum.py", "print(1)"), ("unused.py", "def f(): pass")], "sum.py"),
            (&[("main.py", "def main(): pass"), ("go.py", "from main import main\nmain()")], "go.py"),
            (&[("main.py", "print(1)"), ("other.py", "print(2)"), ("a/main.py", "print(3)")], "main.py"),
            (
                &[("a.js", "x()"), ("b.js", "y()"), ("package.json", r#"{"scripts":{"start":"node b.js"}}"#)],
                "b.js",
            ),
            (
                &[("a/A.java", "void main("), ("a/B.java", "void main("), ("pom.xml", "<mainClass>a.B<")],
                "a/B.java",
            ),
        ];
        for (files, entry) in projects {
            assert_eq!(candidates(files, None), entry, "{files:?}");
        }
    }

    #[test]
    fn a_main_in_a_side_folder_settles_nothing() {
        const READS: &str = "print(input())";
        for (main, other, found) in [
            ("practice/main.py", "sum.py", "practice/main.py sum.py"),
            ("starter/main.py", "work/sum.py", "starter/main.py work/sum.py"),
            ("starter/main.py", "work/src/main.py", "starter/main.py work/src/main.py"),
            ("starter/main.py", "starter/try.py", "starter/main.py"),
            ("src/main.py", "scratch.py", "src/main.py"),
            ("sum/__main__.py", "scratch.py", "sum/__main__.py"),
            ("sum/main.py", "misc/scratch.py", "sum/main.py"),
        ] {
            assert_eq!(candidates(&[(main, READS), (other, READS)], None), found);
        }
        assert_eq!(candidates(&[("sum/main.py", READS), ("scratch.py", "print(1)")], None), "sum/main.py");
    }

    #[test]
    fn an_empty_main_is_not_the_program_and_one_that_calls_something_is() {
        let sum = ("sum.c", "int main() { scanf(); }");
        assert_eq!(candidates(&[("main.c", "int main() { return (EXIT_SUCCESS); }"), sum], None), "sum.c");
        assert_eq!(candidates(&[("main.c", "int main() { return work(); }"), sum], None), "main.c");
    }

    #[test]
    fn a_greeting_is_not_the_program_though_the_build_tool_names_it() {
        let files = [
            ("a/App.java", r#"void main() { println("Hello World!"); }"#),
            ("a/Sum.java", "void main() { new Scanner(); }"),
            ("pom.xml", "<mainClass>a.App<"),
        ];
        assert_eq!(candidates(&files, None), "a/Sum.java");
    }

    #[test]
    fn without_evidence_all_candidates_stay_until_one_is_named() {
        let files = [("one.py", "print(1)"), ("src/two.c", MAIN), ("lib.c", "")];
        assert_eq!(candidates(&files, None), "one.py src/two.c");
        for name in ["two", "two.c", "./src/two.c", "src", "src.two"] {
            assert_eq!(candidates(&files, Some(name)), "src/two.c", "{name}");
        }
    }
}
