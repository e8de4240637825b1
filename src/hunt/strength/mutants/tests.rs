//! Tests of the mutants that each language gets, and of shared sources.

use bstr::ByteSlice;

use super::shared_source::{ErrorCause, ReachedMutants, SharedSource};
use super::*;
use crate::files;

fn mutants(grammar: Grammar, text: &str) -> Vec<Mutant> {
    in_file(&Arc::new(SourceFile { path: "a.cpp".into(), text: text.into(), grammar }))
}

fn changes(grammar: Grammar, text: &str) -> Vec<String> {
    mutants(grammar, text).iter().map(Mutant::description).collect()
}

/// Asserts that each of `wanted` is in the text of some mutant.
fn assert_makes(grammar: Grammar, text: &str, wanted: &[&str]) {
    let texts: Vec<Vec<u8>> = mutants(grammar, text).iter().map(Mutant::text).collect();
    for part in wanted {
        assert!(!text.contains(part), "{part}");
        assert!(
            texts.iter().any(|text| text.contains_str(part)),
            "no {part} in {:#?}",
            changes(grammar, text)
        );
    }
}

#[test]
fn c_and_cpp_get_every_kind_of_mistake() {
    let text = "long long a[1005];
        int main() { long long s = 0;
            for (int i = 0; i < n; i++) { if (a[i] > 5 && b) s = (s + 1LL * a[i + 1]) % M; else s = max(s, 2); }
            s %= M; }";
    let wanted = [
        "int a[1005]",
        "a[904]",
        "{ int s",
        "i = 1;",
        "i <= n",
        "i < n - 1",
        "if (b)",
        "if (a[i] > 5)",
        "> 5 || b",
        "> 4",
        "> 6",
        "s - 1LL",
        "s + 1 * a",
        "a[i])",
        "1]); else",
        "min(s, 2)",
        "else {}",
        "{} }",
    ];
    assert_makes(Grammar::C, text, &wanted);
    assert_makes(Grammar::Cpp, text, &wanted);
    assert_makes(Grammar::C, "int main() { x = (a - b + M) % M == 1; }", &["(a - b) % M", "<= 1", ">= 1"]);
    assert_makes(Grammar::C, text, &["if (0)", "if (1)"]);
    assert_makes(
        Grammar::Cpp,
        "int main() { x = std::min<int>(a, v.front()); }",
        &["std::max<int>", "v.back()"],
    );
}

#[test]
fn python_gets_every_kind_of_mistake() {
    let text = "t = [0] * 1000\nfor i in range(n):\n    if 0 < i < 9 and ok:\n        t[i] = max(t[i - 1], s // 2) % M\n    elif i: break\nprint(1 if t else 2)\n";
    let wanted = [
        "* 900",
        "range(n - 1)",
        "range(1, n)",
        "0 <= i",
        "i <= 9",
        "if ok",
        "9 or ok",
        "if False",
        "elif False",
        "    pass\n",
        "min(",
        "t[i],",
        "s / 2",
        "2)\n    elif",
        ": pass",
        "1 if True",
    ];
    assert_makes(Grammar::Python, text, &wanted);
}

#[test]
fn java_gets_every_kind_of_mistake() {
    let text = "class A { void f() { long s = in.nextLong() + 1L; int[] t = new int[MAX];
        if (s >= 2) s = Math.min(s, (long) a * b % M); } }";
    let wanted = [
        "int s = in.nextInt() + 1;",
        "[(MAX * 9 / 10)]",
        "s > 2",
        "if (false)",
        "Math.max",
        "(int) a",
        "* b)",
        "2) {}",
    ];
    assert_makes(Grammar::Java, text, &wanted);
}

#[test]
fn rust_gets_every_kind_of_mistake() {
    let text = "fn main() { let mut s: i64 = 0i64; let t = vec![0; 100]; let u = [0; N];
        for i in 0..n { if i > 1 { s += a.min(b) % M; } } }";
    let wanted = [
        "i32 = 0i32",
        "0; 90]",
        "(N * 9 / 10)",
        "0..=n",
        "0..n - 1",
        "i >= 1",
        "if false",
        "s = a",
        "a.max(b)",
        "(b);",
        "{ {} }",
    ];
    assert_makes(Grammar::Rust, text, &wanted);
    assert_makes(Grammar::Rust, "fn main() { println!(\"{}\", a * b); }", &["println!(\"{}\", a + b)"]);
}

