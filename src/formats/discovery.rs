//! Searches the given paths, and hands each folder to the reader for its format.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::archive::{self, Contents, Unpacked};
use super::config::{self, Config, Generated};
use super::context::Context;
use super::package::{PackageFormat, PackageSource, ReadPackage};
use super::plain::{self, PlainReader};
use super::roots::{self, Root};
use super::walk::{self, Anchor, Depth, Folder, Place};
use super::{PACKAGE_FORMATS, contest, icpc, natural_key, settings_files};
use crate::error::{Error, IoContext, Result};
use crate::files;
use crate::model::{Case, CaseSpec, Diagnostic, ExpectedVerdict, SettingsLayer, Suite, lies_within};

/// A contest's archive may hold those of its packages. Much deeper nesting is an archive that holds itself.
const MOST_NESTED_ARCHIVES: usize = 2;
/// The folders of a package that only its contestants need.
const FOR_CONTESTANTS: [&str; 4] = ["attachments", "att", "statement", "problem_statement"];
const NOT_SEARCHED: &str = "this archive was not searched; to judge what it holds, give it as a PATH";

/// `skipped` are folders that hold no cases, such as solutions. A report folder is not one of them:
/// the search leaves out its report's files by itself, and finds any cases beside them.
pub(crate) fn discover(paths: &[PathBuf], overrides: &SettingsLayer, skipped: &[PathBuf]) -> Result<Suite> {
    let mut suite = Suite::default();
    let mut roots = Vec::new();
    for path in paths {
        roots.push(Root::open(path, &mut suite.unpacked)?);
    }
    let anchor = files::common_folder(roots.iter().map(Root::nominal));
    // Where a solution that is a link leads is up to its author, who must not choose which cases are left out.
    let skipped: Vec<_> = skipped.iter().map(|path| files::location(path)).collect();
    let mut search = Search {
        suite,
        plain: PlainReader::new(overrides),
        packages: BTreeMap::new(),
        declared: Vec::new(),
        scored: BTreeMap::new(),
        listings: Vec::new(),
        package_names: Vec::new(),
        unreadable_archives: Vec::new(),
        cases_met: 0,
        anchor: &anchor,
        skipped: &skipped,
        overrides,
    };
    let mut empty_paths = Vec::new();
    for (root, path) in roots.iter().zip(paths) {
        let met_before = search.cases_met;
        let outer = search.context_above(root)?;
        search.search(root, &outer, 0)?;
        // A shell's `*` also names the files that merely lie beside the cases.
        if search.cases_met == met_before && (path.is_dir() || root.archive.is_some()) {
            empty_paths
                .push(Diagnostic::new(path, "not judged: this was given as a PATH, and holds no cases"));
        }
    }
    let layout = search.plain.last_layout();
    let mut suite = search.finish();
    for root in &roots {
        if let (Some(path), Some(only)) = (&root.absent, &root.only)
            && suite.errors.is_empty()
            && !suite.cases.iter().any(|case| is_declared_within(case, only))
        {
            return Err(roots::no_such_path(path));
        }
    }
    if suite.cases.iter().any(|case| case.selected) {
        suite.errors.extend(empty_paths);
        return Ok(suite);
    }
    Err(why_no_cases(&suite, paths, layout))
}

fn is_declared_within(case: &Case, resolved: &Path) -> bool {
    case.declared.is_some() && files::location(&case.input).starts_with(resolved)
}

