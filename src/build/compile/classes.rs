//! Builds programs in Java, Kotlin and C#, whose files refer to each other by the names of classes.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Read;
use std::path::{Path, PathBuf};

use super::Product;
use super::language::Compiler;
use crate::build::BuildError;
use crate::build::build_dir::BuildDir;
use crate::build::start::{ByLanguage, Start};
use crate::files::{self, name_of, name_text};
use crate::resolve::languages::{Syntax, has_extension};
use crate::resolve::link::{Linker, Selection, Unit};
use crate::resolve::overlay;
use crate::resolve::plan::StartFile;
use crate::resolve::scan::code;
use crate::resolve::tree::{SourceTree, prefer};

/// A start file, with the units that it needs.
type PlannedProgram<'a> = (&'a StartFile, Selection);

impl Compiler<'_> {
    /// Makes the products of one start file, which the compiler knew as `compiled_as`. On the JVM there is one for
    /// each of its classes that has a `main`.
    pub(super) fn products(
        &self,
        dir: &BuildDir,
        file: &StartFile,
        compiled_as: &Path,
        start: Result<Start, BuildError>,
    ) -> Vec<Product> {
        let product = |start| Product::of(file, dir.steps.clone(), start);
        let start = match start {
            Ok(Start::Language(start)) if self.language.mentions("class") => start,
            other => return vec![product(other)],
        };
        let mut classes = main_classes(dir, self.tree, start.folder.as_ref(), compiled_as);
        let is_called =
            |class: &str, name: &str| class == name || class.rsplit(['.', '$']).next() == Some(name);
        let wanted = dir.recipe.entry.as_ref().or(file.declared.as_ref().map(|declared| &declared.name));
        prefer(&mut classes, |class| wanted.is_some_and(|name| is_called(class, name)));
        if self.tree.start.is_some() || !dir.has_cases || dir.recipe.is_jury_program {
            prefer(&mut classes, |class| {
                is_called(class, &name_text(compiled_as.file_stem().unwrap_or_default()))
            });
            prefer(&mut classes, |class| is_called(class, "Main"));
        }
        if classes.is_empty() {
            return vec![product(Err(BuildError::Rejected("no class has a `main` method".into())))];
        }
        let of_class = |class: &String| {
            let product = product(Ok(Start::Language(ByLanguage { class: class.clone(), ..start.clone() })));
            Product {
                name: if classes.len() > 1 {
                    format!("{} ({class})", product.name)
                } else {
                    product.name.clone()
                },
                ..product
            }
        };
        classes.iter().map(of_class).collect()
    }

    /// Builds programs in a language whose files refer to each other by the names of types.
    ///
    /// JVM programs that do not clash share one call of the compiler. If that fails, those that need none of the
    /// rejected files get another without them.
    pub(super) fn build_by_type_names(
        &self,
        dir: &mut BuildDir,
        starts: &[&StartFile],
        sources: &[&Path],
    ) -> Vec<Product> {
        let syntax = Syntax::of(&starts[0].path);
        let units: Vec<Unit> = sources.iter().map(|path| scan_types(self.tree, path)).collect();
        let linker = Linker::new(self.tree, &units, syntax != Syntax::CSharp);
        let mut pending: Vec<PlannedProgram> = Vec::new();
        for file in starts {
            let main = sources.iter().position(|path| *path == file.path).unwrap_or_default();
            pending.extend(linker.selections(main).into_iter().map(|selection| (*file, selection)));
        }
        let own = || sources.iter().copied().filter(|path| !self.tree.supporting.contains(*path));
        let mut products = Vec::new();
        let mut dropped: BTreeSet<&Path> = BTreeSet::new();
        while !pending.is_empty() {
            let (mut group, needed) = next_group(&mut pending, &linker, syntax);
            let mut chosen = if dir.wants_messages_only {
                own().collect()
            } else if self.may_use_unnamed_classes(&units, &needed) {
                let all = linker.with_optional_units(&needed).into_iter();
                linker.paths(&Vec::from_iter(
                    all.filter(|unit| needed.contains(unit) || !dropped.contains(sources[*unit])),
                ))
            } else {
                linker.paths(&needed)
            };
            chosen.sort_unstable();
            let names: BTreeMap<&Path, PathBuf> =
                chosen.iter().map(|path| (*path, self.named_for_public_type(dir, path))).collect();
            dir.first_failure = None;
            let start = self.build_program(dir, &group[0].0.path, names.values().cloned().collect());

            if let (Err(BuildError::Rejected(_)), Some(log), false) =
                (&start, &dir.first_failure, dir.wants_messages_only || dir.was_stopped)
            {
                let errors = || {
                    log.lines()
                        .filter(|line| line.contains("error"))
                        .map(|line| line.trim_start_matches("./"))
                };
                let is_rejected =
                    |path: &&Path| errors().any(|line| line.starts_with(&name_text(&names[path])));
                let has_rejected = |units: &[usize]| linker.paths(units).iter().any(is_rejected);
                if chosen.iter().any(is_rejected) {
                    dropped.extend(chosen.iter().copied().filter(is_rejected));
                    pending.extend(group.extract_if(.., |(_, selection)| !has_rejected(&selection.needed)));
                }
            }
            for (file, selection) in group {
                let start = match start.clone() {
                    _ if linker.replaces_students_work(&selection.needed) => {
                        Err(overlay::unused_submission())
                    }
                    Ok(Start::Language(start)) => {
                        Ok(Start::Language(ByLanguage { main: file.path.clone().into(), ..start }))
                    }
                    other => other,
                };
                let choices = linker.paths(&selection.choices);
                let of_file = self.products(dir, file, &names[&*file.path], start).into_iter();
                products.extend(
                    of_file.map(|product| product.with_choices(&choices).with_sources(&chosen, own())),
                );
            }
            dir.take_steps();
        }
        products
    }

    /// Returns whether a program may use a class that none of its `needed` units names. In Java that takes reflection.
    fn may_use_unnamed_classes(&self, units: &[Unit], needed: &[usize]) -> bool {
        let uses_reflection = |unit: &usize| {
            let text = self.tree.text(units[*unit].path);
            ["forName", "loadClass", "ServiceLoader"].iter().any(|name| text.contains(name))
        };
        let main = &units[needed[0]];
        Syntax::of(main.path) != Syntax::Java || !main.has_main || needed.iter().any(uses_reflection)
    }

    /// Returns the path at which to compile a source. Java wants a file to be named after its public class.
    fn named_for_public_type(&self, dir: &mut BuildDir, path: &Path) -> PathBuf {
        let (source, syntax) = (self.tree.text(path), Syntax::of(path));
        let code = code::blanked(syntax, &*source);
        let public =
            code::top_level_types(&code).into_iter().find(|found| found.is_public && syntax == Syntax::Java);
        // The blanked code has lost any letters beyond ASCII.
        let name = public.and_then(|found| {
            source.get(found.name.as_ptr().addr() - code.as_ptr().addr()..)?.get(..found.name.len())
        });
        let Some(name) = name.map(|name| format!("{name}.java")).filter(|name| !path.ends_with(name)) else {
            return path.into();
        };
        let beside = path.with_file_name(&name);
        let copy = if self.tree.has(&beside) || dir.head_of(&beside).is_some() {
            path.with_extension("d").join(name)
        } else {
            beside
        };
        dir.copies.push(copy.clone());
        // If the copy cannot be written, the compiler says what is wrong with the name.
        dir.write(&copy, source.as_bytes()).map_or(path.into(), |()| copy)
    }
}

