//! Chooses the files that a kit needs, and refuses if one of them is secret.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::contents::{Contents, Item, place_of};
use super::settings;
use super::verify::JuryTrial;
use super::visible::VisiblePart;
use crate::context::protected_paths;
use crate::error::{Error, IoContext, Result};
use crate::judge::OpenCase;
use crate::model::{Case, REPORT_MARKER, Suite, ToolSettings};
use crate::resolve::languages::Languages;
use crate::resolve::overlay::Overlay;
use crate::{discover, files};

/// The files that have been chosen for a kit so far.
pub(super) struct NeededFiles {
    pub(super) contents: Contents,
    secrets: Secrets,
}

impl NeededFiles {
    /// Starts with the files of the visible cases.
    pub(super) fn of_cases(visible: &VisiblePart) -> Result<Self> {
        let mut needed = Self { contents: Contents::default(), secrets: Secrets::of(visible.whole)? };
        visible.cases.iter().try_for_each(|case| needed.add_case(case))?;
        Ok(needed)
    }

    /// Adds the checkers and interactors, with the files that their `trial` has shown them to need.
    pub(super) fn add_jury(&mut self, visible: &VisiblePart, trial: &JuryTrial) -> Result<()> {
        let data = trial.files_read.iter().filter(|file| file.starts_with(visible.root));
        let paths: BTreeSet<&PathBuf> = visible.jury_programs().chain(&trial.sources).chain(data).collect();
        paths.into_iter().try_for_each(|path| self.add_tree(path))
    }

    /// Refuses a `folder` that would go into the kit whole, if the teacher also works in it. `root` is the assignment's.
    ///
    /// Nothing shows which of the files there are a module of the reference, a compiled copy of it, an archive of hidden
    /// cases, a student's work or another assignment.
    pub(super) fn check_is_for_students(&self, folder: &Path, root: &Path) -> Result<()> {
        let folder = files::resolve(folder);
        let is_mixed_in = |secret: &&PathBuf| {
            secret.starts_with(&folder)
                && secret.is_file()
                && self.secrets.describe(files::folder_of(secret)).is_none()
        };
        let cause = match self.secrets.0.keys().filter(is_mixed_in).min() {
            _ if root.starts_with(&folder) => "it holds the whole assignment".into(),
            Some(secret) if **secret != folder => {
                format!(
                    "it also holds {}, which is {}",
                    files::escaped(&files::name_of(secret)),
                    self.secrets.0[secret]
                )
            }
            _ => return Ok(()),
        };
        let cause = format!(
            "no kit was written, because students would get this whole folder, and {cause}; \
             move the files that their programs need to a folder of their own"
        );
        Err(Error::content(&folder, None, cause))
    }

    /// Adds a copy of the file `source` at `place`. It is an error if the file is secret.
    fn add_file_at(&mut self, place: &Path, source: &Path) -> Result<()> {
        if let Some(what) = self.secrets.describe(source) {
            let cause =
                format!("the visible cases or tests need this file, but it is {what}, so no kit was written");
            return Err(Error::content(files::relative_to_current_dir(&place_of(source)), None, cause));
        }
        self.contents.0.entry(place_of(place)).or_insert_with(|| Item::Copy(source.into()));
        Ok(())
    }

    /// Adds a file, or a folder with all that is in it.
    fn add_tree(&mut self, root: &Path) -> Result<()> {
        self.add_tree_except(root, |_, _| false)
    }

    /// Adds what `allow-read` opens to solutions. The secrets and reports in it are closed to them, and so are not needed.
    pub(super) fn add_allowed(&mut self, root: &Path) -> Result<()> {
        let is_settings = |path: &Path| path.file_name().is_some_and(discover::config::is_file_name);
        let is_report = |path: &Path| path.join(REPORT_MARKER).exists();
        self.add_tree_except(root, |secrets, path| {
            secrets.describe(path).is_some() || is_settings(path) || is_report(path)
        })
    }

    fn add_tree_except(&mut self, root: &Path, is_left_out: impl Fn(&Secrets, &Path) -> bool) -> Result<()> {
        // A repository's history has everything that was ever in it.
        let is_wanted = |entry: &walkdir::DirEntry| {
            entry.file_name() != ".git"
                && entry.file_name() != "__pycache__"
                && !is_left_out(&self.secrets, entry.path())
        };
        let entries: Vec<_> =
            WalkDir::new(root).follow_links(true).into_iter().filter_entry(is_wanted).collect();
        for entry in entries {
            let path = entry.cannot("read", root)?.into_path();
            if path.is_file() {
                self.add_file_at(&path, &path)?;
            } else {
                self.add_if_empty_folder(&path);
            }
        }
        Ok(())
    }

