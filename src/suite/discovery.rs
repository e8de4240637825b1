//! Searches the given paths, and hands each folder to the reader for its format.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::config::{self, Config};
use super::plain::{Context, PlainReader};
use super::walk::{self, Folder};
use super::{Overrides, ReadPackage, Remark, Settings, Suite, archive, icpc, natural_key, polygon};
use crate::error::{Error, IoContext, Result};
use crate::files::{self, folder_of};

/// One PATH argument.
struct Root {
    /// The folder to search, as the user wrote it.
    folder: PathBuf,
    resolved: PathBuf,
    /// If PATH is a file, or lies inside a package: the resolved path that cases must be at or under.
    only: Option<PathBuf>,
}

/// `skipped` are folders that hold no cases, such as solutions and reports.
pub(crate) fn discover(paths: &[PathBuf], overrides: &Overrides, skipped: &[PathBuf]) -> Result<Suite> {
    let mut suite = Suite::default();
    let roots = roots(paths, &mut suite)?;
    let anchor = files::common_folder(roots.iter().map(|root| root.resolved.as_path()));
    let skipped: Vec<_> = skipped.iter().map(|path| files::resolve(path)).collect();
    let mut search = Search {
        suite,
        plain: PlainReader::new(&anchor, overrides),
        packages: Vec::new(),
        anchor: &anchor,
        overrides,
    };
    for root in &roots {
        search.suite.private.push(root.resolved.clone());
        search.search(root, &skipped)?;
    }
    let suite = search.finish();
    if suite.cases.iter().any(|case| case.selected) {
        return Ok(suite);
    }
    if !suite.errors.is_empty() {
        return Err(Error::setup(
            suite.errors.iter().map(|error| error.text.as_str()).collect::<Vec<_>>().join("\n"),
        ));
    }
    let searched = paths.iter().map(|path| path.display().to_string()).collect::<Vec<_>>().join(", ");
    Err(Error::setup(format!(
        "no cases under {searched}. Looked for NAME.in or NAME.inp (with NAME.ans, .out or .expected), NAME with NAME.a, \
         input.txt, input/input0.txt, problem.yaml and problem.xml. `casejudge init` writes some to start from"
    )))
}

fn roots(paths: &[PathBuf], suite: &mut Suite) -> Result<Vec<Root>> {
    let mut roots = Vec::new();
    for path in paths {
        if !path.exists() {
            let hint =
                "no cases here: there is no such file or folder. `casejudge init` writes some to start from";
            std::fs::symlink_metadata(path).map_err(|_| Error::content(path, None, hint))?;
            std::fs::metadata(path).cannot("read", path)?;
        }
        let mut path = path.clone();
        if archive::is_archive(&path) {
            let (temporary, root) = archive::unpack(&path)?;
            suite.unpacked.push(temporary);
            path = root;
        }
        let is_marker = [icpc::FILE_NAME, polygon::FILE_NAME].iter().any(|marker| path.ends_with(marker));
        let folder = if path.is_dir() { path.as_path() } else { folder_of(&path) };
        let resolved = files::resolve(folder);
        let only =
            (!path.is_dir() && !is_marker).then(|| resolved.join(path.file_name().unwrap_or_default()));
        roots.push(match package_above(&resolved) {
            Some(package) => Root {
                folder: package.into(),
                resolved: package.into(),
                only: only.or(Some(resolved.clone())),
            },
            None => Root { folder: folder.into(), resolved, only },
        });
    }
    Ok(roots)
}

/// The package whose test data holds `folder`, unless a `casejudge.toml` is nearer.
fn package_above(folder: &Path) -> Option<&Path> {
    let mut below = folder.ancestors().take_while(|folder| !folder.join(config::FILE_NAME).exists());
    below.find_map(|data| {
        let marker = if data.ends_with("data") { icpc::FILE_NAME } else { polygon::FILE_NAME };
        data.parent().filter(|package| {
            (data.ends_with("data") || data.ends_with("tests")) && package.join(marker).is_file()
        })
    })
}

struct Search<'a> {
    suite: Suite,
    plain: PlainReader<'a>,
    packages: Vec<ReadPackage>,
    anchor: &'a Path,
    overrides: &'a Overrides,
}