#[test]
fn loop_macros_and_aliases_for_long_long_are_understood() {
    let text = "#define rep(i, a, b) for (int i = a; i < (b); ++i)\n#define each(x, v) for (auto x : v)
        typedef long long ll;\nusing big = int64_t;\n#define L long long\n
        int main() { ll x; big y; L z; rep(i, 0, n) each(w, v) x += w; }";
    let wanted = [
        "typedef int",
        "big = int;",
        "L int",
        "int x",
        "int y",
        "int z",
        "rep(i, 1, n)",
        "0, n - 1)",
        "v) {}",
    ];
    assert_makes(Grammar::Cpp, text, &wanted);
    assert!(
        !changes(Grammar::Cpp, text)
            .iter()
            .any(|change| change.contains("false") || change.contains("v - 1"))
    );
}

#[test]
fn boilerplate_constants_and_tables_are_not_mutated() {
    let text = "// a < b\nconst int N = 5 + 1;\nint unused(int a) { return a + 2; }
        int main() { const int M = 2 * 3; cin.tie(0); assert(n < 5); std::cerr << 1 + 2; cin >> n; bitset<N + 1> b;
            const char *s = \"1 < 2\"; return 0; }";
    assert_eq!(changes(Grammar::Cpp, text), [""; 0]);
    let tables =
        format!("int main() {{ int t[] = {{ {} }}, s = 0{}; }}", "7,".repeat(20_000), "+7".repeat(20_000));
    assert_eq!(changes(Grammar::C, &tables), [""; 0]);
}

#[test]
fn a_change_is_shown_with_its_surroundings() {
    let shown = changes(Grammar::C, "int main() {\nif (n <\n  2) total++; }");
    assert!(shown.contains(&"`if (n < 2)` becomes `if (n <= 2)`".into()), "{shown:?}");
    assert!(shown.contains(&"`total++;` is dropped".into()), "{shown:?}");
    assert_makes(Grammar::C, "int main() { return a+-b; }", &["a- -b"]);
}

#[test]
fn rare_mistakes_are_chosen_first_and_a_seed_decides_the_rest() {
    let all = mutants(Grammar::C, &format!("int main() {{ {} x = max(a, b); }}", "x++;".repeat(50)));
    let chosen = |seed| {
        choose(all.clone(), 5, seed).iter().map(|mutant| mutant.edits[0].span.start).collect::<Vec<_>>()
    };
    assert_eq!(chosen(1), chosen(1));
    assert_ne!(chosen(1), chosen(2));
    assert_eq!(
        choose(all, 2, 1).iter().filter(|mutant| mutant.mistake == Mistake::SwappedFunction).count(),
        1
    );
}

#[test]
fn a_compilers_error_is_traced_to_its_mutant() {
    let all = mutants(Grammar::Cpp, "int main() { return p - q; }");
    let shared = SharedSource::new(&all[0].file, &[(7, &all[0])]);
    let line_of = |part| files::line_at(&shared.text, shared.text.find(part).unwrap());
    let causes =
        |line: u64, what: &str| shared.error_causes(&format!("x\na.cpp:{line}:3: {what}: no"), "a.cpp");
    assert_eq!(causes(line_of("p + q"), "error"), [ErrorCause::Mistake(7)]);
    assert_eq!(causes(line_of("CASEJUDGE_ON(7)"), "error"), [ErrorCause::Switch(7)]);
    assert_eq!(causes(line_of("p + q"), "warning"), []);
    assert_eq!(causes(1, "error"), []);
}

#[test]
fn an_unreadable_trace_reaches_every_mutant() {
    let reached = |trace: &[u8]| [0, 1, 9, 40].map(|number| ReachedMutants::parse(trace).contains(number));
    assert_eq!(reached(b"9\n0\n"), [true, false, true, false]);
    assert_eq!(reached(b""), [true; 4]);
    assert_eq!(reached(b"9\nx\n"), [true; 4]);
}

proptest::proptest! {
    #![proptest_config(proptest::test_runner::Config { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn broken_source_gives_mutants_that_differ_from_it(
        body in "(if |rep|long |a|1L|1|[(){};,]|\\[|\\]|[-+<%=*:]|\\.\\.|vec!|min|é|\n| ){0,40}"
    ) {
        let text = format!("#define rep(i) for(;;)\nint main() {{ {body} }}");
        for (grammar, text) in [(Grammar::C, &text), (Grammar::Cpp, &text), (Grammar::Java, &body), (Grammar::Python, &body), (Grammar::Rust, &body)] {
            let all = mutants(grammar, text);
            for mutant in &all {
                proptest::prop_assert_ne!(mutant.text(), text.as_bytes(), "{}", mutant.description());
            }
            if let Some(first) = all.first() {
                SharedSource::new(&first.file, &all.iter().enumerate().collect::<Vec<_>>());
            }
        }
    }
}