    fn add_if_empty_folder(&mut self, folder: &Path) {
        if folder.read_dir().is_ok_and(|mut entries| entries.next().is_none())
            && self.secrets.describe(folder).is_none()
        {
            self.contents.0.insert(place_of(folder), Item::EmptyFolder);
        }
    }

    fn add_case(&mut self, case: &Case) -> Result<()> {
        // A case that is `JE` for the teacher would be so for every student.
        OpenCase::open(case, false)?.prepare_answer(true)?;
        // A declared case's files may be in the cache, and the kit has them where they are declared.
        let mut paths: Vec<&Path> = own_files(case).collect();
        if let Some(declared) = &case.declared {
            self.add_file_at(&declared.input_location, &case.input)?;
            case.answer.iter().try_for_each(|answer| self.add_file_at(&declared.answer_location, answer))?;
            paths.retain(|path| **path != *case.input && Some(*path) != case.answer.as_deref());
        }
        let provided = case.spec.extras.iter().flat_map(|extras| &extras.provided_files);
        paths.extend(provided.map(|file| &*file.source));
        paths.into_iter().filter(|path| path.exists()).try_for_each(|path| self.add_tree(path))
    }

    /// Adds the files of the overlays and the suites that a solution is given.
    pub(super) fn add_teachers_folders(&mut self, visible: &VisiblePart) -> Result<()> {
        let protected = protected_paths(visible.whole, &[], &[]);
        for settings in BTreeSet::<&ToolSettings>::from_iter(visible.specs().map(|spec| &*spec.tool_settings))
        {
            let languages = Languages::with(&settings.languages);
            let overlay =
                settings.overlay.iter().map(|folder| (folder, Overlay::read(folder, &protected, &languages)));
            let tests = settings.tests.iter().flat_map(|tests| &tests.files);
            let tests =
                tests.map(|folder| (folder, Overlay::read_with_settings(folder, &protected, &languages)));
            for (folder, read) in overlay.chain(tests) {
                let tree = read.map_err(|error| error.to_error(folder))?.tree;
                for path in
                    tree.paths().chain(tree.linked.keys().map(PathBuf::as_path)).map(|path| folder.join(path))
                {
                    self.add_file_at(&path, &path)?;
                }
                tree.folders.iter().for_each(|path| self.add_if_empty_folder(&folder.join(path)));
            }
        }
        Ok(())
    }
}

/// The files and folders that must stay out of a kit, each with a phrase that says what it is. All paths are resolved.
struct Secrets(HashMap<PathBuf, &'static str>);

impl Secrets {
    fn of(suite: &Suite) -> Result<Self> {
        let (hidden, visible): (Vec<&Case>, Vec<&Case>) =
            suite.cases.iter().partition(|case| case.spec.hidden);
        // A hidden case may be given the same file as a visible one, by a link.
        let shown: HashSet<PathBuf> = visible.into_iter().flat_map(own_files).map(files::resolve).collect();
        let of_hidden = hidden.into_iter().flat_map(own_files).map(files::resolve);
        let mut secrets: HashMap<PathBuf, &str> = of_hidden
            .filter(|path| !shown.contains(path))
            .map(|path| (path, "part of a hidden case"))
            .collect();
        let mut add = |path: &Path, what| _ = secrets.insert(files::resolve(path), what);
        for folder in settings::hidden_groups(suite)? {
            add(&folder, "part of a hidden group");
        }
        for declared in suite.cases.iter().flat_map(|case| &case.declared) {
            declared.sources().into_iter().for_each(|path| add(path, "a generator"));
        }
        for spec in suite.specs() {
            spec.validation
                .reference
                .iter()
                .for_each(|recipe| add(&recipe.path, "part of the reference solution"));
            spec.adjustments.iter().for_each(|sheet| add(sheet, "the sheet of adjustments"));
            let hidden_tests = spec.tool_settings.tests.iter().filter(|tests| tests.is_hidden);
            hidden_tests
                .flat_map(|tests| &tests.files)
                .for_each(|folder| add(folder, "part of a hidden suite"));
        }
        Ok(Self(secrets))
    }

    /// Says what the file at `path` is, if it is secret.
    fn describe(&self, path: &Path) -> Option<&'static str> {
        files::resolve(path).ancestors().find_map(|above| self.0.get(above).copied())
    }
}

/// Lists the files and folders that a case consists of. Some may not exist.
fn own_files(case: &Case) -> impl Iterator<Item = &Path> {
    let arguments = case.spec.extras.iter().flat_map(|extras| extras.arguments_file.as_deref());
    case.files().chain(arguments).chain(case.spec.io.files.as_deref())
}
