//! Programs that need no build: executables and command lines.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::super::Role;
use super::super::sandbox::Needs;
use super::template::{Template, Word};
use super::{BuildError, Builder, Program, tools};
use crate::error::{Error, IoContext};
use crate::files::{self, Content};

impl Builder<'_> {
    /// Runs in place, so that it finds its own libraries.
    pub(super) fn executable(&self, path: &Path, role: Role) -> Result<Program, BuildError> {
        let content = Content::open(path)?;
        let (path, mut needs) = (files::resolve(path), Needs::default());
        let start = content.head(256).cannot("read", &path)?;
        let mut words = self.interpreter(&start, &mut needs)?;
        let is_binary =
            start.starts_with(b"\x7fELF") || (cfg!(target_vendor = "apple") && tools::is_executable(&path));
        if words.is_empty() && !is_binary {
            let extension = path.extension().map_or("a file without an extension".into(), |extension| {
                format!(".{}", extension.display())
            });
            return Err(BuildError::Unsupported(format!(
                "no language is known for {extension}; casejudge.toml can add one under [languages]"
            )));
        }
        if words.is_empty() && !tools::is_executable(&path) {
            return Err(Error::content(&path, None, "not executable; mend that with `chmod +x`").into());
        }
        let digest = format!("{:016x}", content.fingerprint().cannot("read", &path)?);
        words.push(Word::Fixed(path.clone().into()));
        needs.own_files.push(path);
        Ok(self.assemble(role, digest, words, needs))
    }

    /// The words of a script's `#!` line, with the interpreter's real path. None for any other file.
    pub(super) fn interpreter(&self, start: &[u8], needs: &mut Needs) -> Result<Vec<Word>, BuildError> {
        let Some(line) = start.strip_prefix(b"#!") else { return Ok(Vec::new()) };
        let line = String::from_utf8_lossy(line);
        let words = line.lines().next().unwrap_or_default().split_whitespace();
        let mut words = words.skip_while(|word| word.ends_with("/env") || *word == "-S");
        let tool = self.tools.find(words.next().unwrap_or("sh")).map_err(BuildError::Unsupported)?;
        tool.add_to(needs);
        Ok([OsString::from(tool.path)]
            .into_iter()
            .chain(words.map(OsString::from))
            .map(Word::Fixed)
            .collect())
    }

    /// Files that the command names become absolute and readable, since it runs elsewhere. Case data does not.
    pub(crate) fn command(&self, line: &str) -> Result<Program, BuildError> {
        let template = Template::split(line).map_err(|cause| Error::setup(format!("--command: {cause}")))?;
        let tool = self.tools.find(&template.words[0]).map_err(Error::setup)?;
        let environment =
            template.environment.iter().map(|(name, value)| (name.into(), value.into())).collect();
        let mut needs = Needs { environment, ..Needs::default() };
        tool.add_to(&mut needs);
        let mut words =
            self.interpreter(&Content::open(&tool.path)?.head(256).cannot("read", &tool.path)?, &mut needs)?;
        words.push(Word::Fixed(tool.path.into()));
        for (before, word) in template.words.iter().zip(&template.words[1..]) {
            let is_class_path = ["-cp", "-classpath"].contains(&before.as_str());
            let path = Path::new(word);
            if !(path.is_file()
                || (path.is_dir() && (is_class_path || word.trim_start_matches('/').contains('/'))))
            {
                words.push(Word::Fixed(word.into()));
                continue;
            }
            let resolved = files::resolve(path);
            if !self.sandbox.access.is_private(&resolved) || self.languages.of_file(&resolved).is_some() {
                needs.own_files.push(resolved.clone());
            }
            words.push(Word::Fixed(std::path::absolute(path).map_or(resolved, PathBuf::from).into()));
        }
        let digest = format!("{:016x}", xxhash_rust::xxh3::xxh3_64(line.as_bytes()));
        Ok(self.assemble(Role::Solution, digest, words, needs))
    }
}
