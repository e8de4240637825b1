//! Reads Polygon packages: `problem.xml` and the files that it names.

use std::path::{Component, Path, PathBuf};
use std::str::FromStr;

use roxmltree::Node;

use super::{
    Case, Checker, Finish, Helper, PointScale, Protocol, ReadPackage, Remark, Settings, Submission, join,
};
use crate::error::{Error, Result};
use crate::exec::Limits;
use crate::exec::program::Recipe;
use crate::files;
use crate::findings::Code;
use crate::report::expectation::Expectation;
use crate::report::{Scoring, Verdict};
use crate::units::{self, Bytes};

pub(super) const FILE_NAME: &str = "problem.xml";
const MOST_TESTS: usize = 100_000;
/// The parser recurses, and real files are six deep.
const DEEPEST_NESTING: usize = 100;

pub(super) fn read(folder: &Path, scope: &str, base: Settings, finish: Finish) -> Result<ReadPackage> {
    parse(&files::read_text(&folder.join(FILE_NAME))?, folder, scope, base, finish)
}

#[cfg(fuzzing)]
pub(crate) fn parse_for_fuzzing(text: &str, folder: &Path) -> bool {
    parse(text, folder, "", Settings::default(), &std::sync::Arc::new).is_ok()
}

fn parse(text: &str, folder: &Path, scope: &str, base: Settings, finish: Finish) -> Result<ReadPackage> {
    let path = folder.join(FILE_NAME);
    let fault_at = |offset: usize, cause: &str| {
        Error::content(&path, Some(files::line_at(text.as_bytes(), offset)), cause)
    };
    too_deep(text).map_or(Ok(()), |offset| Err(fault_at(offset, "elements are nested too deeply")))?;
    let document = roxmltree::Document::parse(text).map_err(|error| match error {
        roxmltree::Error::DtdDetected => {
            fault_at(text.find("<!DOCTYPE").unwrap_or(0), "a DOCTYPE, with its entities, is not allowed")
        }
        roxmltree::Error::UnclosedRootNode | roxmltree::Error::UnexpectedEndOfStream => {
            fault_at(text.trim_end().len(), &error.to_string())
        }
        _ => Error::content(&path, Some(error.pos().row.into()), error),
    })?;
    let problem = Element { node: document.root_element(), path: &path };
    let judging = problem.child("judging")?;
    if judging.number::<u32>("run-count")?.is_some_and(|count| count > 1) {
        return Err(judging.fault("not judged: multi-pass problems are not supported"));
    }
    let mut read = ReadPackage::new(folder, scope);
    let testset = judging
        .all("testset")
        .find(|testset| testset.text_of("name") == Some("tests"))
        .map_or_else(|| judging.child("testset"), Ok)?;
    for other in judging.all("testset").filter(|other| other.node != testset.node) {
        read.notes.push(Remark {
            code: Code::Unsupported,
            ..Remark::new(
                &path,
                format!("the testset `{}` is not judged", other.text_of("name").unwrap_or_default()),
            )
        });
    }
    let assets = problem.child("assets")?;
    let helper = |element: Element| {
        Ok(Helper { protocol: Protocol::Testlib, recipe: element.recipe()?, arguments: Vec::new() })
    };
    let validators =
        assets.all("validators").flat_map(|list| list.all("validator")).chain(assets.all("validator"));
    let solutions = || assets.all("solutions").flat_map(|list| list.all("solution"));
    read.package.submissions = solutions().map(submission).collect::<Result<_>>()?;
    let time = testset.child("time-limit")?;
    let stream_file = |key: &str| {
        judging
            .text_of(key)
            .filter(|name| !["", "stdin", "stdout"].contains(name))
            .map(|name| judging.relative(name).map(|_| name.to_string()))
            .transpose()
    };
    let base = Settings {
        checker: Some(Checker::Outside(vec![helper(assets.child("checker")?)?])),
        interactor: assets.all("interactor").next().map(helper).transpose()?,
        validators: validators.map(helper).collect::<Result<_>>()?,
        reference: solutions()
            .find(|solution| solution.text_of("tag") == Some("main"))
            .map(Element::recipe)
            .transpose()?,
        time: Some(
            units::seconds(time.content::<f64>()? / 1000.0)
                .ok_or_else(|| time.fault("the time limit is not from 1 ms to a day"))?,
        ),
        memory: Some(Bytes(testset.child("memory-limit")?.content::<u64>()?.min(1 << 40))),
        helper_limits: Some(Limits::generous(Bytes::mib(256))),
        input_file: stream_file("input-file")?,
        output_file: stream_file("output-file")?,
        point_scale: if judging.text_of("treat-points-from-checker-as-percent") == Some("true") {
            PointScale::Percent
        } else {
            PointScale::Absolute
        },
        ..base
    };
    read_tests(testset, &base, finish, &mut read)?;
    Ok(read)
}

