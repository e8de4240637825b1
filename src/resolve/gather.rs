//! Reads a program's files from disk into a [`SourceTree`], together with whatever its package adds.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use super::access_policy::AccessPolicy;
use super::languages::{Syntax, is_header};
use super::scan::{code, imports};
use super::tree::{OWN_PREFIX, SourceTree, parent};
use super::{BuildError, plan};
use crate::error::IoContext;
use crate::files::{self, folder_of, resolve_parent};
use crate::model::{KIT_MARKER, Language, REPORT_MARKER, Recipe};
use crate::store::content_hash;
use crate::units::Bytes;

/// A folder that holds one of these was made by Python, conda, Cargo, CMake or .NET.
const TOOL_MARKERS: [&str; 6] = [
    "pyvenv.cfg",
    "conda-meta",
    "CACHEDIR.TAG",
    "CMakeCache.txt",
    "cmake.check_cache",
    "project.assets.json",
];
/// Tools reserve these names for their own folders.
const TOOL_FOLDERS: [&str; 3] = ["site-packages", "CMakeFiles", "dist-newstyle"];
/// A data file that is larger than this is linked rather than copied.
const LARGEST_COPY: Bytes = Bytes::mib(4);

/// Reads the file or folder of `recipe`, and the sources outside it that it asks for.
pub(crate) fn read(recipe: &Recipe, policy: &AccessPolicy) -> Result<SourceTree, BuildError> {
    let mut tree = if recipe.path.is_dir() {
        let mut tree = SourceTree::at(policy.home.clone());
        add_folder(&mut tree, &policy.home, Path::new(""), policy)?;
        let c_files = tree.paths().filter(|path| Syntax::of(path) == Syntax::C);
        let c_files = c_files.map(|path| policy.home.join(path)).collect();
        add_imports(&mut tree, c_files, &policy.home, Syntax::C, recipe, policy)?;
        tree
    } else {
        let syntax = match (Syntax::of(&recipe.path), &recipe.language) {
            (Syntax::Unknown, Some(name)) => Syntax::of_language(name),
            (syntax, _) => syntax,
        };
        read_file(recipe, syntax, policy)?
    };
    if let Some((file, text)) = &recipe.replaced_source {
        let location = resolve_parent(file);
        let bytes = location.strip_prefix(&tree.root).ok().and_then(|path| tree.files.get_mut(path));
        let cause = || BuildError::Rejected(format!("{} is no part of the program", file.display()));
        *bytes.ok_or_else(cause)? = text.to_vec();
    }
    let home = parent(tree.own_paths().next().filter(|_| !recipe.path.is_dir()).unwrap_or("".as_ref()))
        .to_path_buf();
    for source in &recipe.extra_sources {
        let path = home.join(source.file_name().unwrap_or_default());
        if source.is_dir() {
            let setters = policy.unenforced_around(source);
            add_folder(&mut tree, &setters.home, &path, &setters)?;
        } else {
            tree.supporting.remove(&path);
            tree.add(path, source, policy.languages.is_code(source))?;
        }
    }
    if recipe.is_jury_program {
        tree.fill_in(&recipe.constants);
    }
    add_package_files(&mut tree, &home, recipe, policy)?;
    if let Some((location, text)) = &recipe.generated_header
        && resolve_parent(&recipe.path).starts_with(folder_of(&resolve_parent(location)))
    {
        let path = tree.register_supporting(&resolve_parent(location));
        tree.start =
            tree.start.and_then(|start| tree.overlaid.iter().find(|path| path.ends_with(&start)).cloned());
        tree.files.insert(path, text.as_bytes().into());
    }
    tree.normalize();
    Ok(tree)
}