impl Search<'_> {
    fn search(&mut self, root: &Root, skipped: &[PathBuf]) -> Result<()> {
        let mut outer = Arc::new(Context::default());
        for ancestor in root.resolved.ancestors().skip(1).collect::<Vec<_>>().into_iter().rev() {
            outer = self.enter(&outer, ancestor, Config::in_folder(ancestor)?);
        }
        let folders = walk::list(&root.folder, skipped, root.only.is_some());
        // `None` for a folder whose subfolders are not searched.
        let mut contexts: Vec<Option<Arc<Context>>> = Vec::with_capacity(folders.len());
        for folder in folders {
            let above = folder.parent.map_or(Some(&outer), |parent| contexts[parent].as_ref()).cloned();
            let context = above.filter(|_| !folder.holds_report || folder.parent.is_none());
            contexts.push(context.map(|above| self.read(root, folder, &above)).transpose()?.flatten());
        }
        Ok(())
    }

    fn enter(&mut self, above: &Arc<Context>, resolved: &Path, config: Option<Config>) -> Arc<Context> {
        if let Some(config) = &config {
            self.suite.languages.extend(config.languages.clone());
            self.suite.allow_read.extend(config.allow_read.iter().cloned());
            self.suite
                .expect
                .extend(config.expect.iter().map(|(name, choice)| (name.get_ref().clone(), choice.clone())));
        }
        above.enter(resolved, config.as_ref())
    }

    fn read(
        &mut self,
        root: &Root,
        mut folder: Folder,
        above: &Arc<Context>,
    ) -> Result<Option<Arc<Context>>> {
        let resolved = if folder.parent.is_none() {
            root.resolved.clone()
        } else {
            root.resolved.join(&folder.relative)
        };
        let config = if folder.has(config::FILE_NAME) { Config::in_folder(&folder.path)? } else { None };
        let name = files::name_text(resolved.strip_prefix(self.anchor).unwrap_or(&resolved));
        let reader = match () {
            _ if folder.has(icpc::FILE_NAME) => icpc::read,
            _ if folder.has(polygon::FILE_NAME) => polygon::read,
            _ => {
                let context = self.enter(above, &resolved, config);
                self.suite.private.append(&mut folder.link_targets);
                self.suite.errors.append(&mut folder.errors);
                self.plain.read(
                    folder,
                    (&name, &resolved),
                    &context,
                    root.only.as_deref(),
                    &mut self.suite.notes,
                );
                return Ok(Some(context));
            }
        };
        let base = Settings {
            ignored_codes: above.settings.ignored_codes.clone(),
            never_guess: true,
            home: Some(resolved.clone()),
            ..Settings::default()
        };
        let finish = |settings: Settings| {
            let settings = config.iter().fold(settings, |settings, config| config.apply(settings));
            Arc::new(self.overrides.apply(settings))
        };
        match reader(&folder.path, &name, base, &finish) {
            Ok(mut read) => {
                let hiding = above.enter(&resolved, config.as_ref());
                for case in &mut read.cases {
                    let input = resolved.join(case.input.strip_prefix(&folder.path).unwrap_or(&case.input));
                    case.selected = root.only.as_ref().is_none_or(|only| input.starts_with(only));
                    if hiding.hides(&input) {
                        Arc::make_mut(&mut case.settings).hidden = true;
                    }
                }
                self.add_package(read);
            }
            Err(error) => {
                self.suite.errors.push(Remark { text: error.to_string(), ..Remark::new(&folder.path, "") })
            }
        }
        self.enter(above, &resolved, config);
        Ok(None)
    }

    /// Several paths may name parts of one package.
    fn add_package(&mut self, read: ReadPackage) {
        match self.packages.iter_mut().find(|known| known.package.scope == read.package.scope) {
            Some(known) => known
                .cases
                .iter_mut()
                .zip(read.cases)
                .for_each(|(known, again)| known.selected |= again.selected),
            None => self.packages.push(read),
        }
    }

    fn finish(mut self) -> Suite {
        let mut suite = self.suite;
        suite.notes.extend(self.plain.second_answer_note());
        (suite.cases, suite.groups) = self.plain.finish();
        self.packages.sort_by_cached_key(|read| natural_key(&read.package.scope));
        for ReadPackage { mut package, cases, groups, notes } in self.packages {
            package.cases = suite.cases.len()..suite.cases.len() + cases.len();
            if package.scope.is_empty() {
                suite.groups.clear();
            }
            suite.cases.extend(cases);
            suite.groups.extend(groups);
            suite.notes.extend(notes);
            suite.packages.push(package);
        }
        // The order in which a disk lists its files must not show in a report.
        for remarks in [&mut suite.notes, &mut suite.errors] {
            remarks.sort_by(|left, right| left.text.cmp(&right.text));
            let mut seen = HashSet::new();
            remarks.retain(|remark| seen.insert(remark.text.clone()));
        }
        suite
    }
}
