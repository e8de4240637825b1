//! Chooses the files of a kit for students, and writes it.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use walkdir::WalkDir;

use super::contents::{Contents, Item, place_of};
use super::settings::{self, VisibleSuite};
use super::verify;
use crate::context::{Context, FileAccess, protected_paths};
use crate::error::{Error, IoContext, Result};
use crate::exec::Pool;
use crate::files::{self, Content};
use crate::generate::{self, ExistingFiles};
use crate::judge::OpenCase;
use crate::lms::export::Destination;
use crate::model::{Case, CaseSpec, REPORT_MARKER, SettingsLayer, Suite, ToolSettings};
use crate::report::audience::Audience;
use crate::resolve::languages::Languages;
use crate::resolve::overlay::Overlay;
use crate::run::test_lists::list_tests;
use crate::{discover, plan};

const README: &str = "README.md";

/// What a kit holds.
pub(crate) struct KitSummary {
    pub(crate) cases: usize,
    pub(crate) tests: usize,
    /// How many cases, and how many suites of tests, were left out as hidden.
    pub(crate) hidden: (usize, usize),
    /// The paths in the zip of the teacher's files that are not part of a case, for the teacher to look over.
    pub(crate) other_files: Vec<String>,
    /// The command with which a student uses the kit.
    pub(crate) command: String,
}

/// Writes the kit for the assignment in the folder `path`.
pub(crate) fn write_kit(path: &Path, out: Destination, pool: Arc<Pool>) -> Result<KitSummary> {
    let root = files::resolve(path);
    let mut suite = read_assignment(path, &root)?;
    let context = Context::new(Arc::clone(&pool), &suite, FileAccess::default())?;
    let mut declared = suite.selected_declared();
    declared.retain(|index| !suite.cases[*index].spec.hidden);
    let existing = ExistingFiles::Verify { judged_solutions: &[] };
    generate::prepare_cases(&context, &mut suite, &declared, existing, &mut |_| {})?;

    let cases: Vec<&Case> = suite.cases.iter().filter(|case| !case.spec.hidden).collect();
    let suites = visible_suites(&context, &suite)?;
    if cases.is_empty() && suites.is_empty() {
        return Err(Error::content(
            path,
            None,
            "every case and test here is hidden, so a kit would be empty",
        ));
    }
    let specs = cases.chunk_by(|left, right| left.shares_spec(right)).map(|run| &*run[0].spec);
    let specs: Vec<&CaseSpec> = specs.chain(suites.iter().map(|visible| &visible.suite.spec)).collect();

    let mut kit = Kit { contents: Contents::default(), secrets: Secrets::of(&suite)? };
    cases.iter().try_for_each(|case| kit.add_case(case))?;
    let case_files: HashSet<PathBuf> = kit.contents.0.keys().cloned().collect();
    kit.add_teachers_folders(&suite, &specs)?;
    // A new context has built nothing else, so its list of files is that of the checkers and interactors alone.
    let checks = verify::try_jury(&Context::new(Arc::clone(&pool), &suite, FileAccess::default())?, &cases)?;
    let programs = specs.iter().flat_map(|spec| spec.jury_programs()).map(|jury| &jury.recipe.path);
    let read = checks.files_read.iter().filter(|file| file.starts_with(&root));
    let needed: BTreeSet<&PathBuf> = programs.chain(&checks.sources).chain(read).collect();
    needed.into_iter().try_for_each(|path| kit.add_tree(path))?;

    let settings = settings::rewrite(&root, &suite, &cases, &specs, &suites)?;
    settings.allowed.iter().try_for_each(|path| kit.add_allowed(path))?;
    let mut contents = kit.contents;
    let others = contents
        .0
        .iter()
        .filter(|(place, item)| matches!(item, Item::Copy(_)) && !case_files.contains(*place));
    let others: Vec<PathBuf> = others.map(|(place, _)| place.clone()).collect();
    contents.0.extend(settings.files.into_iter().map(|(place, text)| (place, Item::Text(text))));

    let top = contents.top();
    let folder = Contents::name_in_zip(&top, &root);
    let command = command_for(out.path, &folder);
    contents.0.entry(top.join(README)).or_insert_with(|| Item::Text(readme(&command)));
    let scratch = tempfile::tempdir().cannot("make a temporary folder for", out.path)?;
    let zip = scratch.path().join("kit.zip");
    contents.write_zip(&zip, context.cancel())?;
    verify::compare(
        &zip,
        &folder,
        &verify::Original { root: &root, context: &context, cases: &cases, suites: &suites, checks },
        pool,
    )?;
    out.write_from(Content::open(&zip)?.source())?;

    Ok(KitSummary {
        cases: cases.len(),
        tests: suites.iter().map(|visible| visible.list.tests.len()).sum(),
        hidden: (suite.cases.len() - cases.len(), suite.test_suites.len() - suites.len()),
        other_files: others
            .iter()
            .map(|place| files::name_text(Contents::name_in_zip(&top, place)))
            .collect(),
        command,
    })
}