/// Reads a program that is one file, with the local files that it includes or imports.
pub(crate) fn read_file(
    recipe: &Recipe,
    syntax: Syntax,
    policy: &AccessPolicy,
) -> Result<SourceTree, BuildError> {
    let main = resolve_parent(&recipe.path);
    let name = PathBuf::from(main.file_name().unwrap_or_default());
    let mut tree = SourceTree::at(folder_of(&main).into());
    tree.add(name.clone(), &main, true)?;
    if policy.takes_data_files {
        let text = tree.text(&name).into_owned();
        let named = code::quoted(&text).chain(code::words(&text).filter(|word| word.contains('.')));
        for path in named.map(|name| files::normalize_lexically(name.as_ref())) {
            let origin = tree.root.join(&path);
            let is_below = path.is_relative() && !path.starts_with("..") && path != name;
            if is_below && !policy.languages.is_code(&path) && origin.is_file() && !tree.has(&path) {
                tree.supporting.insert(path.clone());
                tree.add(path, &origin, false)?;
            }
        }
    }
    add_imports(&mut tree, vec![main.clone()], folder_of(&main), syntax, recipe, policy)?;

    // A compiler goes by the extension.
    let path = main.strip_prefix(&tree.root).unwrap_or(&name).to_path_buf();
    let language = recipe.language.as_deref().or(policy.languages.of_file(&path));
    let language = language.and_then(|name| policy.languages.named(name));
    if let Some(language) = language.filter(|language| !language.has_extension_of(&path))
        && let Some(extension) = language.extensions.first()
    {
        tree.rename(&path, path.with_extension(extension));
    }
    Ok(tree)
}

/// Reads a Python module or package in `root`, with whatever it imports from there.
pub(crate) fn read_python_module(
    module: &Path,
    root: &Path,
    policy: &AccessPolicy,
) -> Result<SourceTree, BuildError> {
    let name = PathBuf::from(module.file_name().unwrap_or_default());
    let mut tree = SourceTree::at(root.into());
    if module.is_dir() {
        add_folder(&mut tree, &policy.home, &name, policy)?;
    } else {
        tree.add(name, module, true)?;
    }
    let scripts =
        tree.paths().filter(|path| Syntax::of(path) == Syntax::Python).map(|path| root.join(path)).collect();
    add_imports(&mut tree, scripts, root, Syntax::Python, &Recipe::default(), policy)?;
    Ok(tree)
}

/// Adds the contents of `folder` below the path `destination`.
fn add_folder(
    tree: &mut SourceTree,
    folder: &Path,
    destination: &Path,
    policy: &AccessPolicy,
) -> Result<(), BuildError> {
    let mut entries = WalkDir::new(folder).min_depth(1).follow_links(true).sort_by_file_name().into_iter();
    let mut of_kits = files_of_kit(folder);
    while let Some(entry) = entries.next() {
        let entry = match entry {
            Ok(entry) => entry,
            // A dangling link or a loop is left for the compiler to miss.
            Err(error) if error.path().is_none_or(Path::is_symlink) => continue,
            Err(error) => return Ok(Err(error).cannot("read", folder)?),
        };
        let path = destination.join(entry.path().strip_prefix(folder).unwrap_or(entry.path()));
        let is_code = policy.languages.is_code(&path);
        if !entry.file_type().is_dir() {
            if is_clutter(&path, is_code) || !entry.file_type().is_file() || of_kits.contains(entry.path()) {
            } else if admits(policy, &entry) {
                tree.supporting.remove(&path);
                tree.supporting.extend(path.iter().any(|part| part == "node_modules").then(|| path.clone()));
                // A jury program runs from its build, where no link is kept.
                if is_code
                    || policy.takes_data_files
                    || entry.metadata().cannot("read", folder)?.len() <= LARGEST_COPY.0
                {
                    tree.add(path, entry.path(), is_code)?;
                } else {
                    tree.linked.insert(
                        path,
                        (files::resolve(entry.path()), content_hash(entry.path()).unwrap_or(0)),
                    );
                }
            } else if entry.path_is_symlink() && is_code {
                tree.withheld_link.get_or_insert(path);
            }
            continue;
        }
        let has = |name: &str| entry.path().join(name).exists();
        if !admits(policy, &entry) || has(REPORT_MARKER) {
            // A folder of cases may still be named in an `add_subdirectory`.
            if has("CMakeLists.txt") {
                tree.files.insert(path.join("CMakeLists.txt"), Vec::new());
            }
        } else if path.ends_with("node_modules") && !policy.takes_data_files {
            tree.linked.insert(path, (files::resolve(entry.path()), hash_of_folder(entry.path())));
        } else if (files::is_junk(entry.file_name()) && !path.ends_with(".cargo"))
            || TOOL_FOLDERS.iter().any(|name| path.ends_with(name))
            // CMake may have been run in the source folder itself.
            || (TOOL_MARKERS.into_iter().any(has) && !has("CMakeLists.txt"))
        {
            tree.left_out.push(path);
        } else {
            tree.add_folder(path, entry.path())?;
            of_kits.extend(files_of_kit(entry.path()));
            continue;
        }
        entries.skip_current_dir();
    }
    Ok(())
}

