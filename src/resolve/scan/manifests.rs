//! Reads what a project's manifest declares: where the program starts, and which packages it needs.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::files::{name_text, normalize_lexically};
use crate::resolve::languages::has_extension;
use crate::resolve::tree::{SourceTree, parent};

/// A starting point that a manifest declares.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct DeclaredStart {
    /// The name of a file, a class or a module.
    pub(crate) name: String,
    /// The function to call, if `name` is a Python module.
    pub(crate) function: Option<String>,
    pub(crate) arguments: Vec<String>,
}

/// Lists the starting points that the file at `path` declares, if it is a manifest.
pub(crate) fn starts(tree: &SourceTree, path: &Path) -> Vec<DeclaredStart> {
    let named = |name: &str| DeclaredStart { name: name.into(), ..DeclaredStart::default() };
    let value_after = |key: &str| {
        let text = tree.text(path);
        let mut words =
            text.split_once(key)?.1.split(|mark: char| !mark.is_alphanumeric() && !"._/".contains(mark));
        words.find(|word| !["", "Name", ".set"].contains(word)).map(named)
    };
    if path.ends_with("package.json") {
        npm_starts(tree, path)
    } else if path.ends_with("pyproject.toml") {
        let keys = [&["project", "scripts"][..], &["tool", "poetry", "scripts"]];
        let tables = keys.into_iter().filter_map(|keys| toml_value(tree, path, keys)?.as_table().cloned());
        let is_name =
            |name: &str| name.chars().all(|letter| letter.is_alphanumeric() || "._".contains(letter));
        let start = |(_, command): (String, toml::Value)| {
            let (module, function) = command.as_str()?.split_once(':')?;
            let start = DeclaredStart { function: Some(function.into()), ..named(module) };
            (is_name(module) && is_name(function)).then_some(start)
        };
        tables.flatten().filter_map(start).collect()
    } else if path.ends_with("pom.xml") || has_extension(path, &["gradle", "kts", "mf"]) {
        value_after("mainClass").or_else(|| value_after("Main-Class")).into_iter().collect()
    } else if has_extension(path, &["cabal"]) {
        let text = tree.text(path);
        let executables = text.split("\nexecutable").skip(1);
        executables
            .filter_map(|rest| rest.split_once("main-is:")?.1.split_whitespace().next().map(named))
            .collect()
    } else {
        Vec::new()
    }
}

/// Returns the `start` script of a `package.json`, or else its commands.
fn npm_starts(tree: &SourceTree, path: &Path) -> Vec<DeclaredStart> {
    let manifest: serde_json::Value = serde_json::from_str(&tree.text(path)).unwrap_or_default();
    let start = |file: &str, arguments| DeclaredStart {
        name: name_text(normalize_lexically(&parent(path).join(file))),
        function: None,
        arguments,
    };
    let line = manifest["scripts"]["start"].as_str().and_then(|line| line.strip_prefix("node "));
    let words = shell_words::split(line.unwrap_or_default()).unwrap_or_default();
    let mut words = words.into_iter().skip_while(|word| word.starts_with('-'));
    if let Some(file) = words.next() {
        let arguments: Vec<String> =
            words.take_while(|word| !word.contains(['<', '>', '|', '&', ';'])).collect();
        // A file among the arguments is the author's sample, in the place of the case's input.
        let is_file = |word: &String| word.contains(['.', '/']) || tree.has(parent(path).join(word));
        return vec![start(&file, if arguments.iter().any(is_file) { Vec::new() } else { arguments })];
    }
    let commands = manifest["bin"].as_object().into_iter().flat_map(|commands| commands.values());
    commands.chain([&manifest["bin"]]).filter_map(|file| Some(start(file.as_str()?, Vec::new()))).collect()
}

fn toml_value(tree: &SourceTree, path: &Path, keys: &[&str]) -> Option<toml::Value> {
    let settings: toml::Value = toml::from_str(&tree.text(path)).ok()?;
    keys.iter().try_fold(&settings, |table, key| table.get(key)).cloned()
}

/// Lists the Python and Node packages that a project asks to have installed, each with the file that asks.
pub(crate) fn packages(tree: &SourceTree) -> Vec<(String, PathBuf)> {
    let mut packages = Vec::new();
    for path in tree.paths() {
        let mut requirements: Vec<String> = Vec::new();
        if path.ends_with("requirements.txt") {
            requirements.extend(tree.text(path).lines().map(String::from));
        } else if path.ends_with("package.json") {
            let manifest: serde_json::Value = serde_json::from_str(&tree.text(path)).unwrap_or_default();
            requirements
                .extend(manifest["dependencies"].as_object().into_iter().flat_map(|all| all.keys().cloned()));
        } else if path.ends_with("pyproject.toml") {
            let listed = toml_value(tree, path, &["project", "dependencies"]);
            requirements
                .extend(listed.and_then(|list| list.try_into::<Vec<String>>().ok()).unwrap_or_default());
            let tabled = toml_value(tree, path, &["tool", "poetry", "dependencies"]);
            requirements
                .extend(tabled.iter().filter_map(toml::Value::as_table).flat_map(|all| all.keys().cloned()));
        }
        let ends_name = |letter: char| !letter.is_alphanumeric() && !"-_.@/".contains(letter);
        let names = requirements.iter().filter_map(|requirement| requirement.trim().split(ends_name).next());
        packages.extend(names.filter(|name| !name.is_empty()).map(|name| (name.into(), path.into())));
    }
    packages
}

/// Lists the `default-extensions` of a Cabal or Stack package.
pub(crate) fn haskell_extensions(tree: &SourceTree) -> Vec<String> {
    let mut extensions = Vec::new();
    let is_package = |path: &&Path| has_extension(path, &["cabal"]) || path.ends_with("package.yaml");
    for path in tree.paths().filter(is_package) {
        for field in tree.text(path).split("default-extensions:").skip(1) {
            let words = field.split([' ', '\t', '\r', '\n', ',', '[', ']']);
            let items = words.filter(|word| !["", "-"].contains(word));
            let is_extension = |word: &&str| word.starts_with(char::is_uppercase) && !word.contains(':');
            extensions.extend(items.take_while(is_extension).map(String::from));
        }
    }
    extensions
}

/// Lists what each `<Using Include="…">` in the C# project of `main` stands for after `global using`.
pub(crate) fn csharp_usings(tree: &SourceTree, main: &Path) -> Vec<String> {
    let mut usings = Vec::new();
    for path in tree.paths().filter(|path| has_extension(path, &["csproj"]) && main.starts_with(parent(path)))
    {
        for rest in tree.text(path).split("<Using ").skip(1) {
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
    fn each_kind_of_manifest_names_its_start() {
        for (path, text, name) in [
            ("pom.xml", "<mainClass>a.B</mainClass>", "a.B"),
            ("build.gradle.kts", "mainClass.set(\"a.B\")", "a.B"),
            ("build.gradle", "mainClassName = 'a.B'", "a.B"),
            ("app/package.json", r#"{"scripts": {"start": "node --harmony ./b.js"}}"#, "app/b.js"),
            ("package.json", r#"{"bin": {"b": "bin/b"}}"#, "bin/b"),
            ("pyproject.toml", "[project.scripts]\nb = 'a.b:main'", "a.b"),
            ("a.cabal", "test-suite t\n main-is: T.hs\nexecutable a\n main-is: B.hs", "B.hs"),
        ] {
            let starts = starts(&SourceTree::of(&[(path, text)]), path.as_ref());
            assert_eq!(starts.iter().map(|start| &start.name).collect::<Vec<_>>(), [name], "{path}");
        }
    }
}
