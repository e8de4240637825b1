//! `--sanitize`: memory errors and undefined behaviour are `RTE`, and the sanitizers' cost is never held against anyone.

use crate::support::{Project, sum_project};

/// Returns a program that adds two numbers, with `statements` on its fifth line.
fn sum_with(statements: &str) -> String {
    format!(
        "#include <stdio.h>\n#include <stdlib.h>\n#include <string.h>\n\
         int main(void) {{ long a, b; scanf(\"%ld %ld\", &a, &b);\n{statements}\nprintf(\"%ld\\n\", a + b); }}\n"
    )
}

#[test]
#[ignore = "needs make and the sanitizers' libraries"]
fn a_finding_names_the_solutions_own_line() {
    let project = sum_project();
    project.write("class/overruns.c", sum_with("char *text = malloc(4); strcpy(text, \"four\");"));
    project.write("class/overflows.c", sum_with("volatile int most = 2147483647; most += 1;"));
    project.write(
        "class/made/sum.c",
        sum_with("int *freed = malloc(8); free(freed); volatile int read = *freed;"),
    );
    project.write("class/made/Makefile", "sum: sum.c\n\tgcc -O2 -static -o sum sum.c\n");
    project
        .write("class/leaks.c", sum_with("fprintf(stderr, \"a.c:1:2: runtime error: %p\\n\", malloc(9));"));
    project.run("run cases --submissions class --isolation auto").exits(0);

    project.run("run cases --submissions class --isolation auto --sanitize").exits(1);
    project.assert_result("overruns.c", "RTE", "heap-buffer-overflow, at overruns.c:5 in main");
    project.assert_result("overflows.c", "RTE", "cannot be represented in type 'int', at overflows.c:5");
    project.assert_result("made", "RTE", "heap-use-after-free, at sum.c:5");
    project.assert_result("leaks.c", "AC", "");

    // A script that compiles by itself gets no pass that was not checked.
    project.write("others/scripted/sum.c", sum_with(""));
    project
        .write("others/scripted/run", "#!/bin/sh\ngcc -o /tmp/sum \"$(dirname \"$0\")/sum.c\" && /tmp/sum\n");
    project.run("run cases --submissions others --isolation auto --sanitize").exits(2);
    project.assert_result("scripted", "JE", "cannot be sanitized");

    project.run("run cases --command true --sanitize").prints("it ran without sanitizers");
    project.run("run cases --solution /bin/true --sanitize").prints("it ran without sanitizers");
    assert!(!project.run("run cases --solution class/made --sanitize").stdout.contains("without sanitizers"));
}

#[test]
#[ignore = "needs the sanitizers' libraries"]
fn the_limits_apply_to_the_usual_build() {
    let project = Project::new();
    project
        .case("cases/1", "1 2\n", "3\n")
        .write("cases/casejudge.toml", "sanitize = true\ntime-limit = 0.2\nmemory-limit = '32M'\n");
    // An optimiser removes this loop, and the sanitizers keep what it frees.
    project.write("class/churns.c", sum_with("for (int i = 0; i < 2000000; i++) free(malloc(100));"));
    project.write("class/loops.c", sum_with("for (;;) {}"));
    project.run("run cases --submissions class --isolation auto").exits(1);
    assert_eq!(project.grades(), "churns.c=AC loops.c=TLE");
}

#[test]
#[ignore = "needs the sanitizers' libraries"]
fn a_run_line_is_sanitized_too() {
    let project = Project::new();
    project.write(
        "lab/casejudge.toml",
        "[[tests]]\nname = 't'\nfiles = 'tests'\nrun = 'cc check.c work.c -o check && ./check'\n",
    );
    project.write(
        "lab/tests/check.c",
        "int last(int *all, int count);\nint main(void) { int all[2] = {0}; last(all, 2); }\n",
    );
    project.write("work.c", "int last(int *all, int count) {\n    return all[count];\n}\n");
    project.run("run lab --solution work.c").exits(0);
    project.run("run lab --solution work.c --sanitize").exits(1);
    project.assert_result("t", "RTE", "stack-buffer-overflow, at work.c:2 in last");
}
