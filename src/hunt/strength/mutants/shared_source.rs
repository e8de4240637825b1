//! One C or C++ source file that contains many mutants, of which an environment variable selects one at run time.
//!
//! Each mistake is wrapped in a switch: `i < n` becomes `(CASEJUDGE_ON(7) ? (i <= n) : (i < n))`. That saves a build
//! for each mutant. The switches can also trace which mistakes an input reaches. They may change a program's behaviour
//! or speed, though, so a hole is always proved on a build of the mutant alone.

use std::cmp::Reverse;
use std::ops::Range;

use bstr::ByteSlice;
use serde::{Deserialize, Serialize};

use super::mutant::{Mutant, SiteKind, SourceFile, Span, SwitchSite};
use crate::resolve::is_header;

/// The environment variable that holds the selected mutant's number. Without it, the program has no mistake.
pub(crate) const SELECTOR_VARIABLE: &str = "CASEJUDGE_MUTANT";
/// This value of [`SELECTOR_VARIABLE`] makes the program write the number of each mutant it reaches to [`TRACE_FILE`].
pub(crate) const SELECT_TRACING: &str = "-2";
pub(crate) const TRACE_FILE: &str = "casejudge-reached";

/// The C code behind the switches. One that is off calls a function once, and afterwards costs a load and a jump.
const PRELUDE: &str = r#"#include <stdio.h>
#include <stdlib.h>
static char casejudge_is_off[CASEJUDGE_COUNT];
static int casejudge_choice = -3;
__attribute__((cold, noinline, unused)) static int casejudge_ask(int number) {
    if (casejudge_choice == -3) {
        const char *choice = getenv("CASEJUDGE_MUTANT");
        casejudge_choice = choice ? atoi(choice) : -1;
    }
    if (number == casejudge_choice) return 1;
    casejudge_is_off[number] = 1;
    FILE *trace = casejudge_choice == -2 ? fopen("casejudge-reached", "a") : NULL;
    if (trace) {
        fprintf(trace, "%d\n", number);
        fclose(trace);
    }
    return 0;
}
#define CASEJUDGE_ON(n) (__builtin_expect(!casejudge_is_off[n], 0) && (casejudge_choice == n || casejudge_ask(n)))
"#;

/// A source file with a switch around each of some mutants' mistakes.
pub(crate) struct SharedSource {
    pub(crate) text: Vec<u8>,
    /// Where each mutant's code is in `text`. A switch that is nested in another comes first.
    mutant_lines: Vec<MutantLines>,
    /// The number of the line that is being written.
    line: u64,
}

/// The lines of a [`SharedSource`] that belong to one mutant.
struct MutantLines {
    number: usize,
    /// The lines of the code with the mistake.
    changed: Range<u64>,
    /// The lines of the whole switch, including the original code.
    whole: Range<u64>,
}

/// What a compiler error in a [`SharedSource`] was caused by.
#[derive(Debug, PartialEq)]
pub(crate) enum ErrorCause {
    /// The mistake of the mutant with this number does not compile.
    Mistake(usize),
    /// The switch around the mutant with this number does not compile. The mutant may compile by itself.
    Switch(usize),
}

impl Mutant {
    /// Whether it can be part of a [`SharedSource`]. A mutant in a header cannot, since each file that includes the
    /// header would get its own switches.
    pub(crate) fn can_share_a_build(&self) -> bool {
        self.site.is_some() && !is_header(&self.file.path)
    }
}

/// The numbered mutants that have the same site, and so share one switch.
struct Switch<'a> {
    site: &'a SwitchSite,
    mutants: Vec<(usize, &'a Mutant)>,
}

impl SharedSource {
    /// Writes `file` with switches for `mutants`, each of which comes with the number that will select it.
    pub(crate) fn new(file: &SourceFile, mutants: &[(usize, &Mutant)]) -> Self {
        let mut switches: Vec<Switch> = Vec::new();
        for (number, mutant) in mutants {
            let Some(site) = &mutant.site else { continue };
            match switches.iter_mut().find(|switch| switch.site == site) {
                Some(switch) => switch.mutants.push((*number, mutant)),
                None => switches.push(Switch { site, mutants: vec![(*number, mutant)] }),
            }
        }
        switches
            .sort_by_key(|switch| (switch.site.span.start, Reverse(switch.site.span.end), switch.site.kind));

        let count = mutants.iter().map(|(number, _)| number + 1).max().unwrap_or(1);
        let mut shared = Self { text: Vec::new(), mutant_lines: Vec::new(), line: 1 };
        shared.push(PRELUDE.replace("CASEJUDGE_COUNT", &count.to_string()));
        shared.write(&file.text, 0..file.text.len(), &switches);
        shared
    }