/// The offset of the first element that is nested too deeply.
fn too_deep(text: &str) -> Option<usize> {
    let (mut reader, mut depth) = (quick_xml::Reader::from_str(text), 0usize);
    while depth <= DEEPEST_NESTING {
        match reader.read_event().ok()? {
            quick_xml::events::Event::Start(_) => depth += 1,
            quick_xml::events::Event::End(_) => depth = depth.saturating_sub(1),
            quick_xml::events::Event::Eof => return None,
            _ => {}
        }
    }
    Some(reader.buffer_position() as usize)
}

fn read_tests(testset: Element, base: &Settings, finish: Finish, read: &mut ReadPackage) -> Result<()> {
    let count = testset.child("test-count")?;
    let total = Some(count.content::<usize>()?).filter(|total| (1..=MOST_TESTS).contains(total));
    let total = total.ok_or_else(|| count.fault(format!("the test count is not from 1 to {MOST_TESTS}")))?;
    let tests: Vec<Element> = testset.all("tests").flat_map(|list| list.all("test")).collect();
    let has_points = tests.iter().any(|test| test.text_of("points").is_some());
    let (inputs, answers) = (testset.child("input-path-pattern")?, testset.child("answer-path-pattern")?);
    read.groups.push(read.group("", ""));
    for number in 1..=total {
        let (input, answer) = (
            inputs.numbered_path(number)?,
            Some(answers.numbered_path(number)?).filter(|answer| answer.exists()),
        );
        if !input.exists() || (answer.is_none() && base.interactor.is_none()) {
            let missing = if input.exists() { answers.numbered_path(number)? } else { input };
            let advice =
                "the package has no generated tests; export a Full package from Polygon, or run its doall.sh";
            return Err(Error::content(&missing, None, format!("missing: {advice}")));
        }
        let test = tests.get(number - 1);
        let label = test.and_then(|test| test.text_of("group"));
        let points = test
            .map(|test| test.number::<f64>("points"))
            .transpose()?
            .flatten()
            .filter(|points| points.is_finite());
        let worth = has_points.then(|| points.unwrap_or(0.0));
        let own = read.group("", &group_name(label));
        let index = read.groups.iter().position(|group| group.name == own.name).unwrap_or(read.groups.len());
        read.groups.extend((index == read.groups.len()).then_some(own));
        let group = &mut read.groups[index];
        group.cases += 1;
        if let Some(worth) = worth {
            (group.points, group.case_points) = (Some(group.points.unwrap_or(0.0) + worth), 0.0);
        }
        let mut settings =
            Settings { group: group.name.clone(), worth, has_own_worth: has_points, ..base.clone() };
        let arguments =
            ["--testset", "tests"].into_iter().chain(label.into_iter().flat_map(|label| ["--group", label]));
        settings
            .validators
            .iter_mut()
            .for_each(|validator| validator.arguments.extend(arguments.clone().map(String::from)));
        let id = files::name_text(input.strip_prefix(&read.package.path).unwrap_or(&input));
        read.cases.push(Case::new(join(&read.package.scope, &id), input, answer, finish(settings)));
    }
    for element in testset.all("groups").flat_map(|list| list.all("group")) {
        let full_name = |label: Option<&str>| join(&read.package.scope, &group_name(label));
        let Some(group) =
            read.groups.iter_mut().find(|group| *group.name == full_name(element.text_of("name")))
        else {
            continue;
        };
        let dependencies = element.all("dependencies").flat_map(|list| list.all("dependency"));
        group.requires =
            dependencies.map(|dependency| full_name(dependency.text_of("group")).into()).collect();
        if element.text_of("points-policy") == Some("complete-group") {
            group.scoring = Scoring::AllOrNothing;
            group.points =
                element.number::<f64>("points")?.filter(|points| points.is_finite()).or(group.points);
        }
    }
    Ok(())
}

