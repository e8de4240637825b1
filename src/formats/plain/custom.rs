//! Reads cases by the patterns of a `[layout]`.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use bstr::ByteSlice;

use super::sidecars;
use crate::checkers::encoding;
use crate::error::{Error, IoContext, Result};
use crate::files::{self, Content, name_text};
use crate::formats::archive::Unpacked;
use crate::formats::config::{LayoutConfig, Marked, PathPattern};
use crate::formats::context::Context;
use crate::formats::walk;
use crate::model::{
    CaseExtras, CaseSpec, Channel, Expected, ExpectedExit, ExpectedOutput, GivenFile, InputKind, NAME_WORD,
    Script,
};
use crate::units::Bytes;

const USUAL_PROGRAM: &str = "solution";
const LARGEST_MARKED_INPUT: Bytes = Bytes::mib(64);
/// So much of an input is searched for the paths of the files that it uses.
const SEARCHED_FOR_PATHS: usize = 64 << 10;

pub(in crate::formats) struct CustomLayout {
    config: Arc<LayoutConfig>,
    /// The resolved folder of its `casejudge.toml`.
    root: PathBuf,
    /// The same from the current folder, if it lies there.
    shown_root: PathBuf,
    offered: OnceLock<Result<Vec<Offered>, String>>,
}

/// A file that `files` may match.
struct Offered {
    place: Arc<Path>,
    original: Arc<Path>,
    /// Set if it says what is expected of the case with this name.
    expectation_of: Option<String>,
    /// Whether a glob without `{name}` matches it.
    is_for_all: bool,
    is_hidden: bool,
}

/// What a file is to a layout, with the name of its case.
pub(super) enum Part {
    Input(String),
    AnswerWithoutInput(String),
}

impl CustomLayout {
    pub(in crate::formats) fn new(config: Arc<LayoutConfig>, root: &Path) -> Self {
        Self {
            config,
            root: root.into(),
            shown_root: files::from_here(root).into(),
            offered: OnceLock::new(),
        }
    }

    /// The same layout for an archive that lies in its own folder, as if that had been unpacked in place.
    /// `None` if the archive lies elsewhere, or has no folder where the inputs would be.
    pub(in crate::formats) fn within(&self, archive: &Unpacked) -> Option<Self> {
        if files::folder_of(&archive.location) != self.root {
            return None;
        }
        let input_folder = self.config.input.before.rsplit_once('/').map_or("", |(folder, _)| folder);
        let mut roots = archive.root.ancestors().take_while(|root| root.starts_with(&archive.temporary));
        Some(Self::new(Arc::clone(&self.config), roots.find(|root| root.join(input_folder).is_dir())?))
    }

    /// For a message.
    pub(in crate::formats) fn sought(&self) -> String {
        name_text(self.path(&self.config.input, NAME_WORD))
    }

    pub(super) fn part(&self, resolved: &Path) -> Option<Part> {
        let place = name_text(resolved.strip_prefix(&self.root).ok()?);
        let LayoutConfig { input, answer, skip, .. } = &*self.config;
        if let Some(name) = self.input_name(&place) {
            return (!skip.0.is_match(&place)).then(|| Part::Input(name.into()));
        }
        let name = answer.as_ref()?.name_in(&place)?;
        let is_orphan = self.path(input, name).symlink_metadata().is_err();
        let is_wanted = !skip.0.is_match(input.with(name)) && !skip.0.is_match(&place);
        (is_orphan && is_wanted).then(|| Part::AnswerWithoutInput(name.into()))
    }

    /// Whether inputs could lie in the folder at `resolved`.
    pub(in crate::formats) fn may_have_inputs_in(&self, resolved: &Path) -> bool {
        let Ok(place) = resolved.strip_prefix(&self.root) else { return false };
        let (folder, start) = (name_text(place) + "/", &self.config.input.before);
        (folder.starts_with(start) || start.starts_with(&folder)) && !self.config.skip.0.is_match(place)
    }

