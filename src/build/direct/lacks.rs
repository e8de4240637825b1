//! Tells what this machine lacks from what the author got wrong. Only the second may cost a grade.

use std::path::{Path, PathBuf};

use crate::build::BuildError;
use crate::build::build_dir::BuildDir;
use crate::build::evidence::{EntryPoint, declared, layout, mentions, python};
use crate::build::languages::{Languages, Syntax, has_extension};
use crate::build::sources::Sources;
use crate::checkers::encoding;
use crate::files::{name_of, name_text};

/// Of languages that are not built in.
const FOREIGN_EXTENSIONS: [&str; 24] = [
    "adb", "clj", "cob", "cr", "dart", "erl", "ex", "exs", "f90", "fs", "groovy", "jl", "lisp", "lua", "ml",
    "nim", "php", "pl", "r", "rkt", "scala", "swift", "ts", "zig",
];

/// Whose fault it is that a compiler failed with `log`.
pub(crate) fn blame(log: String, sources: &Sources) -> BuildError {
    let misses_a_name =
        ["does not exist", "unresolved reference", "CS0246"].iter().any(|sign| log.contains(sign));
    if misses_a_name && let Some(path) = sources.paths().find(|path| asks_for_libraries(sources, path)) {
        let remedy = if has_extension(path, &["csproj"]) { "source" } else { ".jar" };
        return BuildError::Unsupported(format!(
            "{} asks for libraries, which are not fetched; put their {remedy} files in the folder. Without them, {log}",
            name_text(path)
        ));
    }
    let is_unmarked = |(path, bytes): &(&PathBuf, &Vec<u8>)| {
        Syntax::of(path) != Syntax::Unknown && encoding::has_nuls_like_utf16(bytes)
    };
    if let Some((path, _)) = sources.files.iter().find(is_unmarked) {
        return BuildError::Unsupported(format!("{} {}", name_text(path), encoding::UNMARKED_UTF16));
    }
    if let Some(paths) = clashing_namesakes(&log, sources) {
        return BuildError::two_versions(paths);
    }
    let has_python2_input = sources.paths().any(|path| sources.text(path).contains("raw_input("));
    if log.contains("Missing parentheses in call to 'print'") && has_python2_input {
        return BuildError::Unsupported(
            "it is written in Python 2; give it the ending .py2, or the first line `#!/usr/bin/env python2`"
                .into(),
        );
    }
    BuildError::Rejected(log)
}

/// For a program that failed with `log` since it uses what only Windows has.
pub(super) fn windows_only(log: &str) -> Option<BuildError> {
    const NAMES: [&str; 8] =
        ["windows.h", "conio.h", "tchar.h", "sdkddkver.h", "scanf_s", "printf_s", "strcpy_s", "strcat_s"];
    const SIGNS: [&str; 3] = ["no such file or directory", "undefined reference", "was not declared"];
    let log = log.to_lowercase();
    let mut lacks = log.lines().filter(|line| SIGNS.iter().any(|sign| line.contains(sign)));
    let name = lacks.find_map(|line| NAMES.into_iter().find(|name| line.contains(name)))?;
    Some(BuildError::Unsupported(format!("it uses {name}, which only compilers for Windows have")))
}

/// Two of the author's files of one name, if the build failed since both define the same thing.
fn clashing_namesakes<'a>(log: &str, sources: &'a Sources) -> Option<[&'a Path; 2]> {
    const SIGNS: [&str; 3] = ["multiple definition of", "duplicate class", "duplicate symbol"];
    let clashes: Vec<&str> =
        log.lines().filter(|line| SIGNS.iter().any(|sign| line.contains(sign))).collect();
    let is_in_a_clash =
        |path: &&Path| clashes.iter().any(|line| line.contains(&format!("{}:", name_of(path))));
    let mut paths: Vec<&Path> =
        sources.own_paths().filter(|path| !sources.overlaid.contains(*path)).filter(is_in_a_clash).collect();
    paths.sort_by_key(|path| path.file_name());
    paths.array_windows().copied().find(|[left, right]| left.file_name() == right.file_name())
}

/// Whether Maven, Gradle or NuGet would have fetched something for the program itself.
fn asks_for_libraries(sources: &Sources, path: &Path) -> bool {
    if path.ends_with("pom.xml") {
        sources.text(path).split("<dependency>").skip(1).any(|rest| !rest.contains("<scope>test"))
    } else if has_extension(path, &["csproj"]) {
        let text = sources.text(path);
        text.contains("<PackageReference") && !text.contains("Microsoft.NET.Test.Sdk")
    } else if has_extension(path, &["gradle", "kts"]) {
        sources.text(path).lines().any(|line| line.trim().starts_with("implementation"))
    } else {
        false
    }
}

