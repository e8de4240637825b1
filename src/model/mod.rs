//! The nouns that every other room speaks in. Nothing here reads or writes a file.

mod declaration;
mod driver;
mod evidence;
mod expectation;
mod extras;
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
mod run_info;
mod spec;
mod speed;
mod student;
mod suite;
pub(crate) mod template;
mod verdict;

pub(crate) use declaration::{
    ANSWER, AnswerSource, ContentCheck, Declaration, GeneratorCall, INPUT, OUTPUT, Origin, PartSource,
};
pub(crate) use driver::Driver;
pub(crate) use evidence::{Evidence, Excerpt};
pub(crate) use expectation::{Expectation, PathGlob, lies_within, within};
pub(crate) use extras::{
    CaseExtras, Channel, Expected, ExpectedExit, ExpectedOutput, GivenFile, INPUT_WORD, InputKind, NAME_WORD,
    Script,
};
pub(crate) use finding::{Code, Finding, Severity};
pub(crate) use fingerprint::Fingerprint;
pub(crate) use group::{Acceptance, Grade, GraderResult, Group, GroupGrade, Scoring, Standing};
pub(crate) use isolation::{IsolationMode, Protections};
pub(crate) use layer::{ProblemChoice, SettingsLayer};
pub(crate) use limits::Limits;
pub(crate) use patterns::{Mask, parse_pattern};
pub(crate) use recipe::{BuildFlag, Constants, Graders, Language, Recipe, RecipeId, ToolSettings};
pub use report::Report;
pub(crate) use report::{AssignedProblem, Build, FailingSince, Shard, Solution};
pub use result::CaseResult;
pub(crate) use run_info::{EarlierRun, RunInfo};
pub(crate) use spec::{
    CaseIo, CaseLimits, CaseScoring, CaseSpec, Checker, Checking, JuryProgram, PointScale, ScoreFiles,
    Validation,
};
pub(crate) use speed::{Measure, Speed, SpeedCheck, SpeedFinding};
pub(crate) use student::{CourseSystem, Member, Student};
pub(crate) use suite::{
    Case, Diagnostic, ExpectedVerdict, Fault, Package, PackageSolution, SelfTest, SelfTestKind, Suite, Timing,
};
pub(crate) use template::Template;
pub use verdict::Verdict;
pub(crate) use verdict::{VerdictChoice, VerdictCounts};

/// The file by which a folder is known to hold a report.
pub(crate) const REPORT_MARK: &str = ".casejudge-report";

/// For `skip_serializing_if`: fields that do not apply are left out.
pub(crate) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
