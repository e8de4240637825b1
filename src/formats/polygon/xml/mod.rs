//! An XML file whose elements can say where they are.

mod tree;

use std::path::{Path, PathBuf};
use std::str::FromStr;

use crate::error::{Error, Result};
use crate::files;
use crate::model::Origin;
use tree::{Malformed, Node};

pub(in crate::formats) struct Document {
    path: PathBuf,
    line_starts: Vec<usize>,
    root: Node,
}

impl Document {
    pub(in crate::formats) fn parse(text: &str, path: &Path) -> Result<Self> {
        // The parser would skip it, and count its offsets from there.
        let text = text.trim_start_matches('\u{feff}');
        match tree::parse(text) {
            Ok(root) => {
                let later_starts = text.match_indices('\n').map(|(end, _)| end + 1);
                Ok(Self {
                    path: path.into(),
                    line_starts: [0].into_iter().chain(later_starts).collect(),
                    root,
                })
            }
            Err(Malformed { offset, cause }) => {
                Err(Error::content(path, Some(files::line_at(text.as_bytes(), offset)), cause))
            }
        }
    }

    pub(in crate::formats) fn root(&self) -> Element<'_> {
        Element { node: &self.root, document: self }
    }
}

#[derive(Clone, Copy)]
pub(in crate::formats) struct Element<'a> {
    node: &'a Node,
    document: &'a Document,
}

impl<'a> Element<'a> {
    pub(super) fn file(self) -> &'a Path {
        &self.document.path
    }

    pub(super) fn is(self, other: Self) -> bool {
        self.node.offset == other.node.offset
    }

    /// The line where it starts.
    pub(super) fn origin(self) -> Origin {
        let line = self.document.line_starts.partition_point(|start| *start <= self.node.offset);
        Origin { file: self.file().into(), line: Some(line as u64) }
    }

    pub(super) fn fault(self, cause: impl ToString) -> Error {
        Error::content(self.file(), self.origin().line, cause)
    }

    pub(super) fn children(self, name: &'static str) -> impl Iterator<Item = Self> {
        let nodes = self.node.children.iter().filter(move |node| node.name == name);
        nodes.map(move |node| Self { node, ..self })
    }

    /// The `item` elements inside its `list` elements.
    pub(in crate::formats) fn items(
        self,
        list: &'static str,
        item: &'static str,
    ) -> impl Iterator<Item = Self> {
        self.children(list).flat_map(move |list| list.children(item))
    }

    pub(super) fn child(self, name: &'static str) -> Result<Self> {
        self.children(name).next().ok_or_else(|| self.fault(format!("<{}> has no <{name}>", self.node.name)))
    }

    pub(in crate::formats) fn attribute(self, name: &str) -> Option<&'a str> {
        self.node.attributes.get(name).map(String::as_str)
    }

    pub(super) fn text(self) -> &'a str {
        &self.node.text
    }

    pub(super) fn attribute_as_number<T: FromStr>(self, name: &str) -> Result<Option<T>> {
        self.attribute(name).map(|text| self.number(text)).transpose()
    }

    pub(super) fn text_as_number<T: FromStr>(self) -> Result<T> {
        self.number(self.text())
    }

    fn number<T: FromStr>(self, text: &str) -> Result<T> {
        let fault = |_| self.fault(format!("`{text}` in <{}> is not a valid number", self.node.name));
        text.trim().parse().map_err(fault)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Result<Document> {
        Document::parse(text, Path::new("p.xml"))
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
        assert_eq!(root.child("d").unwrap().fault("here").to_string(), "p.xml:4: here");
    }

    #[test]
    fn elements_nest_a_hundred_deep() {
        let nested = |depth| format!("{}<b/>{}", "<a>\n".repeat(depth), "</a>".repeat(depth));
        assert!(parse(&nested(100)).is_ok());
        let error = parse(&nested(101)).err().unwrap();
        assert_eq!(error.to_string(), "p.xml:101: elements are nested too deeply");
    }

    #[test]
    fn malformed_xml_is_refused_on_its_line() {
        for (text, line, cause) in [
            ("", 1, "no root"),
            ("<a>\n<b>\n</a>", 3, "expected `</b>`"),
            ("<a>\n<b/>\n\n", 2, "<a> is never closed"),
            ("<a>\n<b c='", 2, "not closed"),
            ("<a/>\n</a>", 2, "does not match"),
            ("<a/>\n<b/>", 2, "second root"),
            ("<a/>\n\nx", 3, "outside the root"),
            ("<!-- <!DOCTYPE -->\n<!DOCTYPE a>\n<a/>", 2, "DOCTYPE"),
            ("\n<?xml version='1.0'?><a/>", 2, "must come first"),
            ("<?xml version='1.0' coding='utf-8'?><a/>", 1, "unknown attribute"),
            ("<a>\n&nbsp;</a>", 2, "entity"),
            ("<a>\n&#1;</a>", 2, "entity"),
            ("<a>\n1 & 2</a>", 2, "reference"),
            ("<a>\n\u{1}</a>", 2, "not allowed in XML"),
            ("<a>\n]]></a>", 2, "not allowed in text"),
            ("<a>\n<!-- -- --></a>", 2, "`--`"),
            ("<a>\n<1/></a>", 2, "not a valid name"),
            ("<a>\n<n:b/></a>", 2, "not declared"),
            ("<a\nb='&c;'/>", 2, "entity"),
            ("<a\nb='<'/>", 2, "not allowed in an attribute"),
            ("<a\nb=1/>", 2, "in quotes"),
            ("<a\nb/>", 2, "followed by `=`"),
            ("<a b=''\nb=''/>", 2, "given twice"),
            ("<a\nb=''c=''/>", 2, "needs a space"),
        ] {
            let (found_line, found_cause) = parse(text).err().expect(text).without_file();
            assert!(
                found_line == Some(line) && found_cause.contains(cause),
                "{text}: {found_line:?} {found_cause}"
            );
        }
    }
}