/// Refuses a folder whose program is in an unknown language, and whose other files only serve it.
pub(super) fn check_language(
    sources: &Sources,
    entry: &EntryPoint,
    languages: &Languages,
) -> Result<(), BuildError> {
    let is_foreign = |path: &&Path| {
        has_extension(path, &FOREIGN_EXTENSIONS) && !languages.is_code(path) && !layout::is_aside(path)
    };
    let Some(foreign) = sources.paths().find(is_foreign) else { return Ok(()) };
    let stem = name_text(foreign.file_stem().unwrap_or_default());
    let may_be_the_program = entry.candidates.iter().any(|file| {
        // It may start the foreign file, or have been compiled from it.
        let is_related =
            sources.text(file.path).contains(&stem) || file.path.file_stem() == foreign.file_stem();
        is_related || (file.can_start && !file.is_aside)
    });
    if may_be_the_program {
        return Ok(());
    }
    Err(BuildError::unknown_language(&name_text(foreign)))
}

/// Refuses a script that imports a package which it declares, and which is not installed. The sources are laid out.
pub(super) fn check_packages(
    build_dir: &mut BuildDir,
    sources: &Sources,
    main: &Path,
    interpreter: &str,
) -> Result<(), BuildError> {
    let syntax = Syntax::of(main);
    let packages = declared::packages(sources);
    if packages.is_empty() || !matches!(syntax, Syntax::Python | Syntax::JavaScript) {
        return Ok(());
    }
    let imported = always_imported(sources, main);
    for (package, declared_in) in packages {
        let is_package =
            |name: &&String| name.replace('_', "-").eq_ignore_ascii_case(&package.replace('_', "-"));
        let Some(name) = imported.iter().find(is_package) else { continue };
        if !is_installed(build_dir, sources, syntax, interpreter, name)? {
            return Err(BuildError::Unsupported(format!(
                "{} asks for the package {package}, which is not fetched; install it, or put it in the folder",
                name_text(declared_in)
            )));
        }
    }
    Ok(())
}

/// What `main` imports whatever happens, also by way of the program's other files.
fn always_imported(sources: &Sources, main: &Path) -> Vec<String> {
    let syntax = Syntax::of(main);
    let mut imported = Vec::new();
    let mut seen = vec![main];
    // Python's tests may be several files, and `main` is only the first.
    let is_test =
        |path: &&Path| *path != main && Syntax::of(path) == syntax && layout::is_named_as_test(path);
    seen.extend(sources.overlaid.iter().map(PathBuf::as_path).filter(is_test));
    let mut next = 0;
    while let Some(path) = seen.get(next).copied() {
        for name in imported_packages(syntax, &sources.text(path)) {
            let is_meant =
                |path: &&Path| Syntax::of(path) == syntax && path.file_stem() == Path::new(&name).file_stem();
            let new: Vec<&Path> =
                sources.paths().filter(is_meant).filter(|path| !seen.contains(path)).collect();
            seen.extend(new);
            imported.push(name);
        }
        next += 1;
    }
    imported
}

fn imported_packages(syntax: Syntax, text: &str) -> Vec<String> {
    if syntax == Syntax::Python {
        return python::needed_packages(text);
    }
    let is_import = |line: &&str| {
        let is_unconditional =
            ["import ", "const ", "let ", "var ", "require("].iter().any(|start| line.starts_with(start));
        is_unconditional && (line.contains("require(") || line.contains("from "))
    };
    text.lines().filter(is_import).flat_map(mentions::quoted).map(String::from).collect()
}

fn is_installed(
    build_dir: &mut BuildDir,
    sources: &Sources,
    syntax: Syntax,
    interpreter: &str,
    name: &str,
) -> Result<bool, BuildError> {
    let is_own = |path: &Path| path.with_extension("").ancestors().any(|part| part.ends_with(name));
    if sources.paths().any(is_own) {
        return Ok(true);
    }
    let question = match syntax {
        Syntax::Python => {
            ["-c", "import importlib.util as u, sys; u.find_spec(sys.argv[1]) and print(1)", name]
        }
        _ => ["-p", "require.resolve(process.argv[1])", name],
    };
    let command = build_dir.tool(interpreter)?.command(&question);
    Ok(!build_dir.ask(command)?.is_empty())
}