/// Reads the assignment at `path`, which resolves to `root`, as a run of a class does.
fn read_assignment(path: &Path, root: &Path) -> Result<Suite> {
    if !path.metadata().cannot("read", path)?.is_dir() {
        return Err(Error::content(path, None, "this is not a folder; name the folder of the assignment"));
    }
    let flags = SettingsLayer { decodes_text: Some(true), ..SettingsLayer::default() };
    let suite = discover::discover(&[root.into()], &flags, &[])?;
    if let Some(package) = suite.packages.first() {
        let cause = "this is a problem package, and a kit is made only of plain cases and unit tests";
        return Err(Error::content(files::relative_to_current_dir(&package.path), None, cause));
    }
    match suite.errors.first() {
        Some(error) => Err(Error::setup(&error.text)),
        None => Ok(suite),
    }
}

/// Lists the tests of each suite that is not hidden.
fn visible_suites<'a>(context: &Context, suite: &'a Suite) -> Result<Vec<VisibleSuite<'a>>> {
    // A reference solution is often a whole project, with copies of the hidden tests in it.
    let hidden = suite.test_suites.iter().filter(|tests| tests.spec.hidden);
    let hidden_files = hidden.flat_map(|tests| &tests.setup().files).flat_map(WalkDir::new).flatten();
    let hidden_names: HashSet<String> = hidden_files.map(|entry| files::name_of(entry.path())).collect();

    let mut visible = Vec::new();
    for tests in suite.test_suites.iter().filter(|tests| !tests.spec.hidden) {
        let list = list_tests(context, tests, &[], Audience::Everyone)?;
        plan::test_weights(tests, &list)?;
        let prepared =
            context.builder.prepare_suite(&tests.spec.tool_settings).map_err(|error| tests.error(error))?;
        let mut solution_files = prepared.solution_files.clone();
        solution_files.retain(|path| !hidden_names.contains(&files::name_of(path)));
        visible.push(VisibleSuite { suite: tests, list, solution_files });
    }
    Ok(visible)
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
            add(&folder, "in a hidden group");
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

/// A kit that is being put together.
struct Kit {
    contents: Contents,
    secrets: Secrets,
}

impl Kit {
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
    fn add_allowed(&mut self, root: &Path) -> Result<()> {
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

    /// Adds the files of the overlays and the suites that a solution is given under any of `specs`.
    fn add_teachers_folders(&mut self, suite: &Suite, specs: &[&CaseSpec]) -> Result<()> {
        let protected = protected_paths(suite, &[], &[]);
        for settings in BTreeSet::<&ToolSettings>::from_iter(specs.iter().map(|spec| &*spec.tool_settings)) {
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

/// Returns the command that judges a student's work. `folder` is the assignment's in the zip at `out`.
fn command_for(out: &Path, folder: &Path) -> String {
    let zip = shell_words::quote(&files::name_of(out)).into_owned();
    // The folders around the assignment are not to be searched for cases.
    match folder.iter().count() {
        1 => format!("casejudge run {zip} --solution YOUR_WORK"),
        _ => format!(
            "unzip -qo {zip} && casejudge run {} --solution YOUR_WORK",
            shell_words::quote(&files::name_text(folder))
        ),
    }
}

fn readme(command: &str) -> String {
    format!(
        "# Checking your work\n\n\
         Install casejudge as your teacher describes. Then run this where you saved the zip file:\n\n    {command}\n\n\
         YOUR_WORK is the file, folder or zip that you will hand in. `AC` means that a case or a test has passed.\n\
         Open `reports/latest/index.html` to see what each failure expected.\n\n\
         Your work may also be graded on cases and tests that are not in this kit.\n"
    )
}
