//! Writes JUnit XML as a stream, since a tree of a million test cases would take too much memory.
//!
//! Control characters are escaped in all text, because XML cannot hold them even as entities.

use std::borrow::Cow;
use std::io::{self, Write};

use quick_xml::events::attributes::Attribute;
use quick_xml::events::{BytesDecl, BytesEnd, BytesStart, BytesText, Event};

use crate::checkers::visible::escape;

#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Status {
    #[default]
    Passed,
    Failure,
    Error,
    Skipped,
}

/// One `<testcase>` element. Its text need not be escaped.
#[derive(Default)]
pub(crate) struct TestCase<'a> {
    pub(crate) name: Cow<'a, str>,
    pub(crate) status: Status,
    pub(crate) file: Option<&'a str>,
    pub(crate) millis: f32,
    /// The verdict or the finding code, for the `type` attribute.
    pub(crate) kind: &'a str,
    /// A one-line summary, for the `message` attribute.
    pub(crate) message: String,
    /// The full text. For a passing test it becomes `<system-out>`.
    pub(crate) details: String,
}

/// The totals of a suite. XML gives them before the tests, so they are collected in a separate pass.
#[derive(Clone, Copy, Default)]
pub(crate) struct Counts {
    tests: usize,
    failures: usize,
    errors: usize,
    skipped: usize,
}

impl FromIterator<Status> for Counts {
    fn from_iter<I: IntoIterator<Item = Status>>(statuses: I) -> Self {
        let mut counts = Self::default();
        for status in statuses {
            counts.tests += 1;
            match status {
                Status::Passed => {}
                Status::Failure => counts.failures += 1,
                Status::Error => counts.errors += 1,
                Status::Skipped => counts.skipped += 1,
            }
        }
        counts
    }
}

/// Writes one JUnit document: call `start`, then `suite` for each suite, and then `finish`.
pub(crate) struct Writer<W> {
    xml: quick_xml::Writer<W>,
    /// This and `seconds` are buffers that are reused for each test, so that a passing test allocates
    /// nothing.
    test_tag: BytesStart<'static>,
    seconds: String,
}

impl<W: Write> Writer<W> {
    /// Opens the document. `counts` are the totals of all its suites.
    pub(crate) fn start(output: W, counts: Counts) -> io::Result<Self> {
        let mut writer = Self {
            xml: quick_xml::Writer::new(output),
            test_tag: BytesStart::new("testcase"),
            seconds: String::new(),
        };
        writer.line(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
        writer.line(Event::Start(counted_tag("testsuites", "casejudge", counts)))?;
        Ok(writer)
    }

    pub(crate) fn suite<'a>(
        &mut self,
        name: &str,
        counts: Counts,
        tests: impl Iterator<Item = TestCase<'a>>,
    ) -> io::Result<()> {
        self.line(Event::Start(counted_tag("testsuite", name, counts)))?;
        let class = Attribute::from(("classname", escape(name)));
        for test in tests {
            self.test(&class, &test)?;
        }
        self.line(Event::End(BytesEnd::new("testsuite")))
    }

    pub(crate) fn finish(mut self) -> io::Result<()> {
        self.line(Event::End(BytesEnd::new("testsuites")))
    }

    fn test(&mut self, class: &Attribute, test: &TestCase) -> io::Result<()> {
        self.fill_test_tag(class, test);
        if test.status == Status::Passed && test.details.is_empty() {
            self.xml.write_event(Event::Empty(self.test_tag.borrow()))?;
        } else {
            self.xml.write_event(Event::Start(self.test_tag.borrow()))?;
            self.outcome(test)?;
            self.xml.write_event(Event::End(self.test_tag.to_end()))?;
        }
        self.end_line()
    }

    fn fill_test_tag(&mut self, class: &Attribute, test: &TestCase) {
        set_seconds(&mut self.seconds, test.millis);
        let tag = self.test_tag.clear_attributes();
        tag.push_attribute(("name", escape(&*test.name)));
        // An attribute given as bytes is taken to be escaped already.
        tag.push_attribute((class.key.as_ref(), &*class.value));
        tag.push_attribute((&b"time"[..], self.seconds.as_bytes()));
        if let Some(file) = test.file {
            tag.push_attribute(("file", escape(file)));
        }
    }

