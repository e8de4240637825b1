//! Makes the command that runs a suite with unittest or pytest.

use super::{Site, own_sources};
use crate::build::BuildError;
use crate::exec::Command;
use crate::model::Framework;
use crate::resolve::unit_tests::TeachersFiles;

/// The modules of the runners, and a script that starts each. Python would compile a longer script on every run.
const SOURCES: [(&str, &str); 6] = [
    ("casejudge_log.py", include_str!("python/casejudge_log.py")),
    ("casejudge_stubs.py", include_str!("python/casejudge_stubs.py")),
    ("casejudge_unittest.py", include_str!("python/casejudge_unittest.py")),
    ("casejudge_pytest.py", include_str!("python/casejudge_pytest.py")),
    ("run_unittest.py", "import casejudge_unittest\ncasejudge_unittest.main()\n"),
    ("run_pytest.py", "import casejudge_pytest\ncasejudge_pytest.main()\n"),
];

/// The runner's arguments are the files of tests, `--`, and the teacher's other files.
pub(super) fn command(
    site: Site,
    framework: Framework,
    files: &TeachersFiles,
) -> Result<Command, BuildError> {
    let python = site.runtime("python3")?;
    let runners = site.store(&own_sources(&SOURCES), &python.identity(), |dir| {
        dir.run(python.command(&["-m", "compileall", "-q", "--invalidation-mode", "unchecked-hash", "."]))?;
        Ok(None)
    })?;
    let script = if framework == Framework::Pytest { "run_pytest.py" } else { "run_unittest.py" };
    let mut command = python.command(&["-B"]);
    command.push(runners.folder.join(script));
    command.needs.readable.push(runners.folder);
    files.test_files.iter().for_each(|path| command.push(path));
    command.push("--");
    files.tree().paths().for_each(|path| command.push(path));
    // Tests with parameters from a set must come in the same order in every process.
    command.set("PYTHONHASHSEED", "0");
    if site.setup().is_hidden {
        command.set("CASEJUDGE_HIDDEN", "1");
    }
    Ok(command)
}
