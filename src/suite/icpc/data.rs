//! The `data` folder: cases in lexicographic order, in their groups.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::super::{
    Case, Checker, Finish, Helper, ReadPackage, Remark, ScoreFiles, SelfTest, Settings, join, walk,
};
use super::groups::{self, GroupFile};
use super::metadata::{Metadata, Version};
use super::yaml::{Document, Words};
use crate::checkers::Comparison;
use crate::error::{Error, Result};
use crate::exec::program::Constants;
use crate::files::{self, name_text};
use crate::findings::Code;

pub(super) struct DataReader<'a> {
    pub(super) metadata: &'a Metadata,
    pub(super) constants: &'a Constants,
    /// With the package's validators, before any arguments.
    pub(super) base: Settings,
    pub(super) finish: Finish<'a>,
    pub(super) read: &'a mut ReadPackage,
}

/// A folder of test data.
struct Node {
    path: PathBuf,
    /// Below `data`.
    name: String,
    has_file: bool,
    file: GroupFile,
    /// Inputs, answers that have none, and subfolders, in order.
    entries: Vec<Entry>,
}

enum Entry {
    Input(PathBuf),
    LoneAnswer(PathBuf),
    Folder(Box<Node>),
}

impl Node {
    fn folders(&self) -> impl Iterator<Item = &Node> {
        self.entries
            .iter()
            .filter_map(|entry| if let Entry::Folder(node) = entry { Some(&**node) } else { None })
    }

    fn any(&self, holds: &dyn Fn(&GroupFile) -> bool) -> bool {
        holds(&self.file) || self.folders().any(|node| node.any(holds))
    }

    /// The cases in it, and in subfolders that are not groups.
    fn own_cases(&self, is_group: &dyn Fn(&Node) -> bool) -> usize {
        let below: usize =
            self.folders().filter(|node| !is_group(node)).map(|node| node.own_cases(is_group)).sum();
        below + self.entries.iter().filter(|entry| matches!(entry, Entry::Input(_))).count()
    }
}

/// What a group decides for its cases.
#[derive(Clone)]
struct Membership {
    name: String,
    score_files: ScoreFiles,
    worth: Option<f64>,
}

/// What holds for all of the test data.
#[derive(Clone, Copy)]
struct Style {
    /// Scores follow the legacy default grader, and every folder is a group.
    uses_grader: bool,
    scores_sample: bool,
}