fn group_name(label: Option<&str>) -> String {
    label.map_or("tests".into(), |label| format!("group {label}"))
}

fn submission(element: Element) -> Result<Submission> {
    use Verdict::{MemoryLimit, TimeLimit, WrongAnswer};
    let tag = element.text_of("tag").unwrap_or_default();
    let expectation = match tag {
        "main" | "accepted" => Some(Expectation::new(&[], &[])),
        "wrong-answer" | "presentation-error" => Some(Expectation::new(&[WrongAnswer], &[])),
        "time-limit-exceeded" => Some(Expectation::new(&[TimeLimit], &[])),
        "memory-limit-exceeded" => Some(Expectation::new(&[MemoryLimit], &[])),
        "time-limit-exceeded-or-accepted" => Some(Expectation::new(&[], &[TimeLimit])),
        "time-limit-exceeded-or-memory-limit-exceeded" => {
            Some(Expectation::new(&[TimeLimit, MemoryLimit], &[]))
        }
        "rejected" | "incorrect" => Some(Expectation::new(&Verdict::RUN_FAILURES, &[])),
        _ => None,
    };
    let skip = expectation.is_none().then(|| format!("it is tagged `{tag}`"));
    Ok(Submission {
        recipe: element.recipe()?,
        expect: expectation.into_iter().collect(),
        lower_bound: Vec::new(),
        upper_bound: false,
        skip,
    })
}

/// An element that can say where it is.
#[derive(Clone, Copy)]
struct Element<'a> {
    node: Node<'a, 'a>,
    path: &'a Path,
}

impl<'a> Element<'a> {
    fn fault(self, cause: impl ToString) -> Error {
        Error::content(
            self.path,
            Some(self.node.document().text_pos_at(self.node.range().start).row.into()),
            cause,
        )
    }

    fn all(self, name: &'static str) -> impl Iterator<Item = Self> {
        self.node
            .children()
            .filter(move |node| node.has_tag_name(name))
            .map(move |node| Self { node, ..self })
    }

    fn child(self, name: &'static str) -> Result<Self> {
        self.all(name)
            .next()
            .ok_or_else(|| self.fault(format!("<{}> has no <{name}>", self.node.tag_name().name())))
    }

    fn text_of(self, attribute: &str) -> Option<&'a str> {
        self.node.attribute(attribute)
    }

    fn parse<T: FromStr>(self, text: &str) -> Result<T> {
        text.trim().parse().map_err(|_| {
            self.fault(format!("`{text}` in <{}> is not a valid number", self.node.tag_name().name()))
        })
    }

    fn number<T: FromStr>(self, attribute: &str) -> Result<Option<T>> {
        self.text_of(attribute).map(|text| self.parse(text)).transpose()
    }

    fn content<T: FromStr>(self) -> Result<T> {
        self.parse(self.node.text().unwrap_or_default())
    }

    fn relative(self, path: &str) -> Result<PathBuf> {
        if !Path::new(path).components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir))
        {
            return Err(self.fault(format!("the path `{path}` leads outside the package")));
        }
        Ok(files::folder_of(self.path).join(path))
    }

    /// Fills in a pattern such as `tests/%02d`.
    fn numbered_path(self, number: usize) -> Result<PathBuf> {
        let parts = self.node.text().unwrap_or_default().trim().split_once('%').and_then(|(before, rest)| {
            let (width, after) = rest.split_once('d')?;
            Some((before, usize::from(format!("0{width}").parse::<u8>().ok()?), after))
        });
        let (before, width, after) =
            parts.ok_or_else(|| self.fault("the path pattern has no `%d` or `%02d`"))?;
        self.relative(&format!("{before}{number:0width$}{after}"))
    }

    fn recipe(self) -> Result<Recipe> {
        let source = self.child("source")?;
        let path =
            source.relative(source.text_of("path").ok_or_else(|| source.fault("<source> has no path"))?)?;
        let is_python2 = matches!(source.text_of("type"), Some("python.2" | "python.pypy2"));
        Ok(Recipe {
            path,
            language: is_python2.then(|| "python2".into()),
            headers: Some(self.relative("files")?),
            ..Recipe::default()
        })
    }
}
