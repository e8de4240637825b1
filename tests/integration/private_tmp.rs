//! Tests that a fixed name in `/tmp` works privately, that this opens nothing else, and that a refusal is never scored.

#![cfg(target_os = "linux")]

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::UnixListener;
use std::path::Path;

use crate::support::{CommandOutput, Project, can_isolate, for_each_account, skip};

/// Returns whether solutions can have a private `/tmp` here. If not, this reports the test as skipped.
fn has_private_tmp(project: &Project) -> bool {
    let doctor = CommandOutput::finish(project.judge("doctor").env("PATH", "").spawn().unwrap()).stdout;
    let is_offered = doctor.contains("yes     a solution that writes in /tmp");
    if !is_offered {
        skip("this system cannot give a solution a /tmp of its own");
    }
    is_offered && can_isolate(project)
}

/// A name in `/tmp` that no other test uses.
fn fixed_name(project: &Project) -> String {
    format!("/tmp/casejudge-test{}", project.cache().parent().unwrap().file_name().unwrap().display())
}

/// A folder in the real `/tmp`, wherever `TMPDIR` points. Any user may enter and change it.
fn folder_in_tmp() -> tempfile::TempDir {
    let folder = tempfile::tempdir_in("/tmp").unwrap();
    fs::set_permissions(&folder, fs::Permissions::from_mode(0o777)).unwrap();
    folder
}

#[test]
fn every_way_of_making_a_fixed_name_works_and_leaves_nothing() {
    let test = |project: Project| {
        if !has_private_tmp(&project) {
            return;
        }
        let scripts = [
            ("write", "echo ok > $F; cat $F"),
            ("relative", "cd /tmp; echo ok > ${F#/tmp/}; cat $F"),
            ("exclusive", "set -C; echo ok > $F; cat $F"),
            ("folder", "mkdir -p $F/a; echo ok > $F/a/b; cat $F/a/b"),
            ("link", "echo ok > own; ln -s $PWD/own $F; cat $F"),
            ("move", "echo ok > own; mv own $F; cat $F"),
            ("execute", "echo echo ok > $F; chmod +x $F; $F"),
            ("mktemp", "name=$(mktemp $F-XXXXXX); echo ok >> $name; cat $name"),
            ("pipe", "mkfifo $F; echo ok > $F & cat $F"),
        ];
        let name = fixed_name(&project);
        for (case, script) in scripts {
            project.case(&format!("cases/{case}"), format!("F={name}; {script}"), "ok\n");
        }
        project.run("--command sh").exits(0);
        assert!(fs::symlink_metadata(&name).is_err());
        assert_eq!(project.leftovers(), [""; 0]);
    };
    for_each_account(test);
    test(Project::new().with_env("CASEJUDGE_SANDBOX", "landlock:2"));
}

#[test]
fn runs_share_nothing_with_each_other_or_with_the_real_tmp() {
    for_each_account(|project| {
        if !has_private_tmp(&project) {
            return;
        }
        let real = tempfile::NamedTempFile::new_in("/tmp").unwrap();
        fs::write(&real, "real\n").unwrap();
        let name = real.path().display();
        for number in 1..=6 {
            let script = format!("echo {number} >> {name} || exit; sleep 0.1; cat {name}");
            project.case(&format!("cases/{number}"), script, format!("{number}\n"));
        }
        project.case("cases/wrong", format!("echo 1 > {name}; cat {name}"), "2\n");
        project.run("--command sh -j 3").exits(1);
        assert_eq!(project.verdicts(), "1=AC 2=AC 3=AC 4=AC 5=AC 6=AC wrong=WA");
        assert_eq!(fs::read_to_string(&real).unwrap(), "real\n");
    });
}

#[test]
fn a_private_tmp_opens_nothing_that_lies_in_the_real_one() {
    for_each_account(|project| {
        if !has_private_tmp(&project) {
            return;
        }
        let (outer, links) = (folder_in_tmp(), folder_in_tmp());
        let (open, link) = (outer.path().join("open"), links.path().join("link"));
        fs::create_dir(&open).unwrap();
        std::os::unix::fs::symlink(&open, &link).unwrap();
        let _listener = UnixListener::bind(open.join("socket")).unwrap();
        for file in [open.join("table"), outer.path().join("secret")] {
            fs::write(file, "precious").unwrap();
        }
        for path in [open.clone(), open.join("table"), open.join("socket")] {
            fs::set_permissions(path, fs::Permissions::from_mode(0o777)).unwrap();
        }

        let source = fs::read_to_string(crate::support::in_repository("tests/data/programs/trespass.c"));
        let start = format!(
            "__attribute__((constructor)) static void use_tmp(void) {{ if (creat({:?}, 0600) < 0) exit(3); }}",
            fixed_name(&project)
        );
        project.write("trespass.c", source.unwrap() + &start);
        let attempts = [
            ("read", open.join("table"), "worked"),
            ("read", link.join("table"), "worked"),
            ("read", outer.path().join("secret"), "denied"),
            ("read", project.path("cases/0.ans"), "denied"),
            ("write", open.join("table"), "denied"),
            ("write", open.join("new"), "denied"),
            ("write", outer.path().join("new"), "denied"),
            ("truncate", open.join("table"), "denied"),
            ("remove", open.join("table"), "denied"),
            ("chmod", open.join("table"), "denied"),
            ("unix", open.join("socket"), "denied"),
        ];
        for (number, (verb, path, outcome)) in attempts.iter().enumerate() {
            project.case(&format!("cases/{number}"), format!("{verb} {}", path.display()), outcome);
        }
        // This path leads to the real file through the test's own view of the mounts.
        let outside = format!("/proc/{}/root{}", std::process::id(), open.display());
        project.case("cases/chmod-outside", format!("chmod {outside}/table"), "denied");
        project.case("cases/unix-outside", format!("unix {outside}/socket"), "denied");
        let line = format!("--solution trespass.c --allow-read {}", link.display());
        project.run(&line).exits(0);
        assert_eq!(fs::read_to_string(open.join("table")).unwrap(), "precious");

        // No mount can keep a program from writing to a named pipe, so it gets no `/tmp` with one in it.
        rustix::fs::mkfifoat(rustix::fs::CWD, open.join("pipe"), rustix::fs::Mode::RWXU).unwrap();
        project.run(&line).exits(2);
        project.assert_result("0", "JE", "isolation refused writing to /tmp/");
    });
}

