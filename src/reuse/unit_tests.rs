//! The cache of the results of `[[tests]]` suites. A suite is cached whole, under the limits that it ran with.

use std::time::SystemTime;

use serde::{Deserialize, Serialize};
use tracing::debug;

use super::{ResultCache, VERSION};
use crate::error::Result;
use crate::exec::{LeaseOptions, ReadLog};
use crate::identity;
use crate::judge::{SuiteResults, SuiteRun, TimePolicy};
use crate::store::{Dependencies, Key};

/// The record of one suite's run.
#[derive(Serialize, Deserialize)]
struct CachedSuite {
    results: SuiteResults,
    dependencies: Dependencies,
}

impl ResultCache<'_> {
    /// Returns the cached results of `run`, or else executes it and records its reads in `log`. It also returns
    /// whether the results were reused.
    pub(crate) fn run_suite(&self, run: SuiteRun, log: &ReadLog) -> Result<(SuiteResults, bool)> {
        let limits = run.time.limits(run.spec).judged;
        let program = identity::program_key(run.program, &limits, self.cache);
        let isolation = self.context.sandbox.protections().list();
        let ingredients = (
            program,
            run.list,
            limits,
            run.spec.hidden,
            run.program.driver.is_some(),
            isolation,
            self.machine,
        );
        let key = Key::of("suite", VERSION, &(env!("CARGO_PKG_VERSION"), ingredients));
        if let Some(mut cached) = self.cache.large_record::<CachedSuite>(key)
            && cached.dependencies.are_current(self.cache)
        {
            debug!("Reusing the suite's cached results.");
            for (_, result) in &mut cached.results.tests {
                result.is_independent_of_case =
                    result.verdict == crate::model::Verdict::CompileError && run.spec.hidden;
            }
            return Ok((cached.results, true));
        }

        let began = SystemTime::now();
        let lease_options = LeaseOptions { cancel: run.lease_options.cancel, ..log.lease_options() };
        let results =
            SuiteRun { lease_options, time: TimePolicy { is_cached: true, ..run.time }, ..run }.execute()?;
        let Some(reads) = results.reads.to_log().filter(|_| !results.is_uncertain) else {
            debug!("Not caching the suite's results, since another run may give others.");
            return Ok((results, false));
        };
        match Dependencies::store(self.cache, &reads, began, |_| false) {
            Ok(Some(dependencies)) => {
                let cached = CachedSuite { results, dependencies };
                self.note_error(self.cache.put_record(key, &cached));
                Ok((cached.results, false))
            }
            unstored => {
                self.note_error(unstored.map(drop));
                Ok((results, false))
            }
        }
    }
}
