//! Finds the local files that a single source file asks for, so that they are built and hashed with it.

use std::path::{Path, PathBuf};

pub(crate) fn is_header(path: &Path) -> bool {
    let headers = ["h", "hh", "hpp", "hxx", "h++", "inc", "inl", "ipp", "tcc"];
    path.extension()
        .is_some_and(|extension| headers.iter().any(|header| extension.eq_ignore_ascii_case(header)))
}

/// Paths, relative to the source's folder, that may be meant. Naming one that is not meant does no harm.
pub(crate) fn mentioned(language: &str, source: &str) -> Vec<PathBuf> {
    let mut paths: Vec<String> = Vec::new();
    for line in source.trim_start_matches('\u{feff}').lines().map(str::trim) {
        let quoted = || line.split(['"', '\'']).skip(1).step_by(2);
        match language {
            "c" | "cpp" if line.starts_with('#') && line.contains("include") => {
                paths.extend(line.split(['"', '<', '>']).nth(1).map(String::from));
            }
            "rust" if line.contains("include") || line.starts_with("#[path") => {
                paths.extend(quoted().map(String::from))
            }
            "rust" => {
                let module = line.split_once("mod ").and_then(|(_, rest)| rest.strip_suffix(';'));
                paths.extend(
                    module.into_iter().flat_map(|name| [format!("{name}.rs"), format!("{name}/mod.rs")]),
                );
            }
            "javascript" => {
                let local = quoted().filter(|text| text.starts_with("./") || text.starts_with("../"));
                paths.extend(local.flat_map(|name| [name.into(), format!("{name}.js")]));
            }
            "python2" | "python3" if line.starts_with("import ") || line.starts_with("from ") => {
                for module in
                    line.split([' ', ',', ';']).skip(1).map(|name| name.trim_matches('.').replace('.', "/"))
                {
                    paths.extend([format!("{module}.py"), format!("{module}/__init__.py")]);
                }
            }
            _ => {}
        }
    }
    paths.into_iter().map(PathBuf::from).collect()
}