#[test]
fn a_command_still_finds_its_script_through_a_link_in_tmp() {
    let project = Project::new();
    if !has_private_tmp(&project) {
        return;
    }
    let (links, name) = (folder_in_tmp(), fixed_name(&project));
    std::os::unix::fs::symlink(project.path("tools"), links.path().join("link")).unwrap();
    project.write("tools/a.sh", "echo ok > $1; cat $1").case("cases/1", "", "ok\n");
    project.run(&format!("--command 'sh {}/link/a.sh {name}'", links.path().display())).exits(0);
}

#[test]
fn files_in_a_private_tmp_count_as_output() {
    let project = Project::new();
    if !has_private_tmp(&project) {
        return;
    }
    let name = fixed_name(&project);
    let fill = |file: &str| format!("head -c 700000 /dev/zero > {file}");
    project.case("cases/kept", format!("{}; {}", fill(&name), fill("own")), "");
    let deleted = format!(
        "exec 3> {name} || exit; rm {name}; {}; {}; sleep 5",
        fill("&3").replace("> &", ">&"),
        fill("own")
    );
    project.case("cases/deleted", deleted, "");
    project.run("--command sh --output-limit 1M --time-limit 10s").exits(1);
    assert_eq!(project.verdicts(), "deleted=OLE kept=OLE");
}

#[test]
fn each_pass_and_each_dialogue_has_its_own_tmp() {
    let project = Project::new();
    if !has_private_tmp(&project) {
        return;
    }
    let name = fixed_name(&project);
    project.write("echo.sh", format!("read word; echo $word >> {name} || exit; cat {name}\n"));
    project.case("cases/1", "", "").write("ask.sh", "echo a; read word; [ $word = a ] && exit 42; exit 43\n");
    project.run("--solution echo.sh --interactor icpc:ask.sh").exits(0);

    let checker =
        "[ \"$(cat)\" = \"$(cat $1)\" ] || exit 43\n[ $(cat $1) = a ] && echo b > $3/nextpass.in; exit 42\n";
    project.write(
        "p/problem.yaml",
        "problem_format_version: 2025-09\ntype: multi-pass\nlimits: {time_limit: 5}\n",
    );
    project.write("p/output_validator/check.sh", checker).case("p/data/secret/1", "a\n", "");
    project.run("p --solution echo.sh").exits(0);

    let project = project.with_env("CASEJUDGE_SANDBOX", "no-namespaces");
    for line in ["--interactor icpc:ask.sh", "p"] {
        project
            .run(&format!("{line} --solution echo.sh"))
            .exits(2)
            .prints("isolation refused writing to /tmp/");
    }
}

#[test]
fn a_run_with_a_private_tmp_is_reused_until_a_file_that_it_read_changes() {
    let project = Project::new();
    if !has_private_tmp(&project) {
        return;
    }
    let (name, table) = (fixed_name(&project), project.path("table"));
    project.write("table", "7\n").case(
        "cases/1",
        format!("ln -s {} {name}; cat {name}", table.display()),
        "7\n",
    );
    let line = "--command sh --allow-read table --reuse";
    project.shell(&format!("CASEJUDGE_SANDBOX=no-namespaces casejudge run {line}")).exits(2);
    // A file that was written a moment ago is not trusted to be unchanged.
    crate::support::eventually("the run is reused", || {
        project.run(line).exits(0);
        project.reused() == 1
    });
    project.write("table", "8\n").run(line).exits(1);
}

#[test]
fn without_namespaces_a_failure_after_a_refused_write_is_not_scored() {
    for level in ["no-namespaces", "no-namespaces,no-listener"] {
        let project = Project::new();
        if !can_isolate(&project) {
            return;
        }
        let project = project.with_env("CASEJUDGE_SANDBOX", level);
        let name = fixed_name(&project);
        project.case("cases/refused", format!("echo ok > {name}; cat {name}"), "ok\n");
        project.case("cases/unharmed", format!("echo ok > {name}; echo ok"), "ok\n");
        project.case("cases/wrong", format!("rm -f {name}; mkdir -p $PWD/a/b; echo no"), "ok\n");
        project.run("--command sh").exits(2);
        assert_eq!(project.verdicts(), "refused=JE unharmed=AC wrong=WA", "{level}");
        project.assert_result("refused", "JE", &format!("isolation refused writing to {name}"));
        project.run("doctor").prints("no      a solution that writes in /tmp");
        assert!(!Path::new(&name).exists());
    }
}

#[test]
fn a_failure_for_lack_of_a_folder_of_the_real_tmp_is_not_scored() {
    let project = Project::new();
    if !can_isolate(&project) {
        return;
    }
    let folder = folder_in_tmp();
    project.case("cases/1", format!("cd {}; echo ok > {0}/a; cat {0}/a", folder.path().display()), "ok\n");
    project.run("--command sh").exits(2);
    project.assert_result("1", "JE", "isolation refused writing to /tmp/");
}
