//! Decides which of the user's files may go into a solution.
//!
//! Isolation keeps a running program from the cases. But the judge itself gathers a solution's files, and follows
//! its links and includes with the user's rights, so it has to keep the same things out.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use super::BuildError;
use super::languages::{Languages, is_header};
use crate::files::{self, archive, folder_of, resolve_parent};
use crate::model::Recipe;

/// More than any system follows.
const MOST_LINKS: usize = 64;

/// What no solution may take from. All paths are resolved.
#[derive(Debug, Default)]
pub(crate) struct ProtectedPaths {
    /// Where cases were looked for. A solution and its headers may be there too.
    case_folders: Vec<PathBuf>,
    /// The cases' files without their extensions, so that a second answer is covered too.
    case_stems: HashSet<PathBuf>,
    /// Solutions, references, checkers, generators and reports. Links are not followed.
    closed: Vec<PathBuf>,
    /// Where the solutions that are links lead.
    link_targets: Vec<PathBuf>,
    /// Of a package, only the headers are shared.
    packages: Vec<PathBuf>,
    /// The overlays, which are among the closed paths too.
    overlays: Vec<PathBuf>,
    /// The files and folders that cases are made of. They are listed only if there is an overlay.
    case_parts: HashSet<PathBuf>,
}

impl ProtectedPaths {
    pub(crate) fn add_case_folder(&mut self, folder: &Path) {
        self.case_folders.push(files::resolve(folder));
    }

    pub(crate) fn add_case_files<'a>(&mut self, paths: impl Iterator<Item = &'a Path>) {
        let mut folders: HashMap<&Path, PathBuf> = HashMap::new();
        for path in paths {
            let folder = folders.entry(folder_of(path)).or_insert_with_key(|folder| files::resolve(folder));
            self.case_stems.insert(folder.join(path.file_stem().unwrap_or_default()));
        }
    }

    pub(crate) fn add_package(&mut self, folder: &Path) {
        self.packages.push(files::resolve(folder));
    }

    /// For what the user or the setter made, whose links can be believed.
    pub(crate) fn close(&mut self, path: &Path) {
        self.closed.push(files::resolve(path));
    }

    pub(crate) fn add_overlay(&mut self, folder: &Path) {
        self.close(folder);
        self.overlays.push(files::resolve(folder));
    }

    pub(crate) fn add_case_parts<'a>(&mut self, paths: impl Iterator<Item = &'a Path>) {
        self.case_parts.extend(paths.map(files::resolve));
    }

    /// Whether the file or folder at `path`, in the overlay at the resolved `root`, must stay out of students' programs.
    ///
    /// A folder of cases is not left out whole, since the teacher's tests may be in it.
    pub(crate) fn is_kept_from_overlay(&self, root: &Path, path: &Path, is_code: bool) -> bool {
        let place = resolve_parent(path);
        let is_secret = |path: &Path| {
            let holds_path = |folder: &PathBuf| path.starts_with(folder) && !root.starts_with(folder);
            // An overlay may link to a file that it shares with another.
            let is_shared = |folder: &PathBuf| self.overlays.contains(folder) && !place.starts_with(folder);
            let is_beside_a_case =
                !is_code && path.extension().is_some() && self.case_stems.contains(&path.with_extension(""));
            self.closed.iter().any(|folder| holds_path(folder) && !is_shared(folder))
                || self.link_targets.iter().chain(&self.packages).any(holds_path)
                || path.ancestors().any(|part| self.case_parts.contains(part) && !root.starts_with(part))
                || is_beside_a_case
                || (self.case_folders.iter().any(|archive| archive == path) && path.is_file())
        };
        let is_earlier_report = ["report.json", "index.html"].iter().all(|name| path.join(name).is_file());
        let is_settings = files::name_of(path).to_lowercase().trim_end_matches(".txt") == "casejudge.toml";
        is_earlier_report || is_settings || is_secret(&place) || is_secret(&files::resolve(path))
    }

    /// Call it last. A link counts only if it leads to a place of its own; otherwise one student could
    /// shut the others out of their files.
    pub(crate) fn add_solutions(&mut self, solutions: &[PathBuf]) {
        let locations: Vec<PathBuf> = solutions.iter().map(|path| resolve_parent(path)).collect();
        self.closed.extend(locations.iter().cloned());
        let links: Vec<&PathBuf> = locations.iter().filter(|path| path.is_symlink()).collect();
        let targets: Vec<PathBuf> = links.iter().map(|link| files::resolve(link)).collect();
        for (link, target) in links.into_iter().zip(&targets) {
            let others_inside = targets.iter().filter(|other| is_strictly_inside(other, target)).count();
            if others_inside < 2 && self.link_objection(link).is_none() {
                self.link_targets.push(target.clone());
            }
        }
        let admitted = self.link_targets.clone();
        self.link_targets.retain(|target| !admitted.iter().any(|outer| is_strictly_inside(target, outer)));
    }

    /// The paths that isolation must keep unreadable.
    pub(crate) fn private_paths(&self) -> Vec<PathBuf> {
        let closed = self.closed.iter().filter(|path| !path.is_symlink());
        closed.chain(&self.case_folders).chain(&self.link_targets).cloned().collect()
    }

    /// What is wrong with where a solution that is a link leads.
    fn link_objection(&self, link: &Path) -> Option<&'static str> {
        let mut hop = link.to_path_buf();
        for _ in 0..MOST_LINKS {
            let Ok(next) = fs::read_link(&hop) else { break };
            hop = resolve_parent(&folder_of(&hop).join(next));
            if self.is_closed_to(link, &hop) {
                return Some("cases or another program");
            }
        }
        let holds_others = self.closed.iter().any(|closed| closed.starts_with(&hop));
        holds_others.then_some("a folder that holds other programs")
    }

    /// Whether `path`, which is outside the solution at `home`, belongs to something else.
    fn is_closed_to(&self, home: &Path, path: &Path) -> bool {
        let holds_path = |folder: &PathBuf| path.starts_with(folder);
        self.closed.iter().any(holds_path)
            || (!is_header(path) && self.packages.iter().any(holds_path))
            || self.case_folders.iter().any(|folder| holds_path(folder) && !home.starts_with(folder))
    }
}

