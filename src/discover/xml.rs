//! Reads Polygon's XML files with `roxmltree`, and adds lookups whose errors name the file and the line.

use std::path::{Component, Path, PathBuf};
use std::str::FromStr;

use roxmltree::{Error as XmlError, Node};

use crate::error::{Error, Result};
use crate::files;
use crate::model::SourceLocation;

/// How deeply elements may be nested. Real files are about six levels deep.
const MAX_DEPTH: usize = 100;
/// How many attributes one element may have.
const MAX_ATTRIBUTES: usize = 1000;
/// How many namespaces one file may declare.
const MAX_NAMESPACES: usize = 100;

/// A parsed XML file.
pub(super) struct XmlFile<'a> {
    path: PathBuf,
    /// The offset of each line. Every test's line is looked up, and `roxmltree` would rescan the text each
    /// time.
    line_starts: Vec<usize>,
    tree: roxmltree::Document<'a>,
}

impl<'a> XmlFile<'a> {
    /// Parses the `text` of the file at `path`. A DOCTYPE is refused, so no entity can expand.
    pub(super) fn parse(text: &'a str, path: &Path) -> Result<Self> {
        let error_at =
            |offset, cause: &str| Error::content(path, Some(files::line_at(text.as_bytes(), offset)), cause);
        if let Some(offset) = find_excess_attributes(text) {
            return Err(error_at(offset, "there are too many attributes or namespaces"));
        }
        // roxmltree gives no position for the first two.
        let tree = roxmltree::Document::parse(text).map_err(|error| match error {
            XmlError::DtdDetected => {
                error_at(text.find("<!DOCTYPE").unwrap_or(0), "a DOCTYPE, with its entities, is not allowed")
            }
            XmlError::UnclosedRootNode | XmlError::UnexpectedEndOfStream => {
                error_at(text.trim_end().len(), "the file ends before its root element is closed")
            }
            _ => Error::content(path, Some(error.pos().row.into()), error),
        })?;
        let is_too_deep = |node: &Node| node.is_element() && node.ancestors().nth(MAX_DEPTH + 1).is_some();
        if let Some(node) = tree.descendants().find(is_too_deep) {
            return Err(error_at(node.range().start, "elements are nested too deeply"));
        }
        let later_starts = text.match_indices('\n').map(|(end, _)| end + 1);
        Ok(Self { path: path.into(), line_starts: [0].into_iter().chain(later_starts).collect(), tree })
    }

    pub(super) fn root(&self) -> Element<'_> {
        Element { node: self.tree.root_element(), document: self }
    }
}

/// Returns the offset at which `text` exceeds `MAX_ATTRIBUTES` or `MAX_NAMESPACES`. The parser takes
/// quadratic time in both, so this estimates them from above before it runs.
fn find_excess_attributes(text: &str) -> Option<usize> {
    let mut attributes = 0;
    for (offset, sign) in text.match_indices(['<', '=']) {
        attributes = if sign == "<" { 0 } else { attributes + 1 };
        if attributes > MAX_ATTRIBUTES {
            return Some(offset);
        }
    }
    text.match_indices("xmlns").nth(MAX_NAMESPACES).map(|(offset, _)| offset)
}

/// An element of an [`XmlFile`]. Lookups by name ignore namespaces.
#[derive(Clone, Copy)]
pub(super) struct Element<'a> {
    node: Node<'a, 'a>,
    document: &'a XmlFile<'a>,
}

