//! Reads the JUnit XML that a suite's `run` line has written.

use std::time::Duration;

use roxmltree::{Document, Node};

use super::log::Outcome;

/// One `<testcase>`.
#[derive(Debug, PartialEq)]
pub(super) struct ReportedTest {
    /// The `classname`, if there is one, and the `name`.
    pub(super) name: String,
    pub(super) outcome: Outcome,
    pub(super) message: String,
    pub(super) printed: String,
    pub(super) wall: Option<Duration>,
}

/// Lists the tests in a report. The error says why it is none.
pub(super) fn parse(report: &[u8]) -> Result<Vec<ReportedTest>, String> {
    // Frameworks copy a test's output into the report, with characters that XML does not allow.
    let text = String::from_utf8_lossy(report)
        .replace(|byte: char| byte < ' ' && !"\t\n\r".contains(byte), "\u{fffd}");
    let document = Document::parse(text.trim_start()).map_err(|error| format!("is not XML: {error}"))?;
    Ok(document.descendants().filter(|node| node.has_tag_name("testcase")).map(read_test).collect())
}

fn read_test(test: Node) -> ReportedTest {
    let attribute = |name: &str| test.attribute(name).unwrap_or_default().trim();
    let named = |names: &'static [&str]| {
        test.children().filter(move |child| names.contains(&child.tag_name().name()))
    };
    let text_of = |node: Node| {
        let body: String = node.children().filter_map(|child| child.text()).collect();
        let summary = node.attribute("message").filter(|summary| !body.contains(summary.trim()));
        [summary.unwrap_or_default(), body.trim()].join("\n").trim().to_string()
    };
    let has = |names| named(names).next().is_some();
    let outcome = if has(&["failure"]) {
        Outcome::Failed
    } else if has(&["error"]) {
        Outcome::Raised
    } else if has(&["skipped"]) || ["notrun", "disabled"].contains(&attribute("status")) {
        Outcome::Disabled
    } else {
        Outcome::Passed
    };
    let (class, name) = (attribute("classname"), attribute("name"));
    ReportedTest {
        name: if class.is_empty() || class == name { name.into() } else { format!("{class}.{name}") },
        outcome,
        message: Vec::from_iter(named(&["failure", "error", "skipped"]).map(text_of)).join("\n"),
        printed: Vec::from_iter(named(&["system-out", "system-err"]).map(text_of)).join("\n"),
        wall: attribute("time").parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_way_of_not_passing_is_told_apart() {
        let report = "<testsuites><testsuite><testcase classname='A' name='ok' time='0.5'/>
            <testcase name='wrong'><failure message='1 != 2'><![CDATA[at a.c:3 \u{1b}]]></failure></testcase>
            <testcase classname='x y' name='x y'><error>boom</error><system-out>said</system-out></testcase>
            <testcase name='later'><skipped/></testcase><testcase name='DISABLED_a' status='notrun'/>
            </testsuite></testsuites>";
        let tests = parse(report.as_bytes()).unwrap();
        let found = Vec::from_iter(tests.iter().map(|test| (&*test.name, test.outcome, &*test.message)));
        let expected = [
            ("A.ok", Outcome::Passed, ""),
            ("wrong", Outcome::Failed, "1 != 2\nat a.c:3 \u{fffd}"),
            ("x y", Outcome::Raised, "boom"),
            ("later", Outcome::Disabled, ""),
            ("DISABLED_a", Outcome::Disabled, ""),
        ];
        assert_eq!(found, expected);
        assert_eq!((tests[0].wall, &*tests[2].printed), (Some(Duration::from_millis(500)), "said"));
        assert!(parse(b"<testsuite><testcase name='cut'>").is_err());
    }
}
