//! Reads the tests that a package has for its validators and its checker.

use std::path::PathBuf;
use std::sync::Arc;

use super::assets;
use super::testset::{group_arguments, numbered_path};
use crate::discover::package::{ApplyOverrides, LoadedPackage};
use crate::discover::xml::Element;
use crate::error::Result;
use crate::files::name_text;
use crate::model::{Case, CaseSpec, Diagnostic, SelfTest, SelfTestKind};

/// Adds the tests of each validator and of the checker to `loaded`.
pub(super) fn read(
    assets: Element,
    base: &CaseSpec,
    apply_overrides: ApplyOverrides,
    loaded: &mut LoadedPackage,
) -> Result<()> {
    for (element, validator) in assets::validator_elements(assets).zip(&base.validation.validators) {
        for test in tests_of(element) {
            let mut validator = validator.clone();
            if let Some(testset) = test.element.attribute("testset") {
                validator.arguments = group_arguments(testset, test.element.attribute("group"));
            }
            let mut spec = base.clone();
            spec.validation.validators = vec![validator];
            let kind = match test.verdict().as_str() {
                "valid" => Some(SelfTestKind::ValidInput),
                "invalid" => Some(SelfTestKind::InvalidInput),
                _ => None,
            };
            test.add(kind, None, apply_overrides(spec), loaded)?;
        }
    }
    for test in tests_of(assets.child("checker")?) {
        // The inputs of a checker's tests need not satisfy the problem's constraints.
        let mut spec = base.clone();
        spec.validation.validators.clear();
        let output = test.path("output-path-pattern")?;
        let kind = match test.verdict().as_str() {
            "ok" => Some(SelfTestKind::RightOutput(output)),
            "wrong-answer" | "presentation-error" => Some(SelfTestKind::WrongOutput(output)),
            _ => None,
        };
        test.add(kind, Some(test.path("answer-path-pattern")?), apply_overrides(spec), loaded)?;
    }
    Ok(())
}

/// One `<test>` of a validator or checker, with its number in its testset, counted from 1.
struct SelfTestElement<'a> {
    testset: Element<'a>,
    element: Element<'a>,
    number: usize,
}

fn tests_of(program: Element) -> impl Iterator<Item = SelfTestElement> {
    program.children("testset").flat_map(|testset| {
        (1..).zip(testset.items("tests", "test")).map(move |(number, element)| SelfTestElement {
            testset,
            element,
            number,
        })
    })
}

impl SelfTestElement<'_> {
    fn verdict(&self) -> String {
        self.element.attribute("verdict").unwrap_or_default().to_ascii_lowercase().replace('_', "-")
    }

    fn path(&self, pattern: &'static str) -> Result<PathBuf> {
        numbered_path(self.testset.child(pattern)?, self.number)
    }

    /// Adds the test to `loaded`. Without a `kind`, its verdict is one that we cannot check, and it is
    /// recorded as unsupported.
    fn add(
        &self,
        kind: Option<SelfTestKind>,
        answer: Option<PathBuf>,
        spec: Arc<CaseSpec>,
        loaded: &mut LoadedPackage,
    ) -> Result<()> {
        let input = self.path("input-path-pattern")?;
        match kind {
            Some(kind) => {
                let case = Case::new(name_text(&input), input, answer, spec);
                loaded.package.self_tests.push(SelfTest { case, kind });
            }
            None => {
                let cause = format!("not run: a test with the verdict `{}` is not supported", self.verdict());
                loaded.package.unsupported.push(Diagnostic::new(&input, cause));
            }
        }
        Ok(())
    }
}
