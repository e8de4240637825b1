//! What the judge knows about the teacher's code that starts a solution.

/// The teacher's code in a program that has an overlay: a driver, tests, a script, or only modules for the student.
#[derive(Clone, Debug, Default)]
pub(crate) struct Driver {
    /// Whether the driver writes a status when it reaches its end. A driver in some languages cannot.
    pub(crate) writes_status: bool,
    /// Whether the driver checks the student's code itself, so that a right output alone is no pass.
    pub(crate) has_assertions: bool,
    /// Whether every answer of its cases is empty.
    pub(crate) expects_no_output: bool,
    /// The names of the teacher's source files, without their folders.
    pub(crate) file_names: Vec<String>,
    /// The text of the teacher's source files and scripts.
    pub(crate) text: String,
    /// The modules and headers that the teacher's files use and that can only be meant to be the student's.
    pub(crate) students_modules: Vec<String>,
}

impl Driver {
    /// The environment variable that holds the path at which a driver writes its status.
    ///
    /// The status is the target of a symbolic link. Every language makes one in a single call that allocates no
    /// memory, the first status stays, and reading it can neither block nor be led to another file.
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
    /// The start of the status of a driver that could not check the solution. The reason follows.
    pub(crate) const UNJUDGED: &str = "unjudged: ";
}