/// `layout` is what a `[layout]` took for inputs.
fn why_no_cases(suite: &Suite, paths: &[PathBuf], layout: Option<String>) -> Error {
    if !suite.errors.is_empty() {
        let errors: Vec<&str> = suite.errors.iter().map(|error| error.text.as_str()).collect();
        return Error::setup(errors.join("\n"));
    }
    let searched: Vec<String> = paths.iter().map(|path| path.display().to_string()).collect();
    if let Some(inputs) = layout {
        let searched = searched.join(", ");
        return Error::setup(format!("no cases under {searched}. Looked for {inputs}, as `[layout]` says"));
    }
    for format in PACKAGE_FORMATS {
        let marker_in =
            |path| format.markers.iter().find_map(|marker| settings_files::find(path, marker).ok()?);
        if let Some(marker) = paths.iter().map(PathBuf::as_path).find_map(marker_in)
            && !(format.recognises)(files::folder_of(&marker))
        {
            return Error::content(&marker, None, format!("no cases: a package also needs {}", format.needs));
        }
    }
    let mut sought = plain::LAYOUTS.to_vec();
    sought.extend(PACKAGE_FORMATS.iter().map(|format| format.markers[0]));
    let last = sought.pop().unwrap_or_default();
    Error::setup(format!(
        "no cases under {}. Looked for {} and {last}. `casejudge init` writes some to start from",
        searched.join(", "),
        sought.join(", "),
    ))
}

struct Search<'a> {
    suite: Suite,
    plain: PlainReader<'a>,
    /// By the natural key of their scopes.
    packages: BTreeMap<Box<[u8]>, ReadPackage>,
    /// The `[[generate]]` entries that the search of one path has met, each with its file's resolved folder.
    declared: Vec<(PathBuf, Arc<Generated>)>,
    /// The folders that are given points, by name.
    scored: BTreeMap<String, PathBuf>,
    /// The files that list a contest's problems, each with the name of its folder.
    listings: Vec<(String, PathBuf)>,
    /// The scope of each package that was met, readable or not, with a name that a listing may know it by.
    package_names: Vec<(String, String)>,
    /// The archives that may hold packages, and cannot be opened to tell.
    unreadable_archives: Vec<Diagnostic>,
    /// How many cases the paths have taken in so far. One that several paths take in counts for each.
    cases_met: usize,
    /// The folder that ids start from.
    anchor: &'a Path,
    skipped: &'a [PathBuf],
    overrides: &'a SettingsLayer,
}

/// An archive that the search has met in a folder.
struct FoundArchive {
    /// As the user would write it.
    path: PathBuf,
    resolved: PathBuf,
    /// That of its folder.
    context: Arc<Context>,
}

/// What the search does with the subfolders of a folder.
enum Descent {
    Search(Arc<Context>),
    /// They belong to the package with this scope, whose reader has seen to them.
    Package(Arc<str>),
    Skip,
}

impl<'a> Search<'a> {
    /// `nesting` counts the archives that the search has entered on its way to `root`.
    fn search(&mut self, root: &Root, outer: &Arc<Context>, nesting: usize) -> Result<()> {
        self.suite.case_folders.push(root.resolved.clone());
        self.suite.case_folders.extend(root.archive.iter().map(|archive| files::resolve(&archive.location)));
        self.suite.case_folders.extend(plain::answer_folder(&root.folder, &root.resolved));
        let is_package = || PACKAGE_FORMATS.iter().any(|format| format.is_format_of(&root.folder));
        let depth = if root.only.is_some() && !is_package() { Depth::RootOnly } else { Depth::WholeTree };
        let folders = walk::list(&root.folder, self.skipped, depth);
        let mut descents: Vec<Descent> = Vec::with_capacity(folders.len());
        let mut archives = Vec::new();
        for folder in folders {
            let descent = match folder.parent.map(|parent| &descents[parent]) {
                None => self.read_folder(root, folder, outer, &mut archives)?,
                Some(Descent::Search(above)) if !self.plain.is_part_of_a_case(&folder.path) => {
                    let above = if folder.is_link { &above.through_link(&folder.path)? } else { above };
                    self.read_folder(root, folder, above, &mut archives)?
                }
                Some(Descent::Package(scope)) => {
                    self.check_folder_of_package(root, &folder, scope)?;
                    Descent::Package(Arc::clone(scope))
                }
                Some(_) => Descent::Skip,
            };
            descents.push(descent);
        }
        for (folder, generated) in std::mem::take(&mut self.declared) {
            self.add_declared(root, &folder, &generated)?;
        }
        for archive in archives {
            self.search_archive(root, archive, nesting)?;
        }
        Ok(())
    }

