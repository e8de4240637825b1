//! `<assets>`: the package's helpers and solutions.

use super::resources::Resources;
use super::xml::Element;
use crate::error::Result;
use crate::model::{Expectation, JuryProgram, PackageSolution, Recipe, Verdict};
use crate::protocol;

pub(super) fn checker(assets: Element, resources: &Resources) -> Result<JuryProgram> {
    helper(assets.child("checker")?, resources)
}

pub(super) fn interactor(assets: Element, resources: &Resources) -> Result<Option<JuryProgram>> {
    assets.children("interactor").next().map(|element| helper(element, resources)).transpose()
}

pub(super) fn validator_elements(assets: Element) -> impl Iterator<Item = Element> {
    assets.items("validators", "validator").chain(assets.children("validator"))
}

pub(super) fn validators(assets: Element, resources: &Resources) -> Result<Vec<JuryProgram>> {
    validator_elements(assets).map(|element| helper(element, resources)).collect()
}

pub(super) fn solutions(assets: Element, resources: &Resources) -> Result<Vec<PackageSolution>> {
    assets.items("solutions", "solution").map(|element| solution(element, resources)).collect()
}

pub(super) fn reference(assets: Element, resources: &Resources) -> Result<Option<Recipe>> {
    let main =
        assets.items("solutions", "solution").find(|solution| solution.attribute("tag") == Some("main"));
    main.map(|element| resources.solution(element)).transpose()
}

fn helper(element: Element, resources: &Resources) -> Result<JuryProgram> {
    Ok(JuryProgram::new(protocol::testlib::NAME, resources.helper(element)?))
}

fn solution(element: Element, resources: &Resources) -> Result<PackageSolution> {
    let mut solution = PackageSolution::new(resources.solution(element)?, Vec::new());
    let tag = element.attribute("tag").unwrap_or_default();
    match expectation(tag) {
        Some(expectation) => solution.expect.push(expectation),
        None => solution.skip = Some(format!("it is tagged `{tag}`")),
    }
    Ok(solution)
}

fn expectation(tag: &str) -> Option<Expectation> {
    use Verdict::{MemoryLimit, TimeLimit, WrongAnswer};
    Some(match tag {
        "main" | "accepted" => Expectation::new(&[], &[]),
        "wrong-answer" | "presentation-error" => Expectation::new(&[WrongAnswer], &[]),
        "time-limit-exceeded" => Expectation::new(&[TimeLimit], &[]),
        "memory-limit-exceeded" => Expectation::new(&[MemoryLimit], &[]),
        "time-limit-exceeded-or-accepted" => Expectation::new(&[], &[TimeLimit]),
        "time-limit-exceeded-or-memory-limit-exceeded" => Expectation::new(&[TimeLimit, MemoryLimit], &[]),
        "rejected" | "incorrect" => Expectation::new(&Verdict::RUN_FAILURES, &[]),
        _ => return None,
    })
}
