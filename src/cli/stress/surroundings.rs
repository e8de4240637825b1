//! The package or configured set that `stress` is run in.

use std::path::{Path, PathBuf};
use std::time::Duration;

use globset::Glob;

use crate::cancel::Cancel;
use crate::engine::{Plan, Request, Session, Steering};
use crate::error::{Error, Result};
use crate::formats::{self, Setting, config};
use crate::model::{CaseSpec, IsolationMode, Package, SettingsLayer, Suite};
use crate::report::Recorder;
use crate::report::progress::ProgressSink;

pub(super) struct Surroundings {
    pub(super) spec: CaseSpec,
    /// Empty outside a package.
    pub(super) suite: Suite,
    /// Whose settings these are, if anybody's.
    pub(super) home: Option<PathBuf>,
    /// Whether a case that is saved in the output folder gets the same ones.
    holds_output: bool,
    /// Of the package's case whose spec this is.
    model_case: usize,
}

impl Surroundings {
    /// Those of the folder for failing cases, or else of the current one.
    pub(super) fn find(out: &Path, flags: &SettingsLayer) -> Result<Self> {
        // A package has no use for a built-in problem's inputs.
        let fits = |setting: &Setting| setting.package.is_none() || flags.problem.is_none();
        if let Some(setting) = formats::setting_in(out, flags)?.filter(fits) {
            return Ok(Self::of(setting, true));
        }
        if flags.problem.is_none()
            && let Some(setting) = formats::setting_in(Path::new("."), flags)?
        {
            return Ok(Self::of(setting, false));
        }
        let spec = CaseSpec { tool_settings: config::nearby_toolset()?, ..CaseSpec::default() }
            .under(flags)
            .settled();
        Ok(Self { spec, suite: Suite::default(), home: None, holds_output: true, model_case: 0 })
    }

    fn of(setting: Setting, holds_output: bool) -> Self {
        let (suite, model_case) = setting.package.unwrap_or_default();
        Self { spec: setting.spec, suite, home: Some(setting.home), holds_output, model_case }
    }

    pub(super) fn package(&self) -> Option<&Package> {
        self.suite.packages.first()
    }

    /// Whether `run` would judge the saved case at `input` by these settings. A package has its own ideas of a case.
    pub(super) fn finds(&self, input: &Path) -> bool {
        let is_in_package = || {
            formats::discover(&[input.into()], &SettingsLayer::default(), &[])
                .is_ok_and(|suite| !suite.packages.is_empty())
        };
        self.holds_output && (self.package().is_none() || is_in_package())
    }

    /// Where a package states no time limit, it is derived as a run of `solution` on one case derives it.
    pub(super) fn settle_time_limit(
        &mut self,
        solution: &Path,
        isolation: IsolationMode,
        cancel: &Cancel,
    ) -> Result<()> {
        let Some(package) = self.package().filter(|_| self.spec.limits.time.is_none()) else { return Ok(()) };
        let case = &self.suite.cases[self.model_case];
        let mut plan = Plan::make(Request {
            paths: vec![package.path.clone()],
            filter: vec![Glob::new(&globset::escape(&case.id)).map_err(Error::setup)?],
            programs: vec![solution.into()],
            ..Request::default()
        })?;
        let mut recorder = Recorder::in_memory();
        let mut progress = ProgressSink::default();
        Session::new(isolation, cancel)?.run(&mut plan, Steering::default(), |event| {
            progress.take(&event);
            recorder.take(event);
        })?;
        cancel.check()?;
        let report = recorder.into_report();
        if let Some(result) = report.results.iter().find(|result| !result.verdict.is_judged()) {
            return Err(Error::setup(result.explanation()));
        }
        let group = report.groups.iter().find(|group| group.name == case.spec.scoring.group);
        let millis = group.and_then(|group| group.time_limit_ms);
        self.spec.limits.time = millis.map(|millis| Duration::from_secs_f64(millis / 1000.0));
        Ok(())
    }
}
