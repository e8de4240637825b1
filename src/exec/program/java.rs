//! Java's two naming rules: a public class names its file, and the class to start must be named.

use std::path::Path;

/// The name of the first public top-level type.
pub(super) fn public_type(source: &str) -> Option<&str> {
    let (mut depth, mut in_comment) = (0, false);
    for line in source.lines().map(str::trim) {
        in_comment |= line.starts_with("/*");
        let code = if in_comment { line.split_once("*/").map_or("", |(_, after)| after) } else { line };
        in_comment &= !line.contains("*/");
        let code = code.split("//").next().unwrap_or_default();
        let header = code.split('{').next().unwrap_or_default();
        let words = header.split(|character: char| !character.is_alphanumeric() && !"_$".contains(character));
        let mut words = words.filter(|word| !word.is_empty()).skip_while(|word| *word != "public");
        if depth == 0 && words.any(|word| ["class", "interface", "enum", "record"].contains(&word)) {
            return words.next();
        }
        depth += code.matches('{').count() as isize - code.matches('}').count() as isize;
    }
    None
}

/// Among the compiled classes that have a `main`: the one `wanted`, or `Main`, or the only one.
pub(super) fn main_class(folder: &Path, wanted: &str) -> Option<String> {
    let has_main = |path: &Path| {
        let class = std::fs::read(path).unwrap_or_default();
        [&b"\x00\x04main"[..], b"([Ljava/lang/String;)V"]
            .iter()
            .all(|text| memchr::memmem::find(&class, text).is_some())
    };
    let files = walkdir::WalkDir::new(folder).into_iter().flatten().map(walkdir::DirEntry::into_path);
    let classes =
        files.filter(|path| path.extension().is_some_and(|extension| extension == "class") && has_main(path));
    let name =
        |path: &Path| Some(path.strip_prefix(folder).ok()?.with_extension("").to_str()?.replace('/', "."));
    let classes: Vec<String> = classes.filter_map(|path| name(&path)).collect();
    let called =
        |name: &str| classes.iter().find(|class| *class == name || class.rsplit('.').next() == Some(name));
    called(wanted).or_else(|| called("Main")).or(classes.first().filter(|_| classes.len() == 1)).cloned()
}
