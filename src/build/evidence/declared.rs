//! What a project's own settings say about where it starts and what it needs.

use std::path::{Path, PathBuf};

use super::layout;
use crate::build::languages::has_extension;
use crate::build::sources::{Sources, parent};
use crate::files::{name_text, normalize_lexically};

/// A start that `package.json`, `pom.xml`, a Gradle script or a jar's manifest names.
pub(crate) struct DeclaredStart {
    /// A file or a class.
    pub(crate) name: String,
    pub(crate) arguments: Vec<String>,
}

/// A command that `pyproject.toml` makes of a function.
pub(crate) struct PythonCommand {
    pub(crate) module: String,
    pub(crate) function: String,
}

fn settings_files(sources: &Sources) -> impl Iterator<Item = &Path> {
    sources.paths().filter(|path| !layout::is_aside(path))
}

pub(crate) fn starts(sources: &Sources) -> Vec<DeclaredStart> {
    let mut starts = Vec::new();
    for path in settings_files(sources) {
        if path.ends_with("package.json") {
            starts.extend(npm_starts(parent(path), &sources.text(path)));
        } else if path.ends_with("pom.xml") || has_extension(path, &["gradle", "kts", "mf"]) {
            let class = main_class(&sources.text(path));
            starts.extend(class.map(|name| DeclaredStart { name, arguments: Vec::new() }));
        }
    }
    starts
}

fn npm_starts(folder: &Path, manifest: &str) -> Vec<DeclaredStart> {
    let manifest: serde_json::Value = serde_json::from_str(manifest).unwrap_or_default();
    let in_folder = |file: &str| name_text(normalize_lexically(&folder.join(file)));
    let mut starts = Vec::new();

    let line = manifest["scripts"]["start"].as_str().and_then(|line| line.strip_prefix("node "));
    let words = shell_words::split(line.unwrap_or_default()).unwrap_or_default();
    let mut words = words.into_iter().skip_while(|word| word.starts_with('-'));
    if let Some(file) = words.next() {
        let is_argument = |word: &String| !word.contains(['<', '>', '|', '&', ';']);
        let arguments = words.take_while(is_argument).collect();
        starts.push(DeclaredStart { name: in_folder(&file), arguments });
    }

    let commands = manifest["bin"].as_object().filter(|commands| commands.len() == 1);
    let command = commands.and_then(|commands| commands.values().next()).unwrap_or(&manifest["bin"]);
    if let Some(file) = command.as_str() {
        starts.push(DeclaredStart { name: in_folder(file), arguments: Vec::new() });
    }
    starts
}

/// The name after `mainClass`, in XML, Groovy or Kotlin, or after `Main-Class` in a jar's manifest.
fn main_class(text: &str) -> Option<String> {
    let (_, rest) = text.split_once("mainClass").or_else(|| text.split_once("Main-Class"))?;
    let mut words = rest.split(|character: char| !character.is_alphanumeric() && !"._".contains(character));
    words.find(|word| !["", "Name", ".set"].contains(word)).map(String::from)
}

fn pyproject(sources: &Sources) -> Option<(&Path, toml::Value)> {
    let path = settings_files(sources).find(|path| path.ends_with("pyproject.toml"))?;
    let settings = toml::from_str(&sources.text(path)).ok()?;
    Some((path, settings))
}

fn at<'a>(settings: &'a toml::Value, keys: &[&str]) -> Option<&'a toml::Value> {
    keys.iter().try_fold(settings, |table, key| table.get(key))
}

/// `None` unless there is exactly one.
pub(crate) fn python_command(sources: &Sources) -> Option<PythonCommand> {
    let (_, settings) = pyproject(sources)?;
    let standard = at(&settings, &["project", "scripts"]);
    let scripts = standard.or(at(&settings, &["tool", "poetry", "scripts"]))?.as_table()?;
    if scripts.len() != 1 {
        return None;
    }
    let (module, function) = scripts.values().next()?.as_str()?.split_once(':')?;
    let is_name = |name: &str| name.chars().all(|letter| letter.is_alphanumeric() || "._".contains(letter));
    if !is_name(module) || !is_name(function) {
        return None;
    }
    Some(PythonCommand { module: module.into(), function: function.into() })
}

