//! The nouns that every other room speaks in. Nothing here reads or writes a file.

mod circumstances;
mod declaration;
mod driver;
mod evidence;
mod expectation;
mod finding;
mod fingerprint;
mod group;
mod isolation;
mod layer;
mod limits;
mod patterns;
mod recipe;
mod report;
mod result;
mod routine;
mod spec;
mod speed;
mod student;
mod suite;
pub(crate) mod template;
mod verdict;

pub(crate) use circumstances::{Circumstances, EarlierRun};
pub(crate) use declaration::{
    ANSWER, AnswerSource, Declaration, GeneratorCall, Given, INPUT, OUTPUT, Origin, Promise,
};
pub(crate) use driver::Driver;
pub(crate) use evidence::{Evidence, Excerpt};
pub(crate) use expectation::{Expectation, PathGlob, lies_within, within};
pub(crate) use finding::{Code, Finding, Severity};
pub(crate) use fingerprint::Fingerprint;
pub(crate) use group::{Acceptance, Grade, Group, GroupGrade, Ruling, Scoring, Standing};
pub(crate) use isolation::{IsolationMode, Protections};
pub(crate) use layer::{Layer, ProblemChoice};
pub(crate) use limits::Limits;
pub(crate) use patterns::{Mask, parse_pattern};
pub(crate) use recipe::{BuildFlag, Constants, Graders, Language, Recipe, RecipeId, Toolset};
pub use report::Report;
pub(crate) use report::{AssignedProblem, Build, Onset, Shard, Solution};
pub use result::CaseResult;
pub(crate) use routine::{
    Channel, Demand, Expected, ExpectedExit, GivenFile, INPUT_WORD, InputKind, NAME_WORD, Routine, Script,
};
pub(crate) use spec::{
    CaseIo, CaseLimits, CaseScoring, CaseSpec, Checker, Checking, Helper, PointScale, ScoreFiles, Validation,
};
pub(crate) use speed::{Measure, Speed, SpeedCheck, SpeedFinding};
pub(crate) use student::{CourseSystem, Member, Student};
pub(crate) use suite::{
    Case, Claim, ExpectedVerdict, Fault, Package, PackageSolution, Remark, SelfTest, Suite, Timing,
};
pub(crate) use template::Template;
pub use verdict::Verdict;
pub(crate) use verdict::{Tally, VerdictChoice};

/// The file by which a folder is known to hold a report.
pub(crate) const REPORT_MARK: &str = ".casejudge-report";

/// For `skip_serializing_if`: fields that do not apply are left out.
pub(crate) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
