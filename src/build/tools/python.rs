//! Asks a Python where it is installed.

use std::path::{Path, PathBuf};

use super::{Tool, ask};

const QUESTION: &str = "import sys, site\n\
    for path in sys.executable, site.USER_BASE, site.USER_SITE, sys.prefix, getattr(sys, 'base_prefix', sys.prefix):\n \
    print('path:' + str(path))";

pub(super) fn locate(path: &Path) -> Result<Tool, String> {
    let answer = ask(path, &["-E", "-c", QUESTION])?;
    read_answer(&answer).ok_or_else(|| format!("`{}` did not say where it is installed", path.display()))
}

fn read_answer(answer: &str) -> Option<Tool> {
    let paths: Vec<PathBuf> =
        answer.lines().filter_map(|line| line.strip_prefix("path:")).map(PathBuf::from).collect();
    let [executable, user_base, installations @ ..] = &paths[..] else { return None };
    let environment = vec![("PYTHONUSERBASE".into(), user_base.into())];
    Some(Tool { path: executable.clone(), installations: installations.into(), environment })
}