fn is_strictly_inside(path: &Path, folder: &Path) -> bool {
    path != folder && path.starts_with(folder)
}

/// The protected paths, as one program sees them.
pub(crate) struct AccessPolicy<'a> {
    protected: &'a ProtectedPaths,
    pub(crate) languages: &'a Languages,
    /// The program's own file or folder, resolved.
    pub(crate) home: PathBuf,
    /// False for the setter's programs, and without isolation.
    pub(crate) is_enforced: bool,
    /// Whether the setter made its links, which may then lead to the source of any other program.
    pub(crate) trusts_links: bool,
    /// Whether a lone file takes along the data files that it names. Only the setter's own programs do.
    pub(crate) takes_data_files: bool,
    /// For a student's submission, the only paths outside it that it may take from. `None` for any other program.
    allowed_outside: Option<Vec<PathBuf>>,
    /// The first path that was refused only for being outside those.
    first_refused: OnceLock<PathBuf>,
}

impl<'a> AccessPolicy<'a> {
    pub(crate) fn around(
        path: &Path,
        protected: &'a ProtectedPaths,
        languages: &'a Languages,
        is_enforced: bool,
    ) -> Self {
        Self {
            protected,
            languages,
            home: files::resolve(path),
            is_enforced,
            trusts_links: false,
            takes_data_files: false,
            allowed_outside: None,
            first_refused: OnceLock::new(),
        }
    }

    /// Takes from `recipe` whose program this is. `allowed` are the paths of `--allow-read`.
    pub(crate) fn fit_to(&mut self, recipe: &Recipe, allowed: &[PathBuf]) {
        self.trusts_links = recipe.is_jury_program;
        if recipe.is_from_student {
            let paths = allowed.iter().chain(&recipe.tool_settings.allow_read);
            self.allowed_outside = Some(paths.map(|path| files::resolve(path)).collect());
        }
    }

    /// Whether the program may have a resolved `path` outside its own, as far as `--allow-read` goes.
    fn is_allowed(&self, path: &Path) -> bool {
        self.allowed_outside.as_ref().is_none_or(|allowed| allowed.iter().any(|root| path.starts_with(root)))
    }

