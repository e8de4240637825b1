//! `casejudge check --protocol`: lets another judge call casejudge as its checker.

use std::io::Write;
use std::path::Path;

use super::{Arguments, CaseFiles, check};
use crate::checkers::{Comparison, visible};
use crate::cli::{Exit, console};
use crate::error::{Error, Result};
use crate::files;
use crate::model::{CaseResult, Checker, Verdict};

const ICPC_ACCEPTED: Exit = Exit::Protocol(42);
const ICPC_REJECTED: Exit = Exit::Protocol(43);

/// One of testlib's results, in each of the forms in which a checker reports it.
struct TestlibOutcome {
    exit: Exit,
    /// The text that starts the line on standard error.
    label: &'static str,
    /// The value of the `outcome` attribute in an XML report.
    xml_name: &'static str,
}

const OK: TestlibOutcome = TestlibOutcome { exit: Exit::Protocol(0), label: "ok", xml_name: "accepted" };
const WRONG_ANSWER: TestlibOutcome =
    TestlibOutcome { exit: Exit::Protocol(1), label: "wrong answer", xml_name: "wrong-answer" };
/// A judge error. Every error must exit with 3 here, because testlib reads casejudge's usual 2 as a
/// presentation error by the solution.
const FAIL: TestlibOutcome = TestlibOutcome { exit: Exit::Protocol(3), label: "FAIL", xml_name: "fail" };

impl TestlibOutcome {
    fn print(&self, message: &str) {
        console::status(&format!("{} {message}", self.label));
    }

    fn xml(&self, message: &str) -> String {
        format!(
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?><result outcome = \"{}\">{}</result>",
            self.xml_name,
            quick_xml::escape::escape(message)
        )
    }
}

impl Arguments {
    /// Acts as an ICPC output validator, which reads the output from standard input and explains a rejection
    /// in `judgemessage.txt`.
    pub(super) fn act_as_icpc(&self) -> Result<Exit> {
        let [input, answer, feedback, flags @ ..] = &self.operands[..] else {
            return Err(Error::setup("the ICPC protocol takes INPUT ANSWER FEEDBACK_DIR [FLAGS...]"));
        };
        let flags: Vec<String> = flags.iter().map(files::name_text).collect();
        let checker = self.checker_with_flags(&flags)?;
        let result = check(checker, CaseFiles { input, output: Path::new("-"), answer: Some(answer) })?;
        if result.verdict == Verdict::Accepted {
            return Ok(ICPC_ACCEPTED);
        }
        write_line(&feedback.join("judgemessage.txt"), &result.explanation())?;
        Ok(ICPC_REJECTED)
    }

    /// Returns the chosen checker, configured with the validator flags that the calling judge passed.
    fn checker_with_flags(&self, flags: &[String]) -> Result<Checker> {
        match self.checker()? {
            checker if flags.is_empty() => Ok(checker),
            Checker::Compare(_) if self.checker == "icpc-default" => {
                Ok(Checker::Compare(Comparison::icpc_default(flags).map_err(Error::setup)?))
            }
            Checker::External(mut programs) => {
                for program in &mut programs {
                    program.arguments = flags.to_vec();
                }
                Ok(Checker::External(programs))
            }
            _ => Err(Error::setup(format!(
                "the `{}` checker takes no flags, but got `{}`",
                self.checker,
                flags.join(" ")
            ))),
        }
    }

    /// Acts as a testlib checker, which reports on standard error and in the report file if one is named.
    pub(super) fn act_as_testlib(&self) -> Exit {
        let (outcome, message) = match self.check_for_testlib() {
            Ok(result) if result.verdict == Verdict::Accepted => (OK, "the output is right".into()),
            Ok(result) => (WRONG_ANSWER, result.explanation()),
            Err(error) => (FAIL, visible::escape(&error.to_string()).into()),
        };
        outcome.print(&message);
        if let [_, _, _, report] = &self.operands[..] {
            let text = if self.appes { outcome.xml(&message) } else { message };
            if let Err(error) = write_line(report, &text) {
                FAIL.print(&error.to_string());
                return FAIL.exit;
            }
        }
        outcome.exit
    }

    fn check_for_testlib(&self) -> Result<CaseResult> {
        let ([input, output, answer] | [input, output, answer, _]) = &self.operands[..] else {
            return Err(Error::setup("the testlib protocol takes INPUT OUTPUT ANSWER [REPORT [-appes]]"));
        };
        check(self.checker()?, CaseFiles { input, output, answer: Some(answer) })
    }
}

fn write_line(path: &Path, line: &str) -> Result<()> {
    files::replace(path, |file| writeln!(file, "{line}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_testlib_report_escapes_its_message() {
        assert_eq!(
            WRONG_ANSWER.xml("1 < 2"),
            r#"<?xml version="1.0" encoding="UTF-8"?><result outcome = "wrong-answer">1 &lt; 2</result>"#
        );
    }
}