/// Takes the first pending program, and any others that can be compiled together with it. It also returns their units.
fn next_group<'a>(
    pending: &mut Vec<PlannedProgram<'a>>,
    linker: &Linker,
    syntax: Syntax,
) -> (Vec<PlannedProgram<'a>>, Vec<usize>) {
    let mut needed: Vec<usize> = Vec::new();
    let joins = |(_, selection): &mut PlannedProgram| {
        // A C# program can have only one `Main`.
        let fits = needed.is_empty()
            || (syntax != Syntax::CSharp
                && !selection.needed.iter().any(|unit| linker.clashes(*unit, &needed)));
        let new: Vec<usize> =
            selection.needed.iter().copied().filter(|unit| fits && !needed.contains(unit)).collect();
        needed.extend(new);
        fits
    };
    (pending.extract_if(.., joins).collect(), needed)
}

/// Finds the types that a Java, Kotlin or C# source declares, and the names that it uses.
fn scan_types<'a>(tree: &SourceTree, path: &'a Path) -> Unit<'a> {
    let syntax = Syntax::of(path);
    let code = code::blanked(syntax, tree.bytes(path));
    let (package, types) = (code::package_of(&code), code::top_level_types(&code));
    let qualify = |package: &str, name: &str| [package, name].join(".").trim_start_matches('.').to_string();
    let defines =
        types.iter().filter(|found| !found.is_partial).map(|found| qualify(package, found.name)).collect();
    let (mut shares, mut uses) = (BTreeSet::new(), BTreeSet::new());
    if syntax == Syntax::Java {
        // A file may be too broken for its class to be found.
        shares.insert(qualify(package, &name_text(path.file_stem().unwrap_or_default())));
        let names: BTreeSet<&str> =
            code.split(|character| !code::is_in_name(character) && character != '.').collect();
        let packages: Vec<&str> =
            names.iter().filter_map(|name| name.strip_suffix('.')).chain([package]).collect();
        for name in &names {
            let prefixes = name.match_indices('.').map(|(end, _)| &name[..end]).chain([*name]);
            uses.extend(prefixes.skip(1).map(String::from));
            uses.extend(
                packages.iter().map(|package| qualify(package, name.split('.').next().unwrap_or(name))),
            );
        }
    } else {
        let functions = code::triples(&code)
            .filter(|[word, name, _]| *word == "fun" && *name != "main")
            .map(|[_, name, _]| name);
        shares.extend(types.iter().map(|found| found.name).chain(functions).map(String::from));
        uses.extend(code::tokens(&code).map(String::from));
    }
    Unit { path, defines, shares, uses, has_main: code::may_start(syntax, tree.bytes(path)) }
}

