//! The data types that the other modules share. Nothing here reads or writes a file.
//!
//! The types fall into three families, in the order in which a run meets them.
//!
//! **What to judge.** Discovery reads every layout and package format into one [`Suite`] of [`Case`]s,
//! [`Group`]s and [`Package`]s, so later stages need not know any format.
//!
//! - `suite.rs`, `group.rs`: the suite and its contents.
//! - `spec.rs`, `extras.rs`, `limits.rs`, `patterns.rs`: a case's [`CaseSpec`], which says how to run, check
//!   and score it.
//! - `layer.rs`: the [`SettingsLayer`]s (package, `casejudge.toml`, flags) from which a spec is computed.
//! - `declaration.rs`: how to generate the files of a case that is not stored on disk.
//! - `unit_tests.rs`: suites of unit tests, whose tests become cases.
//! - `expectation.rs`: the verdicts that a solution is expected to get.
//!
//! **What to build.** A [`Recipe`] (`recipe.rs`) describes a program before it is built. `template.rs` has
//! the command lines of languages, and `driver.rs` describes a teacher's test driver.
//!
//! **What came of it.** A [`Report`] (`report.rs`) holds a [`CaseResult`] (`result.rs`) for each solution on
//! each case. Its other parts are in `verdict.rs`, `evidence.rs`, `grade.rs`, `speed.rs`, `student.rs`,
//! `adjustment.rs`, `isolation.rs` and `fingerprint.rs`. `validate` reports [`Finding`]s (`finding.rs`) instead.
//!
//! # Changing a serialised type
//!
//! The types that derive `JsonSchema` define `report.json`. A field may be added, but its serialised name and
//! its meaning never change. Their doc comments become the descriptions in `reports/report.schema.json`, so
//! write them for a user and regenerate that file with `casejudge schema`. A doc comment on an enum's variant
//! changes the shape of the schema, so some enums explain their variants in the type's comment.

mod adjustment;
mod declaration;
mod driver;
mod evidence;
mod expectation;
mod extras;
mod finding;
mod fingerprint;
mod grade;
mod group;
mod isolation;
mod layer;
mod limits;
mod package_summary;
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
mod unit_tests;
mod verdict;

pub(crate) use adjustment::{Adjustment, AdjustmentSheet};
pub(crate) use declaration::{
    ANSWER, AnswerSource, ContentCheck, Declaration, GeneratorCall, INPUT, OUTPUT, PartSource,
    SourceLocation, cause_of_failure,
};
pub(crate) use driver::Driver;
pub(crate) use evidence::{Evidence, Excerpt, GivenFile};
pub(crate) use expectation::{Expectation, PathGlob, is_within, relative_to};
pub(crate) use extras::{
    CaseExtras, ExpectedExit, ExpectedOutput, ExpectedText, INPUT_PLACEHOLDER, InputKind, NAME_PLACEHOLDER,
    OutputChannel, ProvidedFile, Script,
};
pub(crate) use finding::{Finding, FindingCode, Severity};
pub(crate) use fingerprint::Fingerprint;
pub(crate) use grade::{Grade, GradeSummary, GraderResult, GroupGrade};
pub(crate) use group::{Acceptance, Group, Scoring};
pub(crate) use isolation::{IsolationMode, Protections};
pub(crate) use layer::{ProblemChoice, SettingsLayer};
pub(crate) use limits::Limits;
pub(crate) use package_summary::{PackageSummary, TimeBound, TimeLimitMargins};
pub(crate) use patterns::{Mask, parse_pattern};
pub(crate) use recipe::{BuildFlag, Constants, Graders, Language, Recipe, RecipeId, ToolSettings};
pub use report::Report;
pub(crate) use report::{AssignedProblem, Build, FailingSince, Shard, Solution};
pub use result::CaseResult;
pub(crate) use run_info::{EarlierRun, RunInfo};
pub(crate) use spec::{
    CaseIo, CaseLimits, CaseScoring, CaseSpec, Checker, Checking, JuryProgram, Kit, PointScale, ScoreFiles,
    Validation,
};
pub(crate) use speed::{Measure, Speed, SpeedCheck, SpeedFinding};
pub(crate) use student::{CourseSystem, Member, Student};
pub(crate) use suite::{
    Case, CaseError, Diagnostic, ExpectedVerdict, Package, PackageSolution, SelfTest, SelfTestKind, Suite,
    TimeLimitRules, UnpackedFolder,
};
pub(crate) use template::CommandTemplate;
pub(crate) use unit_tests::{
    Framework, FromReference, REPORT_PLACEHOLDER, TestList, TestRunner, TestSetup, TestSuite, UnitTest,
};
pub use verdict::Verdict;
pub(crate) use verdict::{AllowedVerdicts, VerdictCounts};

/// The name of the marker file that identifies a report folder.
pub(crate) const REPORT_MARKER: &str = ".casejudge-report";
/// The name of the file in which `export` records the marks that it has written.
pub(crate) const MARKS_RECORD: &str = ".casejudge-marks";
/// The name of the file in which `export` records the adjustments that it has applied.
pub(crate) const ADJUSTMENTS_RECORD: &str = ".casejudge-adjustments";
/// The name of the file at the top of a kit for students that lists the kit's files, one on each line.
pub(crate) const KIT_MARKER: &str = ".casejudge-kit";

/// Returns whether `value` is its type's default. Reports omit such fields through `skip_serializing_if`.
pub(crate) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