/// The Python or Node packages that a project asks to have installed, each with the file that asks.
pub(crate) fn packages(sources: &Sources) -> Vec<(String, PathBuf)> {
    let mut packages = Vec::new();
    let mut add = |requirement: &str, path: &Path| {
        let end = |letter: char| !letter.is_alphanumeric() && !"-_.@/".contains(letter);
        let name = requirement.trim().split(end).next().unwrap_or_default();
        packages.push((name.to_string(), path.to_path_buf()));
    };
    for path in settings_files(sources) {
        if path.ends_with("requirements.txt") {
            sources.text(path).lines().for_each(|line| add(line, path));
        } else if path.ends_with("package.json") {
            let manifest: serde_json::Value = serde_json::from_str(&sources.text(path)).unwrap_or_default();
            for (name, _) in manifest["dependencies"].as_object().into_iter().flatten() {
                add(name, path);
            }
        }
    }
    if let Some((path, settings)) = pyproject(sources) {
        let listed = at(&settings, &["project", "dependencies"]).and_then(toml::Value::as_array);
        for requirement in listed.into_iter().flatten().filter_map(toml::Value::as_str) {
            add(requirement, path);
        }
        let tabled = at(&settings, &["tool", "poetry", "dependencies"]).and_then(toml::Value::as_table);
        for (name, _) in tabled.into_iter().flatten() {
            add(name, path);
        }
    }
    packages
}

/// The `default-extensions` of a Cabal or Stack package.
pub(crate) fn haskell_extensions(sources: &Sources) -> Vec<String> {
    let mut extensions = Vec::new();
    let is_package = |path: &&Path| has_extension(path, &["cabal"]) || path.ends_with("package.yaml");
    for path in settings_files(sources).filter(is_package) {
        for field in sources.text(path).split("default-extensions:").skip(1) {
            let words = field.split([' ', '\t', '\r', '\n', ',', '[', ']']);
            let items = words.filter(|word| !["", "-"].contains(word));
            let is_extension = |word: &&str| word.starts_with(char::is_uppercase) && !word.contains(':');
            extensions.extend(items.take_while(is_extension).map(String::from));
        }
    }
    extensions
}

/// What each `<Using Include="…">` of a C# project stands for after `global using`.
pub(crate) fn csharp_usings(sources: &Sources) -> Vec<String> {
    let mut usings = Vec::new();
    for path in settings_files(sources).filter(|path| has_extension(path, &["csproj"])) {
        for rest in sources.text(path).split("<Using ").skip(1) {
            let element = rest.split('>').next().unwrap_or_default();
            let attribute = |name: &str| element.split_once(&format!("{name}=\""))?.1.split('"').next();
            let Some(name) = attribute("Include") else { continue };
            let is_static = attribute("Static").is_some_and(|value| value.eq_ignore_ascii_case("true"));
            usings.push(match attribute("Alias") {
                Some(alias) => format!("{alias} = {name}"),
                None if is_static => format!("static {name}"),
                None => name.into(),
            });
        }
    }
    usings
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_start_script_keeps_its_arguments_and_not_its_redirection() {
        let starts =
            npm_starts(Path::new("app"), r#"{"scripts":{"start":"node --a ./b.js add 'x y' < in"}}"#);
        assert_eq!(starts[0].name, "app/b.js");
        assert_eq!(starts[0].arguments, ["add", "x y"]);
    }

    #[test]
    fn packages_are_named_without_their_versions() {
        let sources = Sources::of(&[
            ("requirements.txt", "numpy>=2\nPy-YAML[c] ; x"),
            ("pyproject.toml", "[project]\ndependencies = ['rich~=1']"),
        ]);
        let names: Vec<String> = packages(&sources).into_iter().map(|(name, _)| name).collect();
        assert_eq!(names, ["numpy", "Py-YAML", "rich"]);
    }

    #[test]
    fn a_list_of_extensions_ends_at_the_next_field() {
        let sources =
            Sources::of(&[("a.cabal", "default-extensions: LambdaCase\n  , GADTs\nHs-Source-Dirs: A")]);
        assert_eq!(haskell_extensions(&sources), ["LambdaCase", "GADTs"]);
    }
}
