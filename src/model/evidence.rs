//! The excerpts that a report stores to show why a case failed. All text here is already escaped and limited
//! in size.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::is_default;
use crate::checkers::excerpt::Lines;
use crate::problems::picture::Picture;

/// Excerpts from a failed case and from what the solution wrote. Unprintable bytes are escaped.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Evidence {
    /// An excerpt from the input.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) input: Option<Excerpt>,
    /// The whole input, if it is short and `input` leaves some of it out.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub(crate) whole_input: String,
    /// The shell line that started the solution, if the case has one.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub(crate) command: String,
    /// The first of the files that the case puts in the working folder.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) files: Vec<GivenFile>,
    /// How many more such files there are.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) other_files: usize,
    /// The lines of the answer to compare with `output`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) answer: Option<Excerpt>,
    /// The lines of the solution's output around the error, or its first lines.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) output: Option<Excerpt>,
    /// The first lines of the answer, if the solution failed before its output could be compared.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) expected: Option<Excerpt>,
    /// The path of the answer file. It is not escaped.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) answer_file: Option<Box<str>>,
    /// The start and the end of the solution's standard error.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub(crate) stderr: String,
    /// The first lines of an interaction. A line that starts with `>` is from the solution, and one that
    /// starts with `<` was sent to it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) dialogue: Vec<String>,
    /// The data for a drawing of a built-in problem's case.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) picture: Option<Picture>,
    /// The text that was removed from the other fields because it quotes the teacher's overlay. It is present
    /// only with `--show-hidden`.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub(crate) withheld: String,
}

/// A file that a case puts in the solution's working folder.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub(crate) struct GivenFile {
    /// Its path in the working folder.
    pub(crate) name: String,
    /// Its contents, if they are a short text.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) text: Option<String>,
}

/// Consecutive lines of a file.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Excerpt {
    /// The number of the first of these lines, counted from 1.
    pub(crate) first_line: u64,
    /// The lines, without their line endings.
    pub(crate) lines: Vec<String>,
    /// The number of lines in the whole file.
    pub(crate) total_lines: u64,
}

impl From<Lines> for Excerpt {
    fn from(Lines { first, lines, total }: Lines) -> Self {
        Self { first_line: first, lines, total_lines: total }
    }
}

impl Excerpt {
    /// Returns how many of the file's lines the excerpt omits.
    pub(crate) fn omitted_lines(&self) -> u64 {
        self.total_lines.saturating_sub(self.lines.len() as u64)
    }

    /// Returns the line number in the file of `lines[index]`.
    pub(crate) fn line_number(&self, index: usize) -> u64 {
        self.first_line.saturating_add(index as u64)
    }
}

impl Evidence {
    /// Drops the texts that only make a failure easier to repeat, to leave room for the evidence of other failures.
    pub(crate) fn drop_whole_texts(&mut self) {
        self.whole_input = String::new();
        self.files.iter_mut().for_each(|file| file.text = None);
    }

    /// Estimates how many bytes of memory the evidence occupies.
    pub(crate) fn memory_size(&self) -> usize {
        let excerpts = [&self.input, &self.answer, &self.output, &self.expected].into_iter().flatten();
        let lines = excerpts.flat_map(|excerpt| &excerpt.lines).chain(&self.dialogue);
        let picture = if self.picture.is_some() { 2048 } else { 0 };
        let files =
            self.files.iter().map(|file| file.name.len() + file.text.as_ref().map_or(0, String::len) + 48);
        let texts = [&self.stderr, &self.withheld, &self.whole_input, &self.command].map(String::len);
        let blocks: usize = files.chain(texts).sum();
        size_of::<Self>() + lines.map(|line| line.len() + 48).sum::<usize>() + blocks + picture
    }
}