    /// `{name}.txt` leaves `1.out.txt` to `{name}.out.txt`.
    fn input_name<'a>(&self, place: &'a str) -> Option<&'a str> {
        let input = &self.config.input;
        let mut others = self.config.expectations().chain(&self.config.args);
        let is_anothers = others.any(|other| other.is_narrower_than(input) && other.name_in(place).is_some());
        if is_anothers { None } else { input.name_in(place) }
    }

    /// The input's resolved path, up to the end of the name.
    pub(super) fn stem(&self, name: &str) -> PathBuf {
        self.root.join([&self.config.input.before, name].concat())
    }

    fn path(&self, pattern: &PathPattern, name: &str) -> PathBuf {
        self.shown_root.join(pattern.with(name))
    }

    fn existing(&self, pattern: Option<&PathPattern>, name: &str) -> Option<PathBuf> {
        Some(self.path(pattern?, name)).filter(|path| path.symlink_metadata().is_ok())
    }

    pub(super) fn answer(&self, name: &str) -> Option<PathBuf> {
        self.existing(self.config.answer.as_ref(), name)
    }

    /// A case's own spec.
    pub(super) fn describe(
        &self,
        name: &str,
        input: &Path,
        shared: &CaseSpec,
        context: &Context,
    ) -> Result<CaseSpec> {
        let config = &*self.config;
        let marked = self.marked(input)?;
        let expected = |pattern: Option<&PathPattern>, marked: Option<Vec<u8>>| match pattern {
            Some(pattern) => Some(Expected::File(self.path(pattern, name))),
            None => marked.map(Expected::Marked),
        };
        let mut expected_outputs = Vec::new();
        match expected(config.stderr.as_ref(), marked.stderr) {
            Some(expected) => {
                expected_outputs.push(ExpectedOutput { channel: Channel::StandardError, expected })
            }
            None if shared.checking.checks_stderr => {
                expected_outputs.push(ExpectedOutput {
                    channel: Channel::StandardError,
                    expected: Expected::Marked(Vec::new()),
                });
            }
            None => {}
        }
        let mut folders = Vec::new();
        for (place, pattern) in &config.writes {
            let place = PathBuf::from(place.0.replace(NAME_WORD, name));
            folders.extend(place.parent().map(PathBuf::from));
            if let Some(path) = self.existing(Some(pattern), name) {
                expected_outputs
                    .push(ExpectedOutput { channel: Channel::File(place), expected: Expected::File(path) });
            }
        }
        let exit = match self.existing(config.exit_code.as_ref(), name) {
            Some(path) => Some(sidecars::read_exit_code(path)?),
            None => marked.exit_code.map(|code| ExpectedExit { code: code.into(), file: None }),
        };
        let mut spec = shared.clone();
        if let Some(path) = self.existing(config.args.as_ref(), name) {
            spec.io.arguments = sidecars::read_arguments(&path)?;
        }
        spec.extras = Some(Arc::new(CaseExtras {
            input: InputKind::LaidOut(config.input.with(name).into()),
            script: self.script(name),
            given: self.given(name, input, &spec, context)?,
            folders,
            answer: expected(config.answer.as_ref(), marked.stdout).unwrap_or(Expected::Marked(Vec::new())),
            exit,
            expected_outputs,
        }));
        Ok(spec)
    }

    fn script(&self, name: &str) -> Option<Script> {
        let line = self.config.run.as_deref()?.into();
        let program = self.config.program.as_deref().unwrap_or(USUAL_PROGRAM).into();
        Some(Script { line, program, name: name.into() })
    }

    fn marked(&self, input: &Path) -> Result<Marked> {
        let mut text = Vec::new();
        if !self.config.marks.is_empty() {
            text = Content::open(input)?.whole(LARGEST_MARKED_INPUT).cannot("read", input)?;
        }
        Marked::in_text(&encoding::decode(&text), &self.config.marks, input)
    }

    /// What is expected of a case is given only to another one that names that file.
    fn given(&self, name: &str, input: &Path, spec: &CaseSpec, context: &Context) -> Result<Vec<GivenFile>> {
        if self.config.files.is_empty() {
            return Ok(Vec::new());
        }
        let mut own_globs = Vec::new();
        for glob in self.config.files.iter().filter(|glob| glob.0.contains(NAME_WORD)) {
            own_globs.push(glob.for_case(name).map_err(Error::setup)?);
        }
        let start = Content::open(input)?.head(SEARCHED_FOR_PATHS).cannot("read", input)?;
        let mut text = encoding::decode(&start).into_owned();
        text.extend(spec.io.arguments.join(" ").bytes());

        let offered =
            self.offered.get_or_init(|| self.list_offered(context).map_err(|error| error.to_string()));
        let mut given = Vec::new();
        for file in offered.as_ref().map_err(Error::setup)? {
            let has_name = own_globs.iter().any(|glob| glob.is_match(&file.place));
            if !(has_name || file.is_for_all) || (file.is_hidden && !spec.hidden) {
                continue;
            }
            let is_mentioned = text.contains_str(file.place.as_os_str().as_encoded_bytes());
            if file.expectation_of.as_deref().is_none_or(|owner| is_mentioned && owner != name) {
                let is_own = has_name || is_mentioned;
                given.push(GivenFile { place: file.place.clone(), original: file.original.clone(), is_own });
            }
        }
        Ok(given)
    }

    fn list_offered(&self, context: &Context) -> Result<Vec<Offered>> {
        let mut shared_globs = Vec::new();
        let mut paths = Vec::new();
        for glob in &self.config.files {
            if !glob.0.contains(NAME_WORD) {
                shared_globs.push(glob.for_case("").map_err(Error::setup)?);
            }
            paths.extend(files_below(&self.root.join(glob.fixed_start()))?);
        }
        paths.sort_unstable();
        paths.dedup();
        let mut offered = Vec::new();
        for path in paths {
            let place = path.strip_prefix(&self.root).unwrap_or(&path);
            offered.push(Offered {
                place: place.into(),
                original: self.shown_root.join(place).into(),
                expectation_of: self.owner_of_expectation(&name_text(place)),
                is_for_all: shared_globs.iter().any(|glob| glob.is_match(place)),
                is_hidden: context.hides(&files::resolve(&path)),
            });
        }
        Ok(offered)
    }

    fn owner_of_expectation(&self, place: &str) -> Option<String> {
        if self.input_name(place).is_some() {
            return None;
        }
        self.config.expectations().find_map(|pattern| pattern.name_in(place)).map(String::from)
    }
}

fn files_below(start: &Path) -> Result<Vec<PathBuf>> {
    let is_data = |entry: &walkdir::DirEntry| entry.depth() == 0 || !files::is_litter(entry.file_name());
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
