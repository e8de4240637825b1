//! Names each solution by its file or folder, with parent folders only where needed to tell two apart.

use std::collections::HashMap;

use super::solutions::SolutionSource;
use crate::files;

pub(super) fn distinct_names(sources: &[SolutionSource]) -> Vec<String> {
    let full_names: Vec<Vec<String>> = sources.iter().map(full_name).collect();
    shortest_distinct(&full_names)
}

fn full_name(source: &SolutionSource) -> Vec<String> {
    match (source, source.path()) {
        (_, Some(path)) => files::location(path).iter().skip(1).map(files::name_text).collect(),
        (SolutionSource::Command(line), None) => vec![line.to_string()],
        (_, None) => vec!["built-in".into()],
    }
}

fn shortest_distinct(full_names: &[Vec<String>]) -> Vec<String> {
    let mut uses = HashMap::<String, usize>::new();
    for termination in full_names.iter().flat_map(|parts| endings(parts)) {
        *uses.entry(termination).or_default() += 1;
    }
    let mut names = Vec::new();
    for parts in full_names {
        let own = endings(parts).find(|termination| uses[termination] == 1);
        names.push(own.unwrap_or_else(|| parts.join("/")));
    }
    names
}

/// The last part, the last two, and so on.
fn endings(parts: &[String]) -> impl Iterator<Item = String> {
    (0..parts.len()).rev().map(|start| parts[start..].join("/"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_as_short_as_it_can_be() {
        let paths = ["x/a/main.c", "x/b/main.c", "x/b/other.c", "y/b/main.c", "b/main.c"];
        let full_names = paths.map(|path| path.split('/').map(String::from).collect());
        assert_eq!(
            shortest_distinct(&full_names),
            ["a/main.c", "x/b/main.c", "other.c", "y/b/main.c", "b/main.c"]
        );
    }
}
