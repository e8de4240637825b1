//! Go takes many seconds to compile its standard library, so the tests compile it once and share the result.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use super::{Project, sum_project, tree};

/// The folder in casejudge's cache that holds Go's build cache.
const TOOL_FOLDER: &str = "tool-go";
const SUM_IN_GO: &str =
    "package main\nimport \"fmt\"\nfunc main() { var a, b int; fmt.Scan(&a, &b); fmt.Println(a + b) }";

/// The files of Go's build cache after one program has been built.
static COMPILED: LazyLock<BTreeMap<String, Vec<u8>>> = LazyLock::new(|| {
    let project = sum_project();
    project.write("sum.go", SUM_IN_GO).run("--solution sum.go --memory-limit 256M").exits(0);
    tree(&project.cache().join(TOOL_FOLDER))
});

impl Project {
    /// Fills the cache as an earlier build of a Go program would have.
    pub fn with_go_library(self) -> Self {
        for (name, bytes) in COMPILED.iter() {
            self.write(self.cache().join(TOOL_FOLDER).join(name), bytes);
        }
        self
    }
}