impl DataReader<'_> {
    /// Returns a feature that the test data asks for and we do not have.
    pub(super) fn read(mut self, data: &Path) -> Result<Option<&'static str>> {
        let root = self.list(data, "", &GroupFile::default())?;
        let uses_grader = self.metadata.version == Version::Legacy || root.any(&GroupFile::has_old_scoring);
        let style = Style { uses_grader, scores_sample: uses_grader && !root.file.ignores_sample() };
        self.add(
            &root,
            &Membership { name: String::new(), score_files: ScoreFiles::Ignored, worth: None },
            style,
        )?;
        for (folder, accepted) in
            [("invalid_input", None), ("invalid_output", Some(false)), ("valid_output", Some(true))]
        {
            if data.join(folder).is_dir() {
                self.add_self_tests(&self.list(&data.join(folder), folder, &root.file)?, accepted)?;
            }
        }
        let unsupported = [
            (root.any(&GroupFile::has_custom_grader), "custom grader"),
            (root.any(&GroupFile::has_static_validation), "static validation"),
        ];
        Ok(unsupported.into_iter().find(|(is_used, _)| *is_used).map(|(_, feature)| feature))
    }

    fn group_file(&self, path: &Path, above: &GroupFile) -> Result<Option<GroupFile>> {
        let document = Document::read(path, |text| self.constants.substitute(text))?;
        document.map(|document| Ok(GroupFile::parse(&document, self.metadata)?.inheriting(above))).transpose()
    }

    fn list(&self, path: &Path, name: &str, above: &GroupFile) -> Result<Node> {
        if name.matches('/').count() >= walk::DEEPEST
            || path
                .ancestors()
                .skip(1)
                .any(|above| path.is_symlink() && files::resolve(above) == files::resolve(path))
        {
            return Err(Error::content(
                path,
                None,
                format!("the test data loops, or is over {} folders deep", walk::DEEPEST),
            ));
        }
        let own = groups::file_names(self.metadata.version)
            .iter()
            .find_map(|file| self.group_file(&path.join(file), above).transpose());
        let (has_file, file) =
            (own.is_some(), own.unwrap_or_else(|| Ok(GroupFile::default().inheriting(above)))?);
        let mut paths = files::visible_entries(path)?;
        paths.sort_by_cached_key(|path| {
            if path.is_dir() { path.file_name() } else { path.file_stem() }.map(ToOwned::to_owned)
        });
        let mut entries = Vec::new();
        for entry in paths {
            let (own_name, extension) =
                (name_text(entry.file_name().unwrap_or_default()), entry.extension().unwrap_or_default());
            if entry.is_dir() {
                if extension != "files" && (!name.is_empty() || own_name == "sample" || own_name == "secret")
                {
                    entries.push(Entry::Folder(self.list(&entry, &join(name, &own_name), &file)?.into()));
                }
            } else if extension == "in" && !name.is_empty() {
                entries.push(Entry::Input(entry));
            } else if extension == "ans"
                && !name.is_empty()
                && entry.with_extension("in").symlink_metadata().is_err()
            {
                entries.push(Entry::LoneAnswer(entry));
            }
        }
        entries.retain(|entry| !matches!(entry, Entry::Folder(node) if node.entries.is_empty()));
        Ok(Node { path: path.into(), name: name.into(), has_file, file, entries })
    }

    fn add(&mut self, node: &Node, above: &Membership, style: Style) -> Result<()> {
        let is_scoring = self.metadata.is_scoring;
        let is_group =
            |node: &Node| style.uses_grader || !is_scoring || !node.name.contains('/') || node.has_file;
        let membership = if is_group(node) {
            self.add_group(node, node.own_cases(&is_group), above, style)?
        } else {
            above.clone()
        };
        let shared = self.settings(&node.file, &membership, &node.path, None)?;
        for entry in &node.entries {
            match entry {
                Entry::Folder(inner) => self.add(inner, &membership, style)?,
                Entry::Input(input) => {
                    let case = self.case(node, input, &membership, &shared)?;
                    self.read.cases.push(case);
                }
                Entry::LoneAnswer(answer) => self.read.notes.push(lone_answer(answer)),
            }
        }
        Ok(())
    }

    fn add_group(
        &mut self,
        node: &Node,
        cases: usize,
        above: &Membership,
        style: Style,
    ) -> Result<Membership> {
        let fault = |cause: &str| Error::content(&node.path, None, cause);
        let mut group = self.read.group(&above.name, &node.name);
        group.cases = cases;
        let is_sample = node.name.split('/').next() == Some("sample");
        let mut worth = None;
        let score_files = match self.metadata.is_scoring {
            false if node.file.has_new_scoring() => {
                return Err(fault("a pass-fail problem cannot have scoring keys"));
            }
            false if style.uses_grader => ScoreFiles::Ignored,
            false => ScoreFiles::Forbidden,
            true if style.uses_grader => node.file.score_by_grader(&mut group, self.metadata),
            true if is_sample || node.name.is_empty() => {
                group.case_points = 0.0;
                ScoreFiles::Ignored
            }
            true => {
                let score_files =
                    node.file.score_by_aggregation(&mut group, node.name == "secret").map_err(fault)?;
                worth = group.points.map(|_| group.case_points);
                score_files
            }
        };
        group.unscored = self.metadata.is_scoring && node.name == "sample" && !style.scores_sample;
        for required in &node.file.require_pass.all {
            let name: Arc<str> = join(&self.read.package.scope, required).into();
            if required != "sample" && !self.read.groups.iter().any(|earlier| earlier.name == name) {
                return Err(fault(&format!(
                    "`require_pass` names `{required}`, which is not an earlier group"
                )));
            }
            group.requires.push(name);
        }
        self.read.groups.push(group);
        Ok(Membership { name: node.name.clone(), score_files, worth })
    }

    fn id(&self, node: &Node, file: &Path) -> String {
        join(&join(&self.read.package.scope, &node.name), &name_text(file.file_stem().unwrap_or_default()))
    }

    fn case(
        &self,
        node: &Node,
        input: &Path,
        membership: &Membership,
        shared: &Arc<Settings>,
    ) -> Result<Case> {
        let is_new = self.metadata.version != Version::Legacy;
        let own_path = input.with_extension("yaml");
        let own_file = if is_new { self.group_file(&own_path, &node.file)? } else { None };
        let files = Some(input.with_extension("files")).filter(|folder| is_new && folder.is_dir());
        let settings = match (&own_file, files) {
            (None, None) => Arc::clone(shared),
            (_, files) => {
                self.settings(own_file.as_ref().unwrap_or(&node.file), membership, &own_path, files)?
            }
        };
        let answer = Some(input.with_extension("ans")).filter(|answer| answer.symlink_metadata().is_ok());
        Ok(Case::new(self.id(node, input), input.into(), answer, settings))
    }

    fn settings(
        &self,
        file: &GroupFile,
        membership: &Membership,
        origin: &Path,
        files: Option<PathBuf>,
    ) -> Result<Arc<Settings>> {
        let all = |words: &Option<Words>| words.as_ref().map(|words| words.all.clone()).unwrap_or_default();
        let (flags, arguments) = (
            [self.metadata.validator_flags.clone(), all(&file.output_validator_args)].concat(),
            all(&file.args),
        );
        let with_flags = |helper: &Helper| Helper { arguments: flags.clone(), ..helper.clone() };
        let checker = match &self.base.checker {
            Some(Checker::Outside(helpers)) => Checker::Outside(helpers.iter().map(with_flags).collect()),
            _ => Checker::Compare(
                self.default_validator(&flags).map_err(|cause| Error::content(origin, None, cause))?,
            ),
        };
        let for_validator = |helper: &Helper| {
            let stem = name_text(helper.recipe.path.file_stem().unwrap_or_default());
            let by_name = file
                .input_validator_args
                .as_ref()
                .and_then(|words| words.by_name.get(&stem).or(words.by_name.get(&helper.name())));
            let own = by_name.map_or_else(|| all(&file.input_validator_args), |words| words.all.clone());
            Helper { arguments: [own, arguments.clone()].concat(), ..helper.clone() }
        };
        Ok((self.finish)(Settings {
            checker: Some(checker),
            interactor: self.base.interactor.as_ref().map(with_flags),
            validators: self.base.validators.iter().map(for_validator).collect(),
            group: join(&self.read.package.scope, &membership.name).into(),
            score_files: membership.score_files,
            worth: membership.worth,
            files,
            arguments,
            ..self.base.clone()
        }))
    }

    fn default_validator(&self, flags: &[String]) -> Result<Comparison, String> {
        let count = |flag: &str| flags.iter().filter(|own| *own == flag || *own == "float_tolerance").count();
        if self.metadata.version == Version::Final
            && count("float_absolute_tolerance").max(count("float_relative_tolerance")) > 1
        {
            return Err("the output validator's arguments set a tolerance twice".into());
        }
        Comparison::icpc_default(flags).map_err(|error| error.to_string())
    }

    fn add_self_tests(&mut self, node: &Node, accepted: Option<bool>) -> Result<()> {
        let membership = Membership { name: String::new(), score_files: ScoreFiles::Ignored, worth: None };
        let shared = self.settings(&node.file, &membership, &node.path, None)?;
        for entry in &node.entries {
            match entry {
                Entry::Folder(inner) => self.add_self_tests(inner, accepted)?,
                Entry::Input(input) => {
                    let (case, output) =
                        (self.case(node, input, &membership, &shared)?, input.with_extension("out"));
                    self.read
                        .package
                        .self_tests
                        .push(SelfTest { case, output: accepted.map(|accepted| (output, accepted)) });
                }
                Entry::LoneAnswer(answer) => self.read.notes.push(lone_answer(answer)),
            }
        }
        Ok(())
    }
}

/// In this format only an input declares a case.
fn lone_answer(path: &Path) -> Remark {
    Remark {
        code: Code::MissingInput,
        ..Remark::new(path, "this answer has no input, so nothing is judged on it")
    }
}
