//! The teacher's test driver, which starts a student's code, and the statuses by which it reports to the
//! judge.

/// A description of the teacher's code in a program that has an overlay. That code may be a driver, tests, a
/// script, or only modules for the student to import.
#[derive(Clone, Debug, Default)]
pub(crate) struct Driver {
    /// Whether the driver writes a status when it reaches its end. In some languages it cannot.
    pub(crate) writes_status: bool,
    /// Whether the driver checks the student's code itself, so that correct output alone is not a pass.
    pub(crate) has_assertions: bool,
    /// Whether the answer is empty in every case that the program is judged on.
    pub(crate) expects_no_output: bool,
    /// The names of the teacher's source files, without their folders.
    pub(crate) file_names: Vec<String>,
    /// The text of the teacher's source files and scripts.
    pub(crate) text: String,
    /// The modules and headers that the teacher's files use and that the student must therefore provide.
    pub(crate) student_modules: Vec<String>,
}

impl Driver {
    /// The environment variable that holds the path at which a driver writes its status.
    ///
    /// The status is stored as the target of a symbolic link. Every language can create one in a single call
    /// that allocates no memory, a later status cannot overwrite the first, and reading it can neither block
    /// nor be redirected to another file.
    pub(crate) const STATUS_VARIABLE: &str = "CASEJUDGE_DRIVER_STATUS";
    /// The status of a driver that has reached its end.
    pub(crate) const FINISHED: &str = "finished";
    /// The status of a run in which a test framework has passed all of the tests.
    pub(crate) const PASSED: &str = "passed";
    /// The status of a driver that has reached its end, but has assertions and ran none of them.
    pub(crate) const UNCHECKED: &str = "unchecked";
    /// The status of a run in which a check has failed where the exit code may not show it, as in another thread.
    pub(crate) const FAILED: &str = "failed";
    /// The status of a driver whose program ran out of work while the driver was waiting for something.
    pub(crate) const WAITING: &str = "waiting";
    /// The prefix of the status of a driver that could not check the solution. The reason follows it.
    pub(crate) const UNJUDGED: &str = "unjudged: ";
}
