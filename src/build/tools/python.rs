//! Asks a Python where it is installed.

use std::fs;
use std::path::{Path, PathBuf};

use super::{Tool, ask, identity_of};
use crate::store::{Key, LazyCache};

const QUESTION: &str = "import sys, site\n\
    for path in sys.executable, site.USER_BASE, site.USER_SITE, sys.prefix, getattr(sys, 'base_prefix', sys.prefix):\n \
    print('path:' + str(path))";

/// Finds out where the Python at `path` is installed.
///
/// Starting PyPy can take longer than the rest of a run that has nothing to do, so the answer is cached. A shim's is
/// not, since it may choose another Python each time.
pub(super) fn locate(path: &Path, cache: Option<&LazyCache>) -> Result<Tool, String> {
    let (cache, key) = (cache.and_then(|cache| cache.get().ok()), key_of_answer(path));
    if let Some(tool) = cache.and_then(|cache| read_answer(&cache.record::<String>(key)?)) {
        return Ok(tool);
    }
    let answer = ask(path, &["-E", "-c", QUESTION])?;
    let tool = read_answer(&answer)
        .ok_or_else(|| format!("`{}` did not say where it is installed", path.display()))?;
    if let Some(cache) = cache.filter(|_| tool.path == path && !tool.is_script()) {
        // If it cannot be kept, the next run asks again.
        let _ = cache.put_record(key, &answer);
    }
    Ok(tool)
}

/// The cache key of the answer, which depends on the executable, on any virtual environment around it, and on where the user's packages go.
fn key_of_answer(path: &Path) -> Key {
    let settings: Vec<_> =
        path.ancestors().skip(1).take(2).map(|folder| fs::read(folder.join("pyvenv.cfg")).ok()).collect();
    let variables = ["HOME", "PYTHONUSERBASE"].map(std::env::var_os);
    Key::of("python", 1, &(QUESTION, path.as_os_str(), identity_of(path), settings, variables))
}

fn read_answer(answer: &str) -> Option<Tool> {
    let paths: Vec<PathBuf> =
        answer.lines().filter_map(|line| line.strip_prefix("path:")).map(PathBuf::from).collect();
    let [executable, user_base, installations @ ..] = &paths[..] else { return None };
    let environment = vec![("PYTHONUSERBASE".into(), user_base.into())];
    Some(Tool { path: executable.clone(), installations: installations.into(), environment })
}
