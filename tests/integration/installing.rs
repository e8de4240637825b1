//! The scripts that pack a release and install one.

use crate::support::{BINARY, Project, in_repository};

#[test]
#[ignore = "needs curl and shasum"]
fn the_action_installs_a_release_and_refuses_a_damaged_one() {
    let project = Project::new();
    let platform = project.shell(&format!("'{}'", in_repository(".ci/platform").display())).exits(0).stdout;
    let name = format!("casejudge-{}-{}", env!("CARGO_PKG_VERSION"), platform.trim());
    project.write_executable(&format!("{name}/bin/casejudge"), "#!/bin/sh\necho installed\n");
    project
        .shell(&format!(
            "tar -czf {name}.tar.gz {name} && shasum -a 256 {name}.tar.gz > {name}.tar.gz.sha256"
        ))
        .exits(0);
    let script = in_repository(".github/actions/casejudge/install");
    let install = |from: &str, into: &str| {
        project.shell(&format!("'{}' \"file://$PWD/{from}\" {into}", script.display()))
    };

    install("", "good").exits(0);
    project.shell("good/bin/casejudge").prints("installed");
    install("nowhere", "bad").exits(2).prints_on_stderr("cannot fetch");
    project.shell(&format!("echo >> {name}.tar.gz")).exits(0);
    install("", "bad").exits(1).prints("FAILED");
    assert!(!project.path("bad").exists());
}

#[test]
#[ignore = "needs groff"]
fn the_man_page_has_every_command_and_no_warnings() {
    let script = in_repository(".ci/man-page");
    let page = Project::new()
        .shell(&format!("'{}' '{BINARY}' | groff -k -man -Tutf8 -ww -P-cbou", script.display()));
    let page = page
        .exits(0)
        .prints("CASEJUDGE COMPLETIONS")
        .prints("--baseline-solution <PATH>")
        .prints("'parse-*'");
    assert_eq!(page.stderr, "");
}