    /// Copies `span` of the source, with the `switches` in it. They are sorted so that each is followed by those
    /// that are nested in it.
    fn write(&mut self, source: &[u8], span: Span, mut switches: &[Switch]) {
        let mut copied = span.start;
        while let Some((switch, rest)) = switches.split_first() {
            let site_span = &switch.site.span;
            let (inner, later) =
                rest.split_at(rest.partition_point(|other| other.site.span.start < site_span.end));
            self.push(&source[copied..site_span.start]);
            self.write_switch(source, switch, inner);
            copied = site_span.end;
            switches = later;
        }
        self.push(&source[copied..span.end]);
    }

    /// Writes one switch: each mutant's version of the site, and then the original with its `inner` switches.
    fn write_switch(&mut self, source: &[u8], switch: &Switch, inner: &[Switch]) {
        let SwitchSite { span, kind } = switch.site;
        let first_line = self.line + 1;
        let mut changes = Vec::new();
        self.push(if *kind == SiteKind::Statement { "{" } else { "(" });
        // The original code is bracketed too, since a macro's argument must not contain a bare comma.
        let open = if *kind == SiteKind::Condition { "!!(" } else { "(" };
        for (number, mutant) in &switch.mutants {
            if *kind == SiteKind::Statement {
                self.push(format!("\nif (CASEJUDGE_ON({number})) {{}} else"));
                changes.push((*number, 0..0));
                continue;
            }
            self.push(format!("\nCASEJUDGE_ON({number}) ? {open}\n"));
            let start = self.line;
            self.push(mutant.edited(span));
            self.push("\n) :");
            changes.push((*number, start..self.line));
        }
        self.push(if *kind == SiteKind::Statement { " {" } else { open });
        self.write(source, span.clone(), inner);
        self.push(if *kind == SiteKind::Statement { "}}\n" } else { "))\n" });
        let whole = first_line..self.line;
        self.mutant_lines.extend(changes.into_iter().map(|(number, changed)| MutantLines {
            number,
            changed,
            whole: whole.clone(),
        }));
    }

    fn push(&mut self, text: impl AsRef<[u8]>) {
        self.line += text.as_ref().find_iter("\n").count() as u64;
        self.text.extend(text.as_ref());
    }

    /// Traces the errors in a compiler's `log` to mutants. `name` is the source file's name in the log.
    pub(crate) fn error_causes(&self, log: &str, name: &str) -> Vec<ErrorCause> {
        let mut causes = Vec::new();
        for message in
            log.lines().filter(|line| line.contains("error") || line.contains("required from here"))
        {
            let Some((_, rest)) = message.split_once(&format!("{name}:")) else { continue };
            let Some(line) = rest.split(':').next().and_then(|line| line.parse::<u64>().ok()) else {
                continue;
            };
            if let Some(lines) = self.mutant_lines.iter().find(|lines| lines.changed.contains(&line)) {
                causes.push(ErrorCause::Mistake(lines.number));
                continue;
            }
            // Nested switches come first, so this finds the innermost.
            let Some(innermost) = self.mutant_lines.iter().find(|lines| lines.whole.contains(&line)) else {
                continue;
            };
            let switch = self.mutant_lines.iter().filter(|lines| lines.whole == innermost.whole);
            causes.extend(switch.map(|lines| ErrorCause::Switch(lines.number)));
        }
        causes
    }
}

/// The mutants whose mistakes a run reached, as a bit set. `None` means that this is unknown.
#[derive(Serialize, Deserialize)]
pub(crate) struct ReachedMutants(Option<Vec<u8>>);

impl ReachedMutants {
    /// The result of a trace that failed. Every mutant counts as reached.
    pub(crate) const UNKNOWN: Self = Self(None);

    /// Parses a [`TRACE_FILE`]. An empty one counts as unknown, since the program may have been unable to write it.
    pub(crate) fn parse(trace: &[u8]) -> Self {
        let mut bits = Vec::new();
        for line in trace.lines() {
            let Ok(number) = line.to_str_lossy().parse::<u16>().map(usize::from) else {
                return Self::UNKNOWN;
            };
            bits.resize(bits.len().max(number / 8 + 1), 0);
            bits[number / 8] |= 1 << (number % 8);
        }
        Self((!bits.is_empty()).then_some(bits))
    }

    pub(crate) fn contains(&self, number: usize) -> bool {
        self.0
            .as_ref()
            .is_none_or(|bits| bits.get(number / 8).is_some_and(|byte| byte >> (number % 8) & 1 == 1))
    }
}