/// If `folder` is an unpacked kit, this lists the files that the kit came with, which are none of the student's work.
fn files_of_kit(folder: &Path) -> HashSet<PathBuf> {
    let marker = folder.join(KIT_MARKER);
    // Through a link, a file that the student may not read could shape the program.
    let list =
        if marker.is_symlink() { String::new() } else { files::read_text(&marker).unwrap_or_default() };
    list.lines().map(|name| folder.join(name)).collect()
}

fn hash_of_folder(folder: &Path) -> u64 {
    let mut hasher = xxhash_rust::xxh3::Xxh3::new();
    for entry in WalkDir::new(folder).sort_by_file_name().into_iter().flatten() {
        hasher.update(entry.file_name().as_encoded_bytes());
        if entry.file_type().is_file() {
            hasher.update(&content_hash(entry.path()).unwrap_or(0).to_le_bytes());
        }
    }
    hasher.digest()
}

/// Returns whether a file is an editor's, an archiver's or casejudge's own. Other hidden files may be data, like `.env`.
pub(super) fn is_clutter(path: &Path, is_code: bool) -> bool {
    let name = files::name_of(path);
    let is_hidden_clutter = |rest: &str| is_code || rest == "DS_Store" || rest.starts_with(['_', '#']);
    name.to_lowercase().trim_end_matches(".txt") == "casejudge.toml"
        || name.starts_with(OWN_PREFIX)
        || name.strip_prefix('.').is_some_and(is_hidden_clutter)
        || files::is_junk(name.trim_start_matches('.').as_ref())
}

/// Returns whether the program may have `entry`. A link to a folder above the program would take in its neighbours.
fn admits(policy: &AccessPolicy, entry: &DirEntry) -> bool {
    let resolved = files::resolve(entry.path());
    let is_setters_link = policy.trusts_links
        && entry.path_is_symlink()
        && entry.file_type().is_file()
        && policy.languages.is_code(&resolved);
    (is_setters_link || policy.admits(&resolved)) && !policy.home.starts_with(&resolved)
}

/// Adds what the files at the absolute paths `pending` ask for, and so on. `top` is where the program starts.
fn add_imports(
    tree: &mut SourceTree,
    mut pending: Vec<PathBuf>,
    top: &Path,
    syntax: Syntax,
    recipe: &Recipe,
    policy: &AccessPolicy,
) -> Result<(), BuildError> {
    let commands = recipe.tool_settings.languages.values().filter_map(|language| language.build.as_ref());
    let include_folders: Vec<PathBuf> =
        commands
            .flat_map(|command| command.words.array_windows())
            .filter_map(|[flag, next]| {
                if flag == "-I" || flag == "-iquote" { Some(&**next) } else { flag.strip_prefix("-I") }
            })
            .map(|folder| top.join(folder))
            .collect();
    while let Some(location) = pending.pop() {
        let mut folders = vec![folder_of(&location), top];
        folders.extend(include_folders.iter().filter(|folder| folder.starts_with(top)).map(PathBuf::as_path));
        let path = location.strip_prefix(&tree.root).unwrap_or(&location);
        // The compiler reads a file with an absolute path in place, if isolation lets it.
        for name in imports::of(syntax, path, &tree.text(path)).into_iter().filter(|name| name.is_relative())
        {
            let Some((location, origin)) = find_import(&name, &folders, recipe, policy) else {
                let folders = folders.iter().copied().chain(recipe.headers.iter().map(PathBuf::as_path));
                let sought = folders.map(|folder| files::normalize_lexically(&folder.join(&name)));
                tree.missing_headers.extend(sought.filter(|path| is_header(path)));
                continue;
            };
            let is_present =
                |path: &Path| tree.has(path) || path.ancestors().any(|path| tree.linked.contains_key(path));
            if !location.strip_prefix(&tree.root).is_ok_and(is_present) {
                let path = tree.register_supporting(&location);
                tree.add(path, &origin, true)?;
                pending.push(location);
            }
        }
    }
    Ok(())
}