    /// The error for a submission that asked for source code outside itself. That may be a library which the teacher
    /// meant to allow, so it is no zero.
    pub(crate) fn refusal(&self) -> Option<BuildError> {
        self.first_refused.get().map(|path| {
            BuildError::Unsupported(format!(
                "it asks for {}, which is outside the submission; if students may use that, allow it with --allow-read",
                files::name_of(path)
            ))
        })
    }

    /// Returns the policy for a folder of the setter's own, from which nothing is withheld.
    pub(crate) fn unenforced_around(&self, path: &Path) -> Self {
        Self::around(path, self.protected, self.languages, false)
    }

    /// Refuses a solution that is a link to what it did not write.
    pub(crate) fn check_link(&self, path: &Path) -> Result<(), BuildError> {
        let link = resolve_parent(path);
        if !self.is_enforced || !link.is_symlink() || !link.exists() {
            return Ok(());
        }
        let is_source = self.languages.of_file(&link).is_some() && link.is_file();
        let objection = if is_source && !self.languages.is_code(&self.home) {
            Some("a file that is not source code")
        } else if self.trusts_links {
            None
        } else if self.protected.link_targets.contains(&self.home) {
            self.protected.link_objection(&link)
        } else {
            self.protected.link_objection(&link).or(Some("another solution"))
        };
        match objection {
            Some(what) => Err(BuildError::Rejected(format!("the solution is a link to {what}"))),
            None if !self.is_allowed(&self.home) => Err(BuildError::Unsupported(
                "the submission is a link that leads outside it; if that is meant, allow the folder above its target \
                 with --allow-read"
                    .into(),
            )),
            None => Ok(()),
        }
    }

    /// Whether the file or folder at a resolved `path` may be taken into the program.
    pub(crate) fn admits(&self, path: &Path) -> bool {
        if path.starts_with(&self.home) {
            return !self.is_foreign(path);
        }
        let is_shareable = path.is_dir() || self.languages.is_code(path) || path.ends_with("package.json");
        if !self.is_enforced {
            return true;
        }
        let is_library = is_shareable && !self.is_others(path);
        if is_library && !self.is_allowed(path) {
            self.first_refused.get_or_init(|| path.into());
            return false;
        }
        is_library
    }

    /// Whether `path` is in the program's own folder without being the program's, as a repository's cases do.
    fn is_foreign(&self, path: &Path) -> bool {
        let ProtectedPaths { case_folders, case_stems, closed, .. } = self.protected;
        let holds_path =
            |folder: &PathBuf| is_strictly_inside(folder, &self.home) && path.starts_with(folder);
        let is_case_file = case_stems.contains(&path.with_extension("")) && !self.languages.is_code(path);
        let unpacked = path.with_file_name(archive::without_extension(&files::name_of(path)));
        let is_archive_of_cases =
            unpacked != path && case_folders.contains(&unpacked) && unpacked != self.home;
        closed.iter().chain(case_folders).any(holds_path)
            || is_archive_of_cases
            || (is_case_file && path != self.home && path.is_file())
    }

    fn is_others(&self, path: &Path) -> bool {
        self.protected.is_closed_to(&self.home, path)
            || self.protected.link_targets.iter().any(|target| path.starts_with(target))
    }

    /// Whether a `#!` line may name this program. It is made readable, and may be run outside the sandbox
    /// to ask where it is installed, so it must be an installed tool and nobody's solution.
    pub(crate) fn admits_interpreter(&self, path: &Path) -> bool {
        let is_installed =
            path.is_absolute() && (folder_of(path).ends_with("bin") || folder_of(path).ends_with("shims"));
        let is_submitted = |path: PathBuf| path.starts_with(&self.home) || self.is_others(&path);
        // Any folder may be called `bin`, so a student gets only the system's, or else the tool of that name.
        let is_systems =
            ["/bin", "/usr/bin", "/usr/local/bin"].iter().any(|bin| folder_of(path) == Path::new(bin));
        let is_open = is_systems || self.is_allowed(&files::resolve(path));
        !self.is_enforced
            || (is_installed
                && is_open
                && !is_submitted(resolve_parent(path))
                && !is_submitted(files::resolve(path)))
    }
}
