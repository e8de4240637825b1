//! Walks the search roots and hands each folder to the reader for its format.

use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::archive::{self, UnpackedArchive};
use super::config::{self, Config, GeneratedCases};
use super::context::FolderContext;
use super::package::{PackageFormat, unreadable};
use super::package_set::PackageSet;
use super::plain::PlainReader;
use super::registry::{self, PACKAGE_FORMATS};
use super::roots::SearchRoot;
use super::walk::{self, Depth, FolderListing, FolderLocation, IdBase};
use super::{case_files, contest, icpc, other_formats, unit_tests};
use crate::error::{Error, IoContext, Result};
use crate::files;
use crate::model::{Diagnostic, ExpectedVerdict, SettingsLayer, Suite, TestSuite, is_within};

/// How many levels of archives the search enters. A contest's archive may contain its packages' archives, but
/// much deeper nesting suggests an archive that contains itself.
const MAX_ARCHIVE_DEPTH: usize = 2;
const NOT_SEARCHED: &str = "this archive was not searched; to judge what it holds, give it as a PATH";

/// The state of one discovery. It accumulates what all roots contain, and [`Search::finish`] turns that into
/// a suite.
pub(super) struct Search<'a> {
    suite: Suite,
    plain: PlainReader<'a>,
    packages: PackageSet<'a>,
    /// The `[[generate]]` entries found under the current root, each with the resolved folder of its file.
    declared: Vec<(PathBuf, Arc<GeneratedCases>)>,
    /// The folders that have points, by group name. Each must turn out to contain a case.
    scored: BTreeMap<String, PathBuf>,
    /// The files that list a contest's problems, each with the id of its folder.
    listings: Vec<(String, PathBuf)>,
    /// The scope of each package found, even an unreadable one, with a name that a contest's list may use for
    /// it.
    package_names: Vec<(String, String)>,
    /// Errors for archives that could not be opened, and so may or may not contain packages.
    unreadable_archives: Vec<Diagnostic>,
    /// How many cases the roots have selected so far. A case under several roots counts once for each.
    cases_found: usize,
    /// The folder that case ids are relative to.
    id_base: &'a Path,
    /// The folders that must not be searched.
    skipped: &'a [PathBuf],
    /// The resolved folders that hold unit tests and their data, and so no cases.
    test_folders: Vec<PathBuf>,
    /// The command-line flags.
    overrides: &'a SettingsLayer,
}

/// An archive that was found in a searched folder.
struct FoundArchive {
    /// The path as the user would write it.
    path: PathBuf,
    resolved: PathBuf,
    /// The context of the folder that contains the archive.
    context: Arc<FolderContext>,
}

/// What to do with the subfolders of a folder that has been read.
enum Descent {
    /// Search them, starting from this context.
    Search(Arc<FolderContext>),
    /// They belong to the package with this scope, whose reader has already handled them.
    Package(Arc<str>),
    /// They belong to a problem that was refused, or to a single case, as its `NAME.files` does.
    Skip,
}

impl<'a> Search<'a> {
    pub(super) fn new(
        suite: Suite,
        id_base: &'a Path,
        skipped: &'a [PathBuf],
        overrides: &'a SettingsLayer,
    ) -> Self {
        Self {
            suite,
            plain: PlainReader::new(overrides),
            packages: PackageSet::new(overrides),
            declared: Vec::new(),
            scored: BTreeMap::new(),
            listings: Vec::new(),
            package_names: Vec::new(),
            unreadable_archives: Vec::new(),
            cases_found: 0,
            id_base,
            skipped,
            test_folders: Vec::new(),
            overrides,
        }
    }

    /// Searches one root, and returns how many cases it selects.
    pub(super) fn add_root(&mut self, root: &SearchRoot) -> Result<usize> {
        let before = self.cases_found;
        let outer = self.context_above(root)?;
        self.search(root, &outer, 0)?;
        Ok(self.cases_found - before)
    }

