//! Finds and describes cases by the patterns of a `[layout]`.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use bstr::ByteSlice;

use super::archive::UnpackedArchive;
use super::config::{LayoutConfig, MarkedOutputs, PathPattern};
use super::{case_files, walk};
use crate::checkers::encoding;
use crate::error::{Error, IoContext, Result};
use crate::files::{self, Content, name_text};
use crate::model::{
    CaseExtras, CaseSpec, ExpectedExit, ExpectedOutput, ExpectedText, InputKind, NAME_PLACEHOLDER,
    OutputChannel, ProvidedFile, Script,
};
use crate::units::Bytes;

const DEFAULT_PROGRAM: &str = "solution";
const MAX_MARKED_INPUT_SIZE: Bytes = Bytes::mib(64);
/// How much of an input is searched for the paths of the files that it uses.
const PATH_SEARCH_BYTES: usize = 64 << 10;

/// A `[layout]`, bound to the folder that its patterns are relative to.
pub(super) struct CustomLayout {
    config: Arc<LayoutConfig>,
    /// The resolved folder of the `casejudge.toml` that has the layout.
    root: PathBuf,
    /// The same folder, relative to the current directory if it is below that.
    display_root: PathBuf,
    /// The files that the `files` globs may match. They are listed once, on first use.
    candidates: OnceLock<Result<Vec<CandidateFile>, String>>,
}

/// A file that the layout's `files` may give to a case.
struct CandidateFile {
    /// The path below the layout's folder, which is also its path in the solution's working directory.
    relative: Arc<Path>,
    original: Arc<Path>,
    /// If the file is an expected output, the name of its case.
    expectation_of: Option<String>,
    /// Whether a glob without `{name}` matches the file, so that it is meant for every case.
    is_shared: bool,
    is_hidden: bool,
}

/// The role of a file in a layout, with the name of its case.
pub(super) enum LayoutFile {
    Input(String),
    AnswerWithoutInput(String),
}

impl CustomLayout {
    pub(super) fn new(config: Arc<LayoutConfig>, root: &Path) -> Self {
        Self {
            config,
            root: root.into(),
            display_root: files::relative_to_current_dir(root).into(),
            candidates: OnceLock::new(),
        }
    }

    /// Returns this layout for an archive in the layout's folder, as if the archive had been unpacked there.
    /// Returns `None` if the archive is elsewhere, or has no folder where the inputs would be.
    pub(super) fn within(&self, archive: &UnpackedArchive) -> Option<Self> {
        if files::folder_of(&archive.location) != self.root {
            return None;
        }
        let input_folder = self.config.input.before.rsplit_once('/').map_or("", |(folder, _)| folder);
        let mut roots = archive.root.ancestors().take_while(|root| root.starts_with(&archive.temporary));
        Some(Self::new(Arc::clone(&self.config), roots.find(|root| root.join(input_folder).is_dir())?))
    }

    /// Returns the pattern for inputs, for use in a message.
    pub(super) fn input_pattern(&self) -> String {
        name_text(self.path(&self.config.input, NAME_PLACEHOLDER))
    }

    /// Returns the role of the file at `resolved`, or `None` if it does not give rise to a case.
    pub(super) fn classify(&self, resolved: &Path) -> Option<LayoutFile> {
        let relative = name_text(resolved.strip_prefix(&self.root).ok()?);
        let LayoutConfig { input, answer, skip, .. } = &*self.config;
        if let Some(name) = self.input_name(&relative) {
            return (!skip.0.is_match(&relative)).then(|| LayoutFile::Input(name.into()));
        }
        let name = answer.as_ref()?.name_in(&relative)?;
        let is_orphan = self.path(input, name).symlink_metadata().is_err();
        let is_wanted = !skip.0.is_match(input.with(name)) && !skip.0.is_match(&relative);
        (is_orphan && is_wanted).then(|| LayoutFile::AnswerWithoutInput(name.into()))
    }

    /// Returns whether the folder at `resolved` could contain inputs.
    pub(super) fn may_have_inputs_in(&self, resolved: &Path) -> bool {
        let Ok(relative) = resolved.strip_prefix(&self.root) else { return false };
        let (folder, start) = (name_text(relative) + "/", &self.config.input.before);
        (folder.starts_with(start) || start.starts_with(&folder)) && !self.config.skip.0.is_match(relative)
    }

