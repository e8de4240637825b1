//! `index.html`.

use crate::support::{BOARD, MISSION, Project, SWAPPING_PLAN, in_repository};

#[test]
#[ignore = "a long sweep"]
fn a_hundred_thousand_results_with_bulky_failures_fit_in_five_megabytes() {
    let project = Project::new();
    let results: Vec<_> = (0..100_000)
        .map(|number| {
            let excerpt = serde_json::json!({"first_line": 1, "total_lines": 1, "lines": ["<".repeat(160)]});
            // More failures than the page takes; each also costs a file.
            let verdict = if number < 12_000 { "WA" } else { "AC" };
            let evidence = (number < 9000).then(|| serde_json::json!({"answer": excerpt, "output": excerpt}));
            serde_json::json!({"case": format!("{}/{number}", "<".repeat(60)), "solution": "s", "verdict": verdict, "message": "no", "evidence": evidence})
        })
        .collect();
    let shard = serde_json::json!({"index": 1, "count": 1, "cases": "1", "settings": "1"});
    project.write(
        "big.json",
        serde_json::json!({"format": 1, "complete": true, "shard": shard, "results": results}).to_string(),
    );
    project
        .write("none.json", r#"{"format": 1, "complete": true, "results": []}"#)
        .run("merge big.json --baseline none.json")
        .exits(1);
    let page = project.read("reports/latest/index.html");
    assert!(page.len() < 5_000_000 && page.contains("of 100000 results"), "{}", page.len());
}

#[test]
#[ignore = "needs Chromium, and `npm ci` in tests/browser"]
fn the_page_works_in_a_browser() {
    let project = Project::new();
    project.case("cases/rush-hour/board", BOARD, "6\n").write("cases/gentlebots/exchange.in", MISSION).case(
        "cases/text/<b>words",
        "",
        "one two three\nsame\n",
    );
    for (folder, board, words) in
        [("old", "6", "one two three\nsame"), ("new", "7", "one </script><img> three\nsame")]
    {
        project
            .write(format!("{folder}/rush-hour/board.out"), board)
            .write(format!("{folder}/text/<b>words.out"), words);
    }
    project
        .copy("cases/gentlebots/sample/3.ans", "old/gentlebots/exchange.out")
        .write("new/gentlebots/exchange.out", SWAPPING_PLAN);
    project.write("cases/gentlebots/passes.in", "0 0 0 0 0 0\n1 1 1 1 1 1\n");
    ["old", "new"]
        .iter()
        .for_each(|folder| _ = project.write(format!("{folder}/gentlebots/passes.out"), "(0 0 0) (1 1 1)"));
    project.run("--outputs old --report-dir base").exits(0);
    project.run("--outputs new --baseline base").exits(1);
    project
        .shell(&format!(
            "node '{}' reports/latest/index.html",
            in_repository("tests/browser/page.mjs").display()
        ))
        .exits(0);
}