    fn anchor_for<'r>(&self, root: &'r Root) -> Anchor<'r>
    where
        'a: 'r,
    {
        Anchor { folder: self.anchor, archive: root.archive.as_ref() }
    }

    /// Finds what a package's reader would pass over in one of its folders: dangling links, a `casejudge.toml` below
    /// the top, and expectations that only a plain set can have.
    fn check_folder_of_package(&mut self, root: &Root, folder: &Folder, scope: &str) -> Result<()> {
        let Some(ReadPackage { package, cases, .. }) = self.packages.get(&natural_key(scope)) else {
            return Ok(());
        };
        let holds_cases = || cases.iter().any(|case| case.input.starts_with(&folder.path));
        let holds_solutions = || {
            package.solutions.iter().any(|own| files::folder_of(&own.recipe.path).starts_with(&folder.path))
        };
        if let Some(path) = folder.settings_file(config::FILE_NAME)
            && folder.path != package.path
            && (holds_cases() || holds_solutions())
        {
            let cause = "a package takes this file only in its top folder; move it there";
            return Err(Error::content(&path, None, cause));
        }
        let is_needed = |path: &Path| {
            let within = path.strip_prefix(&package.path).unwrap_or(path);
            let is_data = PACKAGE_FORMATS.iter().any(|format| within.starts_with(format.data_folder));
            let is_left_out = |only: &PathBuf| is_data && !root.resolved.join(within).starts_with(only);
            !root.only.as_ref().is_some_and(is_left_out)
                && !package.left_aside.iter().chain(&FOR_CONTESTANTS).any(|name| within.starts_with(name))
                // A case is made if it is declared, and otherwise fails by itself.
                && !cases.iter().any(|case| *case.input == *path)
        };
        self.suite.errors.extend(folder.missing_parts.iter().filter(|link| is_needed(&link.path)).cloned());
        for name in folder.files.iter().chain(&folder.case_folders) {
            if plain::may_be_expectation(name)
                && let path = folder.path.join(&**name)
                && cases.iter().any(|case| case.input.with_extension("") == path.with_extension(""))
                && is_needed(&path)
            {
                let cause = "not checked: only the cases of a plain set can expect an exit code or files";
                self.suite.errors.push(Diagnostic::new(&path, cause));
            }
        }
        Ok(())
    }

    /// Searches an archive that lies among the cases if it holds packages. One with plain cases is only named,
    /// since it is as likely a copy of those around it.
    fn search_archive(&mut self, holder: &Root, found: FoundArchive, nesting: usize) -> Result<()> {
        let FoundArchive { path, resolved, context } = found;
        let contents = match archive::contents_of(&path) {
            Ok(contents) => contents,
            Err(error) => {
                self.unreadable_archives
                    .push(Diagnostic { text: error.to_string(), ..Diagnostic::new(&path, "") });
                return Ok(());
            }
        };
        if contents == Contents::Other {
            return Ok(());
        }
        if contents == Contents::CasesOrArchives || path.with_extension("").is_dir() {
            self.suite.notes.push(Diagnostic::new(&path, NOT_SEARCHED));
            return Ok(());
        }
        let unpacked = if nesting < MOST_NESTED_ARCHIVES {
            Unpacked::new(&path, &mut self.suite.unpacked)
        } else {
            Err(Error::content(&path, None, "not searched: it lies within too many other archives"))
        };
        let mut unpacked = match unpacked {
            Ok(unpacked) => unpacked,
            Err(error) => {
                self.suite.errors.push(Diagnostic { text: error.to_string(), ..Diagnostic::new(&path, "") });
                return Ok(());
            }
        };
        if !unpacked.holds_a_package() {
            self.suite.unpacked.pop();
            return Ok(());
        }
        let nominal = resolved.with_file_name(unpacked.nominal.file_name().unwrap_or_default());
        unpacked.nominal =
            holder.archive.as_ref().and_then(|outer| outer.nominal_path(&nominal)).unwrap_or(nominal);
        self.search(&Root::in_archive(unpacked), &context, nesting + 1)
    }

    /// Adds those of an entry's cases that `root` takes in. Their folder need not exist.
    fn add_declared(&mut self, root: &Root, config_folder: &Path, generated: &Generated) -> Result<()> {
        let resolved = config_folder.join(&generated.folder);
        let context = Context::of(&resolved, |folder| root.takes_in(folder))?;
        let anchor = self.anchor_for(root);
        let name = anchor.name_of(&resolved).unwrap_or_else(|| files::name_text(&resolved));
        for (stem, declaration) in &generated.cases {
            let input = resolved.join(declaration.input_place.file_name().unwrap_or_default());
            if input.starts_with(root.only.as_ref().unwrap_or(&root.resolved)) {
                self.cases_met += 1;
                self.plain.declare(&name, stem, declaration.clone(), &context, anchor);
            }
        }
        Ok(())
    }

    /// What `root` inherits from the folders above it, which are not searched.
    fn context_above(&mut self, root: &Root) -> Result<Arc<Context>> {
        let mut context = Arc::new(Context::default());
        for ancestor in root.folders_above() {
            let config = Config::in_folder(&ancestor, root.archive.as_ref())?;
            if let Some(config) = &config {
                self.adopt(config, &ancestor, self.anchor_for(root))?;
            }
            context = context.enter(&ancestor, config.as_ref(), root.takes_in(&ancestor));
        }
        if let (Some(archive), Some(layout)) = (&root.archive, &context.layout)
            && let Some(layout) = layout.within(archive)
        {
            Arc::make_mut(&mut context).layout = Some(Arc::new(layout));
        }
        Ok(context)
    }

    /// Takes from a `casejudge.toml` what belongs to the suite, and not to its cases.
    fn adopt(&mut self, config: &Config, resolved: &Path, anchor: Anchor) -> Result<()> {
        for path in &config.allow_read {
            fs::metadata(path).cannot("allow reading", path)?;
        }
        self.declared
            .extend(config.generated.iter().map(|generated| (resolved.into(), Arc::clone(generated))));
        let folder = anchor.name_of(resolved).unwrap_or_default();
        for (solutions, choice) in &config.expect {
            self.suite.expect.push(ExpectedVerdict {
                folder: folder.clone(),
                solutions: solutions.get_ref().clone(),
                choice: choice.clone(),
            });
        }
        Ok(())
    }

    /// Reads one folder as a package or as plain cases. The archives in it are added to `archives`.
    fn read_folder(
        &mut self,
        root: &Root,
        mut folder: Folder,
        above: &Arc<Context>,
        archives: &mut Vec<FoundArchive>,
    ) -> Result<Descent> {
        let resolved = match folder.parent {
            Some(_) => root.resolved.join(&folder.relative),
            None => root.resolved.clone(),
        };
        let anchor = self.anchor_for(root);
        let declared_above = self.declared.len();
        let has_config = folder.files.iter().any(|name| config::is_file_name(name));
        let config = if has_config { Config::in_folder(&folder.path, None)? } else { None };
        if let Some(config) = &config {
            self.adopt(config, &resolved, anchor)?;
        }
        let context = above.enter(&resolved, config.as_ref(), root.takes_in(&resolved));
        let name = anchor.name_of(&resolved).unwrap_or_else(|| files::name_text(&resolved));
        let place = Place { name: &name, resolved: &resolved, only: root.only.as_deref(), anchor };

        let is_its_format = |format: &&PackageFormat| {
            folder.files.iter().any(|name| format.is_marker(name)) && (format.recognises)(&folder.path)
        };
        let Some(format) = PACKAGE_FORMATS.iter().find(is_its_format) else {
            self.suite.case_folders.append(&mut folder.link_targets);
            self.suite.errors.append(&mut folder.errors);
            if place.only.is_none() {
                self.note_what_must_be_found(&folder, place, &context);
                archives.extend(self.archives_in(&folder, place, &context));
            }
            self.suite.notes.extend(icpc::unused_settings(&folder));
            let declared_here = self.declared.iter().filter(|(home, own)| home.join(&own.folder) == resolved);
            let declared: Vec<&str> =
                declared_here.flat_map(|(_, own)| &own.cases).map(|(stem, _)| stem.as_str()).collect();
            self.cases_met += self.plain.read(folder, place, &context, &declared);
            return Ok(Descent::Search(context));
        };
        self.declared.truncate(declared_above);
        self.package_names.push((name.clone(), files::name_of(&resolved)));
        if let Some(archive) = root.archive.as_ref().filter(|_| folder.parent.is_none()) {
            self.package_names.push((name.clone(), files::name_of(&archive.location.with_extension(""))));
        }
        match self.read_package(format, &folder.path, place, above, config.as_ref()) {
            Ok(mut read) => {
                select_and_hide(&mut read, place, &context);
                self.cases_met += read.cases.iter().filter(|case| case.selected).count();
                self.add_package(read);
                self.check_folder_of_package(root, &folder, &name)?;
            }
            Err(error) => {
                self.suite
                    .errors
                    .push(Diagnostic { text: error.to_string(), ..Diagnostic::new(&folder.path, "") });
            }
        }
        Ok(Descent::Package(name.into()))
    }

    /// Notes the groups and problems that a plain folder promises, so that none goes missing in silence.
    fn note_what_must_be_found(&mut self, folder: &Folder, place: Place, context: &Context) {
        if context.scored.as_ref().is_some_and(|scored| scored.path == place.resolved) {
            self.scored.insert(place.name.into(), folder.path.clone());
        }
        for path in folder.passed_over.iter().filter(|path| context.has_points_within(path)) {
            let cause = "a group here is given points, but this folder is taken for a solution, a backup or a \
                         hidden folder, and is not searched";
            self.suite.errors.push(Diagnostic::new(path, cause));
        }
        for link in &folder.missing_parts {
            let resolved = place.resolved.join(link.path.file_name().unwrap_or_default());
            if context.layout.as_ref().is_none_or(|layout| layout.may_have_inputs_in(&resolved)) {
                self.suite.errors.push(link.clone());
            }
        }
        for name in folder.files.iter().filter(|name| contest::is_listing(name)) {
            self.listings.push((place.name.into(), folder.path.join(&**name)));
        }
    }

    /// Under a `[layout]` there are none, since an archive may then be a case's own file.
    fn archives_in(&self, folder: &Folder, place: Place, context: &Arc<Context>) -> Vec<FoundArchive> {
        let names =
            folder.files.iter().filter(|name| context.layout.is_none() && archive::has_archive_name(name));
        let found = names.map(|name| FoundArchive {
            path: folder.path.join(&**name),
            resolved: place.resolved.join(&**name),
            context: Arc::clone(context),
        });
        found.filter(|found| found.path.is_file() && !self.skipped.contains(&found.resolved)).collect()
    }

    fn read_package(
        &self,
        format: &PackageFormat,
        folder: &Path,
        place: Place,
        above: &Context,
        config: Option<&Config>,
    ) -> Result<ReadPackage> {
        if let Some(config) = config.filter(|config| !config.generated.is_empty()) {
            let cause =
                "`[[generate]]` is for plain sets; a package declares its cases as its own format does";
            return Err(Error::content(&config.path, None, cause));
        }
        // A package has limits and a checker of its own, so it inherits little.
        let tool_settings = Arc::clone(&above.spec.tool_settings);
        let mut base = CaseSpec { tool_settings, reuse: above.spec.reuse, ..CaseSpec::default() };
        base.checking.never_guess = true;
        base.validation.ignored_codes.clone_from(&above.spec.validation.ignored_codes);
        base.validation.home = Some(place.resolved.into());
        if let Some(config) = config.filter(|config| config.layout.is_some()) {
            let cause = "`[layout]` is for plain sets; a package is laid out as its own format says";
            return Err(Error::content(&config.path, None, cause));
        }
        let own_layer = config.map(Config::layer).unwrap_or_default();
        let finish = |spec: CaseSpec| Arc::new(spec.under(&own_layer).under(self.overrides).settled());
        let mut read = (format.read)(PackageSource { folder, scope: place.name, base, finish: &finish })?;
        read.notes.extend(above.notes_for_packages.iter().cloned());
        if let Some(config) = config.filter(|config| config.declared_groups.has_points()) {
            let cause = "`points` are not used; a package scores its groups as its own format says";
            read.notes.push(Diagnostic::new(&config.path, cause));
        }
        Ok(read)
    }

    /// Several paths may name parts of one package.
    fn add_package(&mut self, read: ReadPackage) {
        match self.packages.entry(natural_key(&read.package.scope)) {
            Entry::Vacant(entry) => {
                entry.insert(read);
            }
            Entry::Occupied(mut entry) => {
                for (known, again) in entry.get_mut().cases.iter_mut().zip(read.cases) {
                    known.selected |= again.selected;
                }
            }
        }
    }

    fn finish(self) -> Suite {
        let mut suite = self.suite;
        self.plain.finish(&mut suite);
        for (folder, path) in &self.listings {
            let packages = self.package_names.iter().filter(|(scope, _)| lies_within(folder, scope));
            let packages: Vec<&str> = packages.map(|(_, name)| name.as_str()).collect();
            let groups =
                suite.groups.iter().filter(|group| group.cases > 0 && lies_within(folder, &group.name));
            let plain_folders: Vec<&str> = groups.flat_map(|group| group.name.split('/')).collect();
            suite.errors.extend(contest::missing_problems(path, &packages, &plain_folders));
        }
        // Beside packages, such an archive is likely one of them.
        let remarks = if self.package_names.is_empty() { &mut suite.notes } else { &mut suite.errors };
        remarks.extend(self.unreadable_archives);
        for read in self.packages.into_values() {
            append_package(&mut suite, read);
        }
        // The others' points would pass for the whole.
        let has_cases = |name: &str| suite.groups.iter().any(|group| lies_within(name, &group.name));
        for (_, path) in self.scored.iter().filter(|(name, _)| !has_cases(name)) {
            suite.errors.push(Diagnostic::new(path, "this group is given points, and has no cases"));
        }
        put_in_order(&mut suite.notes);
        put_in_order(&mut suite.errors);
        suite
    }
}