    /// Returns the case's name if `relative` is an input. A more specific pattern wins: `1.out.txt` belongs
    /// to `{name}.out.txt`, although `{name}.txt` matches it too.
    fn input_name<'a>(&self, relative: &'a str) -> Option<&'a str> {
        let input = &self.config.input;
        let mut others = self.config.expectations().chain(&self.config.args);
        let is_anothers =
            others.any(|other| other.is_narrower_than(input) && other.name_in(relative).is_some());
        if is_anothers { None } else { input.name_in(relative) }
    }

    /// Returns the input's resolved path up to the end of the name. The case id is made from it.
    pub(super) fn stem(&self, name: &str) -> PathBuf {
        self.root.join([&self.config.input.before, name].concat())
    }

    fn path(&self, pattern: &PathPattern, name: &str) -> PathBuf {
        self.display_root.join(pattern.with(name))
    }

    fn existing(&self, pattern: Option<&PathPattern>, name: &str) -> Option<PathBuf> {
        Some(self.path(pattern?, name)).filter(|path| path.symlink_metadata().is_ok())
    }

    pub(super) fn answer(&self, name: &str) -> Option<PathBuf> {
        self.existing(self.config.answer.as_ref(), name)
    }

    /// Builds the spec of the case `name` by adding its arguments, files and expected outputs to `shared`.
    /// `is_hidden` says whether a resolved path is in a hidden group.
    pub(super) fn case_spec(
        &self,
        name: &str,
        input: &Path,
        shared: &CaseSpec,
        is_hidden: &dyn Fn(&Path) -> bool,
    ) -> Result<CaseSpec> {
        let config = &*self.config;
        let marked = self.marked(input)?;
        let expected = |pattern: Option<&PathPattern>, marked: Option<Vec<u8>>| match pattern {
            Some(pattern) => Some(ExpectedText::File(self.path(pattern, name))),
            None => marked.map(ExpectedText::FromComments),
        };
        let mut expected_outputs = Vec::new();
        match expected(config.stderr.as_ref(), marked.stderr) {
            Some(expected) => {
                expected_outputs.push(ExpectedOutput { channel: OutputChannel::StandardError, expected })
            }
            None if shared.checking.checks_stderr => {
                expected_outputs.push(ExpectedOutput {
                    channel: OutputChannel::StandardError,
                    expected: ExpectedText::FromComments(Vec::new()),
                });
            }
            None => {}
        }
        let mut folders = Vec::new();
        for (relative, pattern) in &config.writes {
            let relative = PathBuf::from(relative.0.replace(NAME_PLACEHOLDER, name));
            folders.extend(relative.parent().map(PathBuf::from));
            if let Some(path) = self.existing(Some(pattern), name) {
                expected_outputs.push(ExpectedOutput {
                    channel: OutputChannel::File(relative),
                    expected: ExpectedText::File(path),
                });
            }
        }
        let exit = match self.existing(config.exit_code.as_ref(), name) {
            Some(path) => Some(case_files::read_exit_code(path)?),
            None => marked.exit_code.map(|code| ExpectedExit { code: Some(code.into()), file: None }),
        };
        let mut spec = shared.clone();
        let arguments_file = self.existing(config.args.as_ref(), name);
        if let Some(path) = &arguments_file {
            spec.io.arguments = case_files::read_arguments(path)?;
        }
        spec.extras = Some(Arc::new(CaseExtras {
            input: InputKind::FromLayout(config.input.with(name).into()),
            script: self.script(name),
            arguments_file,
            provided_files: self.given(name, input, &spec, is_hidden)?,
            folders,
            answer: expected(config.answer.as_ref(), marked.stdout)
                .unwrap_or(ExpectedText::FromComments(Vec::new())),
            exit,
            expected_outputs,
        }));
        Ok(spec)
    }

    fn script(&self, name: &str) -> Option<Script> {
        let line = self.config.run.as_deref()?.into();
        let program = self.config.program.as_deref().unwrap_or(DEFAULT_PROGRAM).into();
        Some(Script { line, program, name: name.into() })
    }

    /// Collects the expectations from the comments in `input`. The file is read only if the layout has
    /// `marks`.
    fn marked(&self, input: &Path) -> Result<MarkedOutputs> {
        let mut text = Vec::new();
        if !self.config.marks.is_empty() {
            text = Content::open(input)?.read_all(MAX_MARKED_INPUT_SIZE).cannot("read", input)?;
        }
        MarkedOutputs::in_text(&encoding::decode(&text), &self.config.marks, input)
    }

    /// Selects the files to copy into a case's working directory.
    ///
    /// A visible case gets no file from a hidden group. A case never gets its own expected output, and gets
    /// another case's only if its input or arguments mention that file.
    fn given(
        &self,
        name: &str,
        input: &Path,
        spec: &CaseSpec,
        is_hidden: &dyn Fn(&Path) -> bool,
    ) -> Result<Vec<ProvidedFile>> {
        if self.config.files.is_empty() {
            return Ok(Vec::new());
        }
        let mut case_globs = Vec::new();
        for glob in self.config.files.iter().filter(|glob| glob.0.contains(NAME_PLACEHOLDER)) {
            case_globs.push(glob.for_case(name).map_err(Error::setup)?);
        }
        let start = Content::open(input)?.head(PATH_SEARCH_BYTES).cannot("read", input)?;
        let mut text = encoding::decode(&start).into_owned();
        text.extend(spec.io.arguments.join(" ").bytes());

        let candidates = self
            .candidates
            .get_or_init(|| self.list_candidates(is_hidden).map_err(|error| error.to_string()));
        let mut given = Vec::new();
        for file in candidates.as_ref().map_err(Error::setup)? {
            let has_name = case_globs.iter().any(|glob| glob.is_match(&file.relative));
            if !(has_name || file.is_shared) || (file.is_hidden && !spec.hidden) {
                continue;
            }
            let is_mentioned = text.contains_str(file.relative.as_os_str().as_encoded_bytes());
            if file.expectation_of.as_deref().is_none_or(|owner| is_mentioned && owner != name) {
                let is_case_specific = has_name || is_mentioned;
                given.push(ProvidedFile {
                    destination: file.relative.clone(),
                    source: file.original.clone(),
                    is_case_specific,
                });
            }
        }
        Ok(given)
    }

    fn list_candidates(&self, is_hidden: &dyn Fn(&Path) -> bool) -> Result<Vec<CandidateFile>> {
        let mut shared_globs = Vec::new();
        let mut paths = Vec::new();
        for glob in &self.config.files {
            if !glob.0.contains(NAME_PLACEHOLDER) {
                shared_globs.push(glob.for_case("").map_err(Error::setup)?);
            }
            paths.extend(files_below(&self.root.join(glob.literal_prefix()))?);
        }
        paths.sort_unstable();
        paths.dedup();
        let mut candidates = Vec::new();
        for path in paths {
            let relative = path.strip_prefix(&self.root).unwrap_or(&path);
            candidates.push(CandidateFile {
                relative: relative.into(),
                original: self.display_root.join(relative).into(),
                expectation_of: self.owner_of_expectation(&name_text(relative)),
                is_shared: shared_globs.iter().any(|glob| glob.is_match(relative)),
                is_hidden: is_hidden(&files::resolve(&path)),
            });
        }
        Ok(candidates)
    }

    /// If `relative` is an expected output, returns the name of its case.
    fn owner_of_expectation(&self, relative: &str) -> Option<String> {
        if self.input_name(relative).is_some() {
            return None;
        }
        self.config.expectations().find_map(|pattern| pattern.name_in(relative)).map(String::from)
    }
}

/// Lists the files below `start`, except for hidden files, backups and the files of reports.
fn files_below(start: &Path) -> Result<Vec<PathBuf>> {
    let is_data = |entry: &walkdir::DirEntry| entry.depth() == 0 || !files::is_junk(entry.file_name());
    let mut paths = Vec::new();
    let mut report_files = HashSet::new();
    for entry in walkdir::WalkDir::new(start).follow_links(true).into_iter().filter_entry(is_data) {
        let entry = entry.cannot("read the layout's `files` in", start)?;
        if entry.file_type().is_dir() {
            report_files.extend(walk::files_of_report(entry.path()));
        } else if entry.file_type().is_file() && !report_files.contains(entry.path()) {
            paths.push(entry.into_path());
        }
    }
    Ok(paths)
}
