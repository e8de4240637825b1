//! What a suite holds that solutions must not get at.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::build::ProtectedPaths;
use crate::model::{Case, Suite};
use crate::store::cache_folder;

impl Suite {
    /// `solutions` are the paths of all that are judged, and `others` are reports and outputs.
    pub(crate) fn secrets(&self, solutions: &[PathBuf], others: &[PathBuf]) -> ProtectedPaths {
        let mut secrets = ProtectedPaths::default();
        for folder in &self.case_folders {
            secrets.add_case_folder(folder);
        }
        for package in &self.packages {
            secrets.add_package(&package.path);
        }
        let overlays: BTreeSet<&PathBuf> =
            self.specs().filter_map(|spec| spec.tool_settings.overlay.as_ref()).collect();
        for folder in &overlays {
            secrets.add_overlay(folder);
        }
        if !overlays.is_empty() {
            secrets.add_case_parts(self.cases.iter().flat_map(Case::files));
            secrets.add_case_parts(self.specs().filter_map(|spec| spec.io.files.as_deref()));
        }
        // Only a folder can have cases inside it.
        if !overlays.is_empty() || solutions.iter().any(|path| path.is_dir()) {
            secrets.add_case_files(self.cases.iter().flat_map(Case::files));
        }
        let mut programs = Vec::new();
        for spec in self.specs() {
            let helpers =
                spec.jury_programs().chain(spec.validation.all_validators()).map(|helper| &helper.recipe);
            programs.extend(helpers.chain(&spec.validation.reference).map(|recipe| &recipe.path));
        }
        let scorers = self.packages.iter().flat_map(|package| package.scorers.values());
        programs.extend(scorers.map(|scorer| &scorer.recipe.path));
        let sources =
            self.cases.iter().flat_map(|case| &case.declared).flat_map(|declared| declared.sources());
        let mut programs: Vec<&Path> = programs.into_iter().map(PathBuf::as_path).chain(sources).collect();
        programs.sort_unstable();
        programs.dedup();
        for path in programs.into_iter().chain(others.iter().chain(&cache_folder()).map(PathBuf::as_path)) {
            secrets.close(path);
        }
        secrets.add_solutions(solutions);
        secrets
    }
}