/// Looks for `name` in `folders`, and then among the package's headers. It returns the absolute path at which the
/// source expects the file, and that of the file itself.
fn find_import(
    name: &Path,
    folders: &[&Path],
    recipe: &Recipe,
    policy: &AccessPolicy,
) -> Option<(PathBuf, PathBuf)> {
    for origin in folders.iter().map(|folder| folder.join(name)) {
        if origin.is_file() && policy.admits(&files::resolve(&origin)) {
            return Some((files::normalize_lexically(&origin), origin));
        }
    }
    recipe.headers.iter().find_map(|headers| {
        let origin = files::resolve(&headers.join(name));
        let is_offered = origin.starts_with(files::resolve(headers)) && is_header(&origin);
        (origin.is_file() && (is_offered || policy.admits(&origin)))
            .then(|| (files::normalize_lexically(&folders[0].join(name)), origin))
    })
}

/// Copies a package's included files and graders for the solution's language into the folder `home`.
fn add_package_files(
    tree: &mut SourceTree,
    home: &Path,
    recipe: &Recipe,
    policy: &AccessPolicy,
) -> Result<(), BuildError> {
    if !recipe.adds_files() {
        return Ok(());
    }
    let sources = tree.own_paths().filter_map(|path| Some((path, policy.languages.of_file(path)?)));
    let first = sources
        .min_by_key(|(path, name)| (*name != "cpp", !code::may_start(Syntax::of(path), tree.bytes(path))));
    let Some((solution, name)) = first.map(|(path, name)| (path.to_path_buf(), name)) else { return Ok(()) };
    let name = recipe.language.as_deref().unwrap_or(name);
    let Some(language) = policy.languages.named(name) else { return Ok(()) };

    let mut added = SourceTree::default();
    if let Some(folder) = recipe.overlays.get(name).or(recipe.overlays.get(Recipe::ANY_LANGUAGE)) {
        let setters = policy.unenforced_around(folder);
        add_folder(&mut added, &setters.home, Path::new(""), &setters)?;
        added.fill_in(&recipe.constants);
    }
    let is_driver = |path: &&Path| {
        language.has_extension_of(path)
            && code::may_start(Syntax::of(path), added.bytes(path))
            && (!language.is_interpreted() || plan::is_named_main(path))
    };
    tree.start = added.paths().find(is_driver).map(|path| home.join(path));

    let takes_headers = Syntax::of_language(name) == Syntax::C;
    let graders: Vec<&PathBuf> =
        recipe.graders.files.iter().filter(|file| language.has_extension_of(file)).collect();
    let headers = recipe.graders.files.iter().filter(|file| takes_headers && is_header(file));
    for file in headers.chain(graders.iter().copied()) {
        added.add(file.file_name().unwrap_or_default().into(), file, true)?;
    }
    if let Some(first) = graders.first() {
        tree.start = Some(home.join(first.file_name().unwrap_or_default()));
        name_for_grader(tree, &solution, &added, language, &recipe.graders.modules);
    }
    tree.folders.extend(added.folders.iter().map(|folder| home.join(folder)));
    tree.linked.extend(added.linked.into_iter().map(|(path, link)| (home.join(path), link)));
    for (path, bytes) in added.files {
        tree.put_over(home.join(path), bytes);
    }
    Ok(())
}

/// Gives `solution` the names under which a grader imports it, or moves it out of the way of a grader of its own name.
fn name_for_grader(
    tree: &mut SourceTree,
    solution: &Path,
    graders: &SourceTree,
    language: &Language,
    modules: &[String],
) {
    if language.mentions("main") {
        for module in modules {
            let name = Path::new(module).with_extension(solution.extension().unwrap_or_default());
            tree.files.insert(solution.with_file_name(name), tree.bytes(solution).into());
        }
    } else if graders.has(solution.file_name().unwrap_or_default()) {
        tree.rename(solution, solution.with_file_name(format!("own-{}", files::name_of(solution))));
    }
}