/// Lists the classes in `folder`, loose or in a jar, that were compiled from `source` and mention a method `main`.
///
/// A class file holds each name as a constant: a tag of 1, the length in two bytes, and the text.
fn main_classes(dir: &BuildDir, tree: &SourceTree, folder: &Path, source: &Path) -> Vec<String> {
    const LARGEST_CLASS: u64 = 16 << 20;
    let constant = |text: &str| [&[1][..], &(text.len() as u16).to_be_bytes(), text.as_bytes()].concat();
    let mut classes = Vec::new();
    let mut consider = |name: &str, class: &mut dyn Read| {
        let mut bytes = Vec::new();
        let Some(name) =
            name.strip_suffix(".class").filter(|_| class.take(LARGEST_CLASS).read_to_end(&mut bytes).is_ok())
        else {
            return;
        };
        let has = |text: &str| memchr::memmem::find(&bytes, &constant(text)).is_some();
        if has("main") && has(&name_of(source)) {
            classes.push((name.replace('/', "."), has("([Ljava/lang/String;)V")));
        }
    };
    for path in dir.new_files(tree) {
        let (Ok(within), Ok(mut file)) =
            (path.strip_prefix(folder), std::fs::File::open(dir.folder.join(&path)))
        else {
            continue;
        };
        if !has_extension(&path, &["jar"]) {
            consider(&files::name_text(within), &mut file);
        } else if let Ok(mut jar) = zip::ZipArchive::new(std::io::BufReader::new(file)) {
            for index in 0..jar.len() {
                let Ok(mut entry) = jar.by_index(index) else { continue };
                let name = name_text(entry.enclosed_name().unwrap_or_default());
                if !name.starts_with("kotlin/") {
                    consider(&name, &mut entry);
                }
            }
        }
    }
    // Files of one name may be in several packages.
    let code =
        code::blanked(Syntax::of(source), dir.read(source, files::SMALL_FILE.0 as usize).unwrap_or_default());
    prefer(&mut classes, |(name, _)| name.rsplit_once('.').unwrap_or_default().0 == code::package_of(&code));
    // From Java 21 on, `main` need not take arguments.
    prefer(&mut classes, |(_, takes_arguments)| *takes_arguments);
    // An anonymous class only calls it.
    prefer(&mut classes, |(name, _)| {
        !name.rsplit('$').next().is_some_and(|last| last.starts_with(char::is_numeric))
    });
    classes.into_iter().map(|(name, _)| name).collect()
}
