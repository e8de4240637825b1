//! The fuzzer's entry points into the code that parses sources, inputs and logs.

use std::sync::Arc;

use super::inputs::Bounds;
use super::inputs::variations::{Variation, Variator};
use super::mutants::shared_source::{ReachedMutants, SharedSource};
use super::mutants::{self, Grammar, Mutant, SourceFile};
use crate::problems::random::Random;

/// Treats `data` as a source file in each language, and then as an input to vary.
pub(crate) fn mutate_for_fuzzing(data: &[u8]) {
    for grammar in [Grammar::C, Grammar::Cpp, Grammar::Python, Grammar::Java, Grammar::Rust] {
        let file = Arc::new(SourceFile { path: "a.c".into(), text: data.into(), grammar });
        let all = mutants::in_file(&file);
        for mutant in all.iter().take(50) {
            let _ = (mutant.text(), mutant.description());
        }
        if grammar.is_c_or_cpp() {
            let sharing: Vec<(usize, &Mutant)> =
                all.iter().filter(|mutant| mutant.can_share_a_build()).take(50).enumerate().collect();
            SharedSource::new(&file, &sharing).error_causes(&String::from_utf8_lossy(data), "a.c");
        }
    }
    let _ = Bounds::in_sources(&[data.into()]);
    let bounds = &Bounds::in_sources(&[b"1000".into()]);
    for variation in Variation::ALL {
        let _ = Variator { random: &mut Random::new(1, 1), bounds, is_large: false }.vary(variation, data);
    }
}

/// Treats `data` as a validator's log of bounds, and as a shared build's trace.
pub(crate) fn read_logs_for_fuzzing(data: &[u8]) {
    crate::hunt::probes::read_for_fuzzing(&String::from_utf8_lossy(data));
    ReachedMutants::parse(data);
}