/// Applies what is decided by where a case's input is: whether PATH takes it in, and whether it is hidden.
fn select_and_hide(read: &mut ReadPackage, place: Place, context: &Context) {
    for case in &mut read.cases {
        let input = place.resolved.join(case.input.strip_prefix(&read.package.path).unwrap_or(&case.input));
        case.selected = place.only.is_none_or(|only| input.starts_with(only));
        let original = read.included.get(&case.id);
        if context.hides(&input) || original.is_some_and(|original| context.hides(&files::resolve(original)))
        {
            Arc::make_mut(&mut case.spec).hidden = true;
        }
        context.hide_if_linked(case);
    }
}

fn append_package(suite: &mut Suite, read: ReadPackage) {
    let ReadPackage { mut package, mut cases, samples, included: _, groups, notes, errors } = read;
    for case in &mut cases {
        case.is_secret = !samples.contains(&case.id);
    }
    package.cases = suite.cases.len()..suite.cases.len() + cases.len();
    if package.scope.is_empty() {
        // The package's root group is the suite's.
        suite.groups.clear();
    }
    suite.cases.extend(cases);
    suite.groups.extend(groups.into_vec());
    suite.notes.extend(notes);
    suite.errors.extend(errors);
    suite.packages.push(package);
}

/// The order in which a disk lists its files must not show in a report.
fn put_in_order(remarks: &mut Vec<Diagnostic>) {
    remarks.sort_by(|left, right| left.text.cmp(&right.text));
    remarks.dedup_by(|next, first| next.text == first.text);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_empty_search_names_every_layout_and_format() {
        assert_eq!(
            why_no_cases(&Suite::default(), &["a".into(), "b".into()], None).to_string(),
            "no cases under a, b. Looked for NAME.in or NAME.inp (with NAME.ans, .out or .expected), \
             NAME with NAME.a, input.txt, input/input0.txt, problem.yaml, problem.xml, info.toml and task.yaml. \
             `casejudge init` writes some to start from"
        );
    }
}