impl<'a> Element<'a> {
    pub(super) fn file(self) -> &'a Path {
        &self.document.path
    }

    pub(super) fn is(self, other: Self) -> bool {
        self.node == other.node
    }

    /// Returns the file and the line where the element starts.
    pub(super) fn origin(self) -> SourceLocation {
        let line = self.document.line_starts.partition_point(|start| *start <= self.node.range().start);
        SourceLocation { file: self.file().into(), line: Some(line as u64) }
    }

    pub(super) fn error(self, cause: impl ToString) -> Error {
        Error::content(self.file(), self.origin().line, cause)
    }

    pub(super) fn children(self, name: &'static str) -> impl Iterator<Item = Self> {
        let nodes = self.node.children().filter(move |node| node.tag_name().name() == name);
        nodes.map(move |node| Self { node, ..self })
    }

    /// Returns the `item` elements inside this element's `list` children.
    pub(super) fn items(self, list: &'static str, item: &'static str) -> impl Iterator<Item = Self> {
        self.children(list).flat_map(move |list| list.children(item))
    }

    /// Returns the first child called `name`, or an error if there is none.
    pub(super) fn child(self, name: &'static str) -> Result<Self> {
        self.children(name).next().ok_or_else(|| self.error(format!("<{}> has no <{name}>", self.name())))
    }

    pub(super) fn attribute(self, name: &str) -> Option<&'a str> {
        self.node.attributes().find(|attribute| attribute.name() == name).map(|attribute| attribute.value())
    }

    /// Returns the text before the first child element, without comments and with references and CDATA resolved.
    pub(super) fn text(self) -> String {
        let leading = self.node.children().take_while(|node| !node.is_element());
        leading.filter(Node::is_text).filter_map(|node| node.text()).collect()
    }

    pub(super) fn attribute_as_number<T: FromStr>(self, name: &str) -> Result<Option<T>> {
        self.attribute(name).map(|text| self.number(text)).transpose()
    }

    pub(super) fn text_as_number<T: FromStr>(self) -> Result<T> {
        self.number(&self.text())
    }

    /// Resolves a path that this element gives, relative to the XML file. It is an error if the path leaves
    /// that folder.
    pub(super) fn path_in_package(self, path: &str) -> Result<PathBuf> {
        let path = &path.replace('\\', "/");
        let stays_inside = |part| matches!(part, Component::Normal(_) | Component::CurDir);
        if !Path::new(path).components().all(stays_inside) {
            return Err(self.error(format!("the path `{path}` leads outside the package")));
        }
        Ok(files::folder_of(self.file()).join(path))
    }

    fn name(self) -> &'a str {
        self.node.tag_name().name()
    }

    fn number<T: FromStr>(self, text: &str) -> Result<T> {
        let error = |_| self.error(format!("`{text}` in <{}> is not a valid number", self.name()));
        text.trim().parse().map_err(error)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Result<XmlFile<'_>> {
        XmlFile::parse(text, Path::new("p.xml"))
    }

    #[test]
    fn references_and_cdata_are_resolved() {
        let text = "\u{feff}<?xml version='1.0'?>\n<!-- c -->\n\
                    <a xmlns:n='urn:n' b='&lt;&#x41;\n&#10;' n:c=''>1&amp;&#50;<![CDATA[<&amp;>]]><n:d/>tail</a>\n";
        let document = parse(text).unwrap();
        let root = document.root();
        assert_eq!(root.attribute("b"), Some("<A \n"));
        assert_eq!(root.attribute("c"), Some(""));
        assert_eq!(root.attribute("n"), None);
        assert_eq!(root.text(), "1&2<&amp;>");
        assert_eq!(root.child("d").unwrap().error("here").to_string(), "p.xml:4: here");
    }

    #[test]
    fn elements_nest_a_hundred_deep() {
        let nested = |depth| format!("{}{}", "<a>\n".repeat(depth), "</a>".repeat(depth));
        assert!(parse(&nested(100)).is_ok());
        let error = parse(&nested(101)).err().unwrap();
        assert_eq!(error.to_string(), "p.xml:101: elements are nested too deeply");
        assert_eq!(parse(&nested(100_000)).err().unwrap().to_string(), error.to_string());
    }

    #[test]
    fn a_flood_of_attributes_or_namespaces_is_refused() {
        let attributes: String = (0..60_000).map(|number| format!(" b{number}=''")).collect();
        let namespaces: String = (0..60_000).map(|number| format!("<a xmlns:n{number}='u'>")).collect();
        for text in [format!("\n<a{attributes}/>"), format!("\n{namespaces}")] {
            let error = parse(&text).err().unwrap();
            assert_eq!(error.to_string(), "p.xml:2: there are too many attributes or namespaces");
        }
    }

    #[test]
    fn malformed_xml_is_refused_on_its_line() {
        for (text, line, cause) in [
            ("", 1, "root node"),
            ("<a>\n<b>\n</a>", 3, "expected 'b' tag"),
            ("<a>\n<b/>\n\n", 2, "ends before"),
            ("<a>\n<b c='", 2, "ends before"),
            ("<a/>\n</a>", 2, "unknown token"),
            ("<a/>\n<b/>", 2, "unknown token"),
            ("<a/>\n\nx", 3, "unknown token"),
            ("<!-- c -->\n<!DOCTYPE a>\n<a/>", 2, "DOCTYPE"),
            ("\n<?xml version='1.0'?><a/>", 2, "declaration"),
            ("<?xml version='1.0' coding='utf-8'?><a/>", 1, "expected"),
            ("<a>\n&nbsp;</a>", 2, "entity"),
            ("<a>\n&#1;</a>", 2, "entity"),
            ("<a>\n1 & 2</a>", 2, "reference"),
            ("<a>\n\u{1}</a>", 2, "non-XML character"),
            ("<a>\n]]></a>", 2, "not allowed"),
            ("<a>\n<!-- -- --></a>", 2, "'--'"),
            ("<a>\n<1/></a>", 2, "invalid name"),
            ("<a>\n<n:b/></a>", 2, "unknown namespace"),
            ("<a\nb='&c;'/>", 2, "entity"),
            ("<a\nb='<'/>", 2, "'<'"),
            ("<a\nb=1/>", 2, "a quote"),
            ("<a\nb/>", 2, "expected '='"),
            ("<a b=''\nb=''/>", 2, "already defined"),
            ("<a\nb=''c=''/>", 2, "whitespace"),
        ] {
            let (found_line, found_cause) = parse(text).err().expect(text).without_file();
            assert!(
                found_line == Some(line) && found_cause.contains(cause),
                "{text}: {found_line:?} {found_cause}"
            );
        }
    }
}
