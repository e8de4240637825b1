//! Runs the commands that the README and the manual show.
//!
//! In a `console` block, `$ ` starts a command, and the lines after it must appear in its output. `…` there stands for
//! any text. A command must exit with 0, unless it ends in `# exits N`.

use crate::support::{Project, in_repository, tree};

#[test]
#[ignore = "needs Python"]
fn the_commands_in_the_docs_do_what_they_say() {
    let mut pages = tree(&in_repository("docs"));
    pages.retain(|name, _| name.ends_with(".md"));
    pages.insert("README.md".into(), std::fs::read(in_repository("README.md")).unwrap());
    let mut commands = 0;
    for (name, page) in pages {
        let (project, page) = (Project::new(), String::from_utf8(page).unwrap());
        project
            .copy("cases", "cases")
            .copy("docs/examples", "docs/examples")
            .copy("tests/data/packages", "tests/data/packages");
        for block in page.split("```").skip(1).step_by(2) {
            // A file is shown with its path in a comment on its first line.
            if let Some((path, content)) =
                block.strip_prefix("toml\n# ").and_then(|rest| rest.split_once('\n'))
            {
                project.write(path, content);
            }
            for step in
                block.strip_prefix("console").into_iter().flat_map(|shown| shown.split("\n$ ").skip(1))
            {
                let (command, output) = step.split_once('\n').unwrap_or((step, ""));
                println!("{name}: {command}");
                let ran = project
                    .shell(command)
                    .exits(command.split_once("# exits ").map_or(0, |(_, code)| code.parse().unwrap()));
                output
                    .lines()
                    .flat_map(|line| line.split('…'))
                    .fold(ran, |ran, piece| ran.prints(piece.trim()));
                commands += 1;
            }
        }
    }
    assert!(commands > 20, "{commands}");
}
