//! Reads the names of JUnit tests from their sources, for a suite that has no reference to compile them with.
//!
//! A method with parameters is listed as one test, since only running it shows how many it makes.

use std::collections::BTreeSet;
use std::path::PathBuf;

use tree_sitter::{Node, Parser};

use crate::files::name_text;
use crate::resolve::tree::SourceTree;

const TEST_ANNOTATIONS: [&str; 6] =
    ["Test", "ParameterizedTest", "RepeatedTest", "TestFactory", "TestTemplate", "Theory"];

/// A class or an interface in the teacher's files.
struct Class {
    /// The name with its package and its enclosing classes.
    name: String,
    /// The simple names of what it extends and implements.
    parents: Vec<String>,
    is_abstract: bool,
    is_disabled: bool,
    methods: Vec<Method>,
}

struct Method {
    name: String,
    is_annotated: bool,
    is_disabled: bool,
}

/// Lists the tests in the Java sources at `paths`, each with whether it is disabled. The error names a file that
/// cannot be parsed.
pub(crate) fn list(tree: &SourceTree, paths: &[PathBuf]) -> Result<Vec<(String, bool)>, String> {
    let mut parser = Parser::new();
    parser.set_language(&tree_sitter_java::LANGUAGE.into()).map_err(|error| error.to_string())?;
    let mut classes = Vec::new();
    for path in paths {
        let source = tree.text(path);
        let parsed = parser.parse(source.as_bytes(), None).filter(|parsed| !parsed.root_node().has_error());
        let parsed = parsed.ok_or_else(|| format!("{} has a syntax error", name_text(path)))?;
        let package = children(parsed.root_node()).find(|node| node.kind() == "package_declaration");
        let package = package.and_then(|node| children(node).last()).map(|name| &source[name.byte_range()]);
        add_classes(parsed.root_node(), package.unwrap_or_default(), false, &source, &mut classes);
    }
    // With this setting, JUnit 5 runs the tests that are marked as disabled.
    let runs_disabled = tree.paths().any(|path| {
        let text = || tree.text(path).into_owned();
        let deactivates = |line: &str| line.trim().starts_with("junit.jupiter.conditions.deactivate");
        path.ends_with("junit-platform.properties") && text().lines().any(deactivates)
    });

    let mut tests = Vec::new();
    for class in classes.iter().filter(|class| !class.is_abstract) {
        let family = with_ancestors(class, &classes);
        let is_junit3 = family.iter().any(|member| member.parents.iter().any(|parent| parent == "TestCase"));
        let mut seen = BTreeSet::new();
        for method in family.iter().flat_map(|member| &member.methods) {
            if (method.is_annotated || (is_junit3 && method.name.starts_with("test")))
                && seen.insert(&method.name)
            {
                let is_disabled = (class.is_disabled || method.is_disabled) && !runs_disabled;
                tests.push((format!("{}.{}", class.name, method.name), is_disabled));
            }
        }
    }
    Ok(tests)
}

fn children(node: Node) -> impl Iterator<Item = Node> {
    node.named_children(&mut node.walk()).collect::<Vec<_>>().into_iter()
}

/// Adds the classes that are declared directly in `body`, and those nested in them.
fn add_classes(body: Node, scope: &str, is_disabled: bool, source: &str, classes: &mut Vec<Class>) {
    let text = |node: Option<Node>| node.map_or("", |node| &source[node.byte_range()]);
    let modifiers = |node| children(node).find(|child| child.kind() == "modifiers");
    let has_annotation = |node, names: &[&str]| {
        let mut annotations = modifiers(node).into_iter().flat_map(children);
        annotations.any(|one| names.contains(&simple_name(text(one.child_by_field_name("name")))))
    };
    let is_switched_off = |node| has_annotation(node, &["Disabled", "Ignore"]);

    for node in
        children(body).filter(|node| matches!(node.kind(), "class_declaration" | "interface_declaration"))
    {
        let Some(members) = node.child_by_field_name("body") else { continue };
        let name =
            format!("{scope}.{}", text(node.child_by_field_name("name"))).trim_start_matches('.').to_string();
        let clauses = ["superclass", "interfaces"].map(|field| text(node.child_by_field_name(field)));
        let words = clauses.iter().flat_map(|clause| clause.split([' ', ',', '<', '>', '\n', '\r', '\t']));
        let method = |member| Method {
            name: text(Node::child_by_field_name(&member, "name")).into(),
            is_annotated: has_annotation(member, &TEST_ANNOTATIONS),
            is_disabled: is_switched_off(member),
        };
        let is_disabled = is_disabled || is_switched_off(node);
        classes.push(Class {
            name: name.clone(),
            parents: words.map(|word| simple_name(word).into()).collect(),
            is_abstract: node.kind() == "interface_declaration"
                || text(modifiers(node)).split_whitespace().any(|word| word == "abstract"),
            is_disabled,
            methods: children(members)
                .filter(|member| member.kind() == "method_declaration")
                .map(method)
                .collect(),
        });
        add_classes(members, &name, is_disabled, source, classes);
    }
}

fn simple_name(name: &str) -> &str {
    name.rsplit('.').next().unwrap_or(name)
}

/// Returns `class` followed by those of `classes` that it inherits from, the nearest first.
fn with_ancestors<'a>(class: &'a Class, classes: &'a [Class]) -> Vec<&'a Class> {
    let mut family = vec![class];
    while let Some(parent) = classes.iter().find(|other| {
        family.iter().any(|member| member.parents.iter().any(|name| name == simple_name(&other.name)))
            && family.iter().all(|member| member.name != other.name)
    }) {
        family.push(parent);
    }
    family
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn inherited_nested_and_disabled_tests_are_named_as_junit_names_them() {
        let tree = SourceTree::of(&[
            ("Base.java", "package a.b; abstract class Base { @Test void shared() {} void helper() {} }"),
            (
                "SumTest.java",
                "package a.b; class SumTest extends Base { @org.junit.Test(timeout = 5) void own() {}
                 // @Test void comment() {}
                 @Disabled(\"later\") @Test void later() {}
                 @Nested class Empty { @ParameterizedTest @ValueSource(ints = {1, 2}) void each(int n) {} } }",
            ),
            ("Old.java", "public class Old extends junit.framework.TestCase { public void testOld() {} }"),
        ]);
        let paths: Vec<PathBuf> = tree.paths().map(PathBuf::from).collect();
        let expected = [
            ("Old.testOld", false),
            ("a.b.SumTest.own", false),
            ("a.b.SumTest.later", true),
            ("a.b.SumTest.shared", false),
            ("a.b.SumTest.Empty.each", false),
        ];
        assert_eq!(list(&tree, &paths).unwrap(), expected.map(|(name, off)| (name.to_string(), off)));
    }
}