    /// Writes the child of a `<testcase>`, such as `<failure>`.
    fn outcome(&mut self, test: &TestCase) -> io::Result<()> {
        let kind = ("type", escape(test.kind));
        let message = ("message", escape(&test.message));
        let element = match test.status {
            Status::Passed => self.xml.create_element("system-out"),
            Status::Failure => self.xml.create_element("failure").with_attributes([kind, message]),
            Status::Error => self.xml.create_element("error").with_attributes([kind, message]),
            Status::Skipped => {
                self.xml.create_element("skipped").with_attribute(message).write_empty()?;
                return Ok(());
            }
        };
        let details = test.details.lines().map(escape).collect::<Vec<_>>().join("\n");
        element.write_text_content(BytesText::new(&details))?;
        Ok(())
    }

    fn line(&mut self, event: Event) -> io::Result<()> {
        self.xml.write_event(event)?;
        self.end_line()
    }

    fn end_line(&mut self) -> io::Result<()> {
        self.xml.get_mut().write_all(b"\n")
    }
}

fn counted_tag(element: &'static str, name: &str, counts: Counts) -> BytesStart<'static> {
    let Counts { tests, failures, errors, skipped } = counts;
    let mut tag = BytesStart::new(element);
    tag.push_attribute(("name", escape(name)));
    for (key, count) in [("tests", tests), ("failures", failures), ("errors", errors), ("skipped", skipped)] {
        tag.push_attribute((key, itoa::Buffer::new().format(count)));
    }
    tag
}

/// Sets `text` to a time in seconds, with three decimals. It uses integers, since formatting a float would
/// cost more than the rest of the test's line.
fn set_seconds(text: &mut String, millis: f32) {
    let millis = millis.round() as u64;
    let mut digits = itoa::Buffer::new();
    text.clear();
    text.push_str(digits.format(millis / 1000));
    text.push('.');
    // The leading 1, which is dropped, keeps the zeros after it.
    text.push_str(&digits.format(1000 + millis % 1000)[1..]);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_status_has_its_element_and_all_text_is_escaped() {
        let with_message = |status| TestCase {
            name: "t".into(),
            status,
            kind: "K",
            message: "a<b".into(),
            ..TestCase::default()
        };
        let tests = [
            TestCase { name: "\"q\"\0".into(), millis: 1004.6, file: Some("a&b.in"), ..TestCase::default() },
            TestCase { details: "said".into(), ..with_message(Status::Passed) },
            TestCase { details: "'one'\n\x1b]]>\n".into(), ..with_message(Status::Failure) },
            with_message(Status::Error),
            with_message(Status::Skipped),
        ];
        let counts = tests.iter().map(|test| test.status).collect();
        let mut xml = Vec::new();
        let mut writer = Writer::start(&mut xml, counts).unwrap();
        writer.suite("s&", counts, tests.into_iter()).unwrap();
        writer.finish().unwrap();
        assert_eq!(
            String::from_utf8(xml).unwrap(),
            r#"<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="casejudge" tests="5" failures="1" errors="1" skipped="1">
<testsuite name="s&amp;" tests="5" failures="1" errors="1" skipped="1">
<testcase name="&quot;q&quot;\x00" classname="s&amp;" time="1.005" file="a&amp;b.in"/>
<testcase name="t" classname="s&amp;" time="0.000"><system-out>said</system-out></testcase>
<testcase name="t" classname="s&amp;" time="0.000"><failure type="K" message="a&lt;b">&apos;one&apos;
\x1b]]&gt;</failure></testcase>
<testcase name="t" classname="s&amp;" time="0.000"><error type="K" message="a&lt;b"></error></testcase>
<testcase name="t" classname="s&amp;" time="0.000"><skipped message="a&lt;b"/></testcase>
</testsuite>
</testsuites>
"#
        );
    }
}
