//! Maps the format's language codes to casejudge's languages. Some codes are variants that add a library,
//! such as `cppgmp`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::error::Result;
use crate::files;
use crate::model::BuildFlag;

/// Each variant's code, with the language that it is based on.
const VARIANTS: [(&str, &str); 4] =
    [("cgmp", "c"), ("cppgmp", "cpp"), ("javaalgs4", "java"), ("python3numpy", "python3")];

/// The extensions of the sources that the format or problemtools knows, and of the two kinds of validation script.
pub(super) const EXTENSIONS: &str = "C a68 adb ads apl c c++ cc cl cob cpp cr cs cxx d dart def erl ex f90 forth frt \
    fs fth go hs java jl js kt lisp lua m ml mod nim odin pas php pl pm py py2 py3 rb rkt rs sc scala sh sim sno ss \
    st swift ts vb zig ctd viva";

/// Returns casejudge's name for the language with this code.
pub(super) fn language_name(code: &str) -> String {
    VARIANTS.iter().find(|(variant, _)| *variant == code).map_or(code, |(_, language)| language).into()
}

/// Returns the build flags that a variant needs for its library.
pub(super) fn flags(code: &str) -> Vec<BuildFlag> {
    match code {
        "cgmp" => vec![BuildFlag::new("c", "-lgmp")],
        "cppgmp" => vec![BuildFlag::new("cpp", "-lgmpxx"), BuildFlag::new("cpp", "-lgmp")],
        _ => Vec::new(),
    }
}

/// Returns the flags to use for every solution: those of each variant that is the only `permitted` form of
/// its language.
pub(super) fn flags_for_all(permitted: &[String]) -> Vec<BuildFlag> {
    permitted
        .iter()
        .filter(|code| !permitted.contains(&language_name(code)))
        .flat_map(|code| flags(code))
        .collect()
}

/// Returns the folders in `include` by casejudge's language name. `chosen` has the codes that a solution may
/// have. A variant's folder is used only if the variant is chosen and its base language is not.
pub(super) fn overlays(include: &Path, chosen: &[String]) -> Result<BTreeMap<String, PathBuf>> {
    let mut overlays = BTreeMap::new();
    if !include.is_dir() {
        return Ok(overlays);
    }
    for folder in files::visible_entries(include)?.into_iter().filter(|entry| entry.is_dir()) {
        let code = files::name_of(&folder);
        let language = language_name(&code);
        if code == language {
            overlays.entry(language).or_insert(folder);
        } else if chosen.contains(&code) && !chosen.contains(&language) {
            overlays.insert(language, folder);
        }
    }
    Ok(overlays)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_variant_has_its_own_files_only_where_it_is_chosen() {
        let include = tempfile::tempdir().unwrap();
        for code in ["cpp", "cppgmp", "default"] {
            std::fs::create_dir(include.path().join(code)).unwrap();
        }
        let for_cpp = |chosen: &[&str]| {
            let chosen: Vec<String> = chosen.iter().map(ToString::to_string).collect();
            files::name_text(overlays(include.path(), &chosen).unwrap()["cpp"].file_name().unwrap())
        };
        assert_eq!(
            [for_cpp(&[]), for_cpp(&["cpp", "cppgmp"]), for_cpp(&["cppgmp"])],
            ["cpp", "cpp", "cppgmp"]
        );
    }
}
