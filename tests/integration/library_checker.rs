//! Problems of Library Checker.

use crate::support::Project;

const INFO: &str = "title = 'Echo'\ntimelimit = 2.0\n
[[tests]]\nname = 'example.in'\nnumber = 1\n
[[tests]]\nname = 'large.cpp'\nnumber = 2\n
[[solutions]]\nname = 'narrow.cpp'\nexpect = 'WA'\n
[params]\nN_MAX = 5_000_000_000\n";
/// The SHA-256 of `1\n`.
const HASH: &str = "4355a46b19d348dc2f57c046f8ef63d4538ebb936000f3c9ee954a27460dd865";

fn source(body: &str) -> String {
    format!(
        "#include \"testlib.h\"\nint main(int count, char **words) {{ long long n = 0, m = 0; {body} }}\n"
    )
}

#[test]
#[ignore = "needs a C++ compiler"]
fn a_problem_is_generated_judged_and_checked_against_its_hashes() {
    let project = Project::new();
    let checker = r#"fscanf(fopen(words[2], "r"), "%lld", &n); fscanf(fopen(words[3], "r"), "%lld", &m); assert(n == m);"#;
    let generator = source(r#"printf("%lld\n", N_MAX - atoi(words[1]));"#);
    project
        .write("common/testlib.h", "#include <cassert>\n#include <cstdio>\n#include <cstdlib>\n")
        .write("math/echo/info.toml", INFO)
        .write("math/echo/hash.json", format!(r#"{{"example_00.in": "{HASH}", "example_00.out": "{HASH}"}}"#))
        .write("math/echo/gen/example_00.in", "1\n")
        .write("math/echo/gen/large.cpp", format!("#include \"../params.h\"\n{generator}"))
        .write(
            "math/echo/verifier.cpp",
            format!("#include \"params.h\"\n{}", source(r#"scanf("%lld", &n); return n > N_MAX;"#)),
        )
        .write("math/echo/checker.cpp", source(checker))
        .write("math/echo/sol/correct.cpp", source(r#"scanf("%lld", &n); printf("%lld\n", n);"#))
        .write("math/echo/sol/narrow.cpp", source(r#"scanf("%lld", &n); printf("%d\n", (int) n);"#));
    let before = project.tree("math");
    project.run("math/echo").exits(0);
    assert_eq!(project.verdicts_of("narrow.cpp"), "AC WA WA");
    project.run("gen math/echo --out made").exits(0);
    assert_eq!(project.read("made/out/large_01.out"), "4999999999\n");
    assert_eq!(project.tree("math"), before);

    project.write("math/echo/info.toml", INFO.replace("5_000", "6_000"));
    project.run("gen math/echo --out other").exits(0);
    assert_eq!(project.read("other/in/large_00.in"), "6000000000\n");
    project.write("math/echo/gen/example_00.in", "2\n");
    project.run("validate math/echo").exits(1).prints("error[not-as-declared]").prints("hash.json");
}