    /// Returns how many errors have been found so far, such as packages that were refused.
    pub(super) fn error_count(&self) -> usize {
        self.suite.errors.len()
    }

    /// Returns the input pattern of the last `[layout]` that applied, for the message about finding no cases.
    pub(super) fn last_layout(&self) -> Option<String> {
        self.plain.last_layout()
    }

    /// Reads every folder under `root`, then its declared cases, then the archives in it. `outer` is the
    /// context that the root inherits, and `nesting` is the number of archives entered on the way to it.
    fn search(&mut self, root: &SearchRoot, outer: &Arc<FolderContext>, nesting: usize) -> Result<()> {
        self.suite.case_folders.push(root.resolved.clone());
        self.suite.case_folders.extend(root.archive.iter().map(|archive| files::resolve(&archive.location)));
        self.suite.case_folders.extend(case_files::answer_folder(&root.folder, &root.resolved));
        let is_package = || registry::is_package(&root.folder);
        let depth = if root.only.is_some() && !is_package() { Depth::RootOnly } else { Depth::WholeTree };
        let folders = walk::list(&root.folder, self.skipped, depth);
        let mut descents: Vec<Descent> = Vec::with_capacity(folders.len());
        let mut archives = Vec::new();
        for folder in folders {
            let descent = match folder.parent.map(|parent| &descents[parent]) {
                None => self.read_folder(root, folder, outer, &mut archives)?,
                Some(Descent::Search(above)) if self.may_hold_cases(&folder.path) => {
                    let above = if folder.is_link { &above.through_link(&folder.path)? } else { above };
                    self.read_folder(root, folder, above, &mut archives)?
                }
                Some(Descent::Package(scope)) => {
                    self.packages.check_folder(root, &folder, scope, &mut self.suite.errors)?;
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

    fn may_hold_cases(&self, folder: &Path) -> bool {
        !self.plain.is_sidecar_folder(folder)
            && !self.test_folders.iter().any(|tests| *tests == files::resolve(folder))
    }

    /// Adds the `[[tests]]` of the file `config`, which is in the folder at `location`.
    fn add_test_suites(
        &mut self,
        config: &Config,
        location: FolderLocation,
        context: &FolderContext,
    ) -> Result<()> {
        for (origin, entry) in &config.test_suites {
            let suite = unit_tests::read(entry, origin, location.name, context, self.overrides)?;
            // The PATHs may overlap.
            let is_known = |known: &TestSuite| {
                known.origin.line == origin.line
                    && files::resolve(&known.origin.file) == files::resolve(&origin.file)
            };
            if !self.suite.test_suites.iter().any(is_known) {
                self.plain.add_group(&suite.id, entry.points);
                self.suite.test_suites.push(suite);
            }
            self.test_folders.extend(entry.files.as_deref().map(files::resolve));
            self.cases_found += 1;
        }
        Ok(())
    }

    fn id_base_for<'r>(&self, root: &'r SearchRoot) -> IdBase<'r>
    where
        'a: 'r,
    {
        IdBase { folder: self.id_base, archive: root.archive.as_ref() }
    }

    /// Searches an archive that was found in a folder, if it contains packages. An archive of plain cases
    /// only gets a note, since it may well be a copy of the cases around it.
    fn search_archive(&mut self, outer_root: &SearchRoot, found: FoundArchive, nesting: usize) -> Result<()> {
        let FoundArchive { path, resolved, context } = found;
        let contents = match archive::contents_of(&path) {
            Ok(contents) => contents,
            Err(error) => {
                self.unreadable_archives.push(unreadable(&path, &error));
                return Ok(());
            }
        };
        let note = contents.has_cases_or_archives.then(|| Diagnostic::new(&path, NOT_SEARCHED));
        if !contents.has_marker {
            self.suite.notes.extend(note);
            return Ok(());
        }
        if path.with_extension("").is_dir() {
            self.suite.notes.push(Diagnostic::new(&path, NOT_SEARCHED));
            return Ok(());
        }
        let unpacked = if nesting < MAX_ARCHIVE_DEPTH {
            UnpackedArchive::new(&path, &mut self.suite.unpacked)
        } else {
            Err(Error::content(&path, None, "not searched: it is nested in too many other archives"))
        };
        let mut unpacked = match unpacked {
            Ok(unpacked) => unpacked,
            Err(error) => {
                self.suite.errors.push(unreadable(&path, &error));
                return Ok(());
            }
        };
        if !unpacked.contains_package() {
            self.suite.unpacked.pop();
            self.suite.notes.extend(note);
            return Ok(());
        }
        let virtual_folder = resolved.with_file_name(unpacked.virtual_folder.file_name().unwrap_or_default());
        unpacked.virtual_folder = outer_root
            .archive
            .as_ref()
            .and_then(|outer| outer.virtual_path(&virtual_folder))
            .unwrap_or(virtual_folder);
        self.search(&SearchRoot::in_archive(unpacked), &context, nesting + 1)
    }

    /// Adds the cases of a `[[generate]]` entry that `root` selects. Their folder need not exist.
    fn add_declared(
        &mut self,
        root: &SearchRoot,
        config_folder: &Path,
        generated: &GeneratedCases,
    ) -> Result<()> {
        let resolved = config_folder.join(&generated.folder);
        let context = FolderContext::of(&resolved, |folder| root.includes(folder))?;
        let id_base = self.id_base_for(root);
        let name = id_base.name_of(&resolved).unwrap_or_else(|| files::name_text(&resolved));
        for (stem, declaration) in &generated.cases {
            let input = resolved.join(declaration.input_location.file_name().unwrap_or_default());
            if input.starts_with(root.only.as_ref().unwrap_or(&root.resolved)) {
                self.cases_found += 1;
                self.plain.declare(&name, stem, declaration.clone(), &context, id_base);
            }
        }
        Ok(())
    }

    /// Builds the context that `root` inherits from the folders above it, which are not searched.
    fn context_above(&mut self, root: &SearchRoot) -> Result<Arc<FolderContext>> {
        let mut context = Arc::new(FolderContext::default());
        for ancestor in root.folders_above() {
            let config = Config::in_folder(&ancestor, root.archive.as_ref())?;
            if let Some(config) = &config {
                self.add_suite_settings(config, &ancestor, self.id_base_for(root))?;
            }
            context = context.enter(&ancestor, config.as_ref(), root.includes(&ancestor));
        }
        if let (Some(archive), Some(layout)) = (&root.archive, &context.layout)
            && let Some(layout) = layout.within(archive)
        {
            Arc::make_mut(&mut context).layout = Some(Arc::new(layout));
        }
        Ok(context)
    }

    /// Takes the settings of a `casejudge.toml` that belong to the whole suite and not to single cases:
    /// `generate` and `expect`. It also checks that the `allow-read` paths exist.
    fn add_suite_settings(&mut self, config: &Config, resolved: &Path, id_base: IdBase) -> Result<()> {
        for path in &config.allow_read {
            fs::metadata(path).cannot("allow reading", path)?;
        }
        self.declared
            .extend(config.generated.iter().map(|generated| (resolved.into(), Arc::clone(generated))));
        let folder = id_base.name_of(resolved).unwrap_or_default();
        for (solutions, choice) in &config.expect {
            self.suite.expect.push(ExpectedVerdict {
                folder: folder.clone(),
                solutions: solutions.get_ref().clone(),
                choice: choice.clone(),
            });
        }
        Ok(())
    }

    /// Reads one folder, either as a package or as plain cases, and adds the archives in it to `archives`.
    fn read_folder(
        &mut self,
        root: &SearchRoot,
        mut folder: FolderListing,
        above: &Arc<FolderContext>,
        archives: &mut Vec<FoundArchive>,
    ) -> Result<Descent> {
        let resolved = match folder.parent {
            Some(_) => root.resolved.join(&folder.relative),
            None => root.resolved.clone(),
        };
        let id_base = self.id_base_for(root);
        let declared_above = self.declared.len();
        let has_config = folder.files.iter().any(|name| config::is_file_name(name));
        let config = if has_config { Config::in_folder(&folder.path, None)? } else { None };
        if let Some(config) = &config {
            self.add_suite_settings(config, &resolved, id_base)?;
        }
        let context = above.enter(&resolved, config.as_ref(), root.includes(&resolved));
        let name = id_base.name_of(&resolved).unwrap_or_else(|| files::name_text(&resolved));
        let location =
            FolderLocation { name: &name, resolved: &resolved, only: root.only.as_deref(), id_base };

        let is_its_format = |format: &&PackageFormat| {
            folder.files.iter().any(|name| format.is_marker(name)) && (format.recognises)(&folder.path)
        };
        let Some(format) = PACKAGE_FORMATS.iter().find(is_its_format) else {
            if !has_config
                && context.layout.is_none()
                && let Some(refusal) = problem_in_other_format(&folder, location)
            {
                self.add_package_names(root, &folder, location);
                self.suite.errors.push(refusal);
                return Ok(Descent::Skip);
            }
            self.suite.case_folders.append(&mut folder.link_targets);
            self.suite.errors.append(&mut folder.errors);
            if let Some(config) = config.as_ref().filter(|_| location.only.is_none()) {
                self.add_test_suites(config, location, &context)?;
            }
            if location.only.is_none() {
                self.record_required_items(&folder, location, &context);
                archives.extend(self.archives_in(&folder, location, &context));
            }
            self.suite.notes.extend(unused_domjudge_settings(&folder));
            let declared_here = self
                .declared
                .iter()
                .filter(|(config_folder, generated)| config_folder.join(&generated.folder) == resolved);
            let declared: Vec<&str> = declared_here
                .flat_map(|(_, generated)| &generated.cases)
                .map(|(stem, _)| stem.as_str())
                .collect();
            self.cases_found += self.plain.read(folder, location, &context, &declared);
            return Ok(Descent::Search(context));
        };
        if let Some((origin, _)) = config.iter().flat_map(|config| &config.test_suites).next() {
            return Err(Error::content(
                &origin.file,
                origin.line,
                "a problem package cannot have `[[tests]]`",
            ));
        }
        self.declared.truncate(declared_above);
        self.add_package_names(root, &folder, location);
        match self.packages.load(format, &folder.path, location, above, config.as_ref()) {
            Ok(loaded) => {
                self.cases_found += self.packages.add(loaded, location, &context);
                self.packages.check_folder(root, &folder, &name, &mut self.suite.errors)?;
            }
            Err(error) => {
                self.suite.errors.push(unreadable(&folder.path, &error));
            }
        }
        Ok(Descent::Package(name.into()))
    }

    /// Records the names by which a contest's list may refer to the package in `folder`.
    fn add_package_names(&mut self, root: &SearchRoot, folder: &FolderListing, location: FolderLocation) {
        self.package_names.push((location.name.into(), files::name_of(location.resolved)));
        if let Some(archive) = root.archive.as_ref().filter(|_| folder.parent.is_none()) {
            self.package_names
                .push((location.name.into(), files::name_of(&archive.location.with_extension(""))));
        }
    }

    /// Records the scored groups and the contest lists in a plain folder, so that `finish` can check that
    /// none came up empty. It also reports skipped folders and dangling links that may have contained cases.
    fn record_required_items(
        &mut self,
        folder: &FolderListing,
        location: FolderLocation,
        context: &FolderContext,
    ) {
        if context.scored.as_ref().is_some_and(|scored| scored.path == location.resolved) {
            self.scored.insert(location.name.into(), folder.path.clone());
        }
        for path in folder.skipped_folders.iter().filter(|path| context.has_points_within(path)) {
            let cause = "a group here is given points, but this folder is treated as a solution, a backup or a \
                         hidden folder, and is not searched";
            self.suite.errors.push(Diagnostic::new(path, cause));
        }
        for link in &folder.critical_links {
            let resolved = location.resolved.join(link.path.file_name().unwrap_or_default());
            if context.layout.as_ref().is_none_or(|layout| layout.may_have_inputs_in(&resolved)) {
                self.suite.errors.push(link.clone());
            }
        }
        for name in folder.files.iter().filter(|name| contest::is_listing(name)) {
            self.listings.push((location.name.into(), folder.path.join(&**name)));
        }
    }

    /// Returns the archives in `folder` to search. Under a `[layout]` there are none, because an archive may
    /// then be one of a case's files.
    fn archives_in(
        &self,
        folder: &FolderListing,
        location: FolderLocation,
        context: &Arc<FolderContext>,
    ) -> Vec<FoundArchive> {
        let names =
            folder.files.iter().filter(|name| context.layout.is_none() && archive::has_archive_name(name));
        let found = names.map(|name| FoundArchive {
            path: folder.path.join(&**name),
            resolved: location.resolved.join(&**name),
            context: Arc::clone(context),
        });
        found.filter(|found| found.path.is_file() && !self.skipped.contains(&found.resolved)).collect()
    }

    /// Assembles the suite, with plain cases before packages, and reports whatever was expected and not
    /// found.
    pub(super) fn finish(self) -> Result<Suite> {
        let mut suite = self.suite;
        self.plain.finish(&mut suite);
        for (folder, path) in &self.listings {
            let packages = self.package_names.iter().filter(|(scope, _)| is_within(folder, scope));
            let packages: Vec<&str> = packages.map(|(_, name)| name.as_str()).collect();
            let groups =
                suite.groups.iter().filter(|group| group.cases > 0 && is_within(folder, &group.name));
            let plain_folders: Vec<&str> = groups.flat_map(|group| group.name.split('/')).collect();
            suite.errors.extend(contest::missing_problems(path, &packages, &plain_folders));
        }
        // Among packages, an unreadable archive is probably one of them.
        let diagnostics = if self.package_names.is_empty() { &mut suite.notes } else { &mut suite.errors };
        diagnostics.extend(self.unreadable_archives);
        self.packages.finish(&mut suite);
        unit_tests::check(&suite)?;
        // Otherwise the points of the remaining groups would look like the full score.
        let with_cases: HashSet<&Path> =
            suite.groups.iter().flat_map(|group| Path::new(&*group.name).ancestors()).collect();
        for (_, path) in self.scored.iter().filter(|(name, _)| !with_cases.contains(Path::new(name))) {
            suite.errors.push(Diagnostic::new(path, "this group is given points, and has no cases"));
        }
        sort_and_dedup(&mut suite.notes);
        sort_and_dedup(&mut suite.errors);
        Ok(suite)
    }
}

/// Sorts diagnostics, so that a report does not depend on the order in which the disk lists files.
fn sort_and_dedup(diagnostics: &mut Vec<Diagnostic>) {
    diagnostics.sort_by(|left, right| left.text.cmp(&right.text));
    diagnostics.dedup_by(|next, first| next.text == first.text);
}

/// Returns the error for a folder that is a problem in a format that casejudge does not read. There is none if PATH
/// names one of its inputs, which asks for a plain case.
fn problem_in_other_format(folder: &FolderListing, location: FolderLocation) -> Option<Diagnostic> {
    let markers = folder.files.iter().filter(|name| other_formats::is_marker(name));
    let mut named = markers.filter(|name| location.only.is_none_or(|only| only.file_name() == Some(name)));
    named.find_map(|name| other_formats::refusal(&folder.path.join(&**name)))
}

/// Returns a note if a plain folder has a `domjudge-problem.ini`, which only a package would use.
fn unused_domjudge_settings(folder: &FolderListing) -> Option<Diagnostic> {
    let cause = "not used without `data/secret`; give the time limit and checker in casejudge.toml";
    folder.settings_file(icpc::DOMJUDGE_INI_FILE).map(|path| Diagnostic::new(&path, cause))
}
