//! Judging a class from the downloads of Canvas, Moodle, Blackboard and Gradescope, and from folders of clones.

use serde_json::json;

use crate::support::{Project, SUM_IN_C, can_isolate, sum_project, summarise, tar_gz_of, zip_of};

const RIGHT: &str = "read a b; echo $((a + b))\n";
const WRONG: &str = "echo 3\n";
const MAIN_IN_C: &str = "#include <stdio.h>\n#include \"add.h\"\n\
    int main(void) { int a, b; scanf(\"%d %d\", &a, &b); printf(\"%d\\n\", add(a, b)); }\n";
const ADD_IN_C: &str = "int add(int a, int b) { return a + b; }\n";
const ADD_HEADER: &str = "int add(int a, int b);\n";

/// Judges `files` both as a folder and as a zip, checks that the two agree and that nothing is changed or left behind,
/// and returns the scores.
fn scores(project: &Project, files: &[(&str, impl AsRef<[u8]>)], code: i32) -> String {
    project.write("download.zip", zip_of(files));
    for (name, content) in files {
        project.write(format!("download/{name}"), content);
    }
    let before = project.tree("download");
    project.run("--submissions download").exits(code);
    let of_folder = project.scores();
    project.run("--submissions download.zip").exits(code);
    assert_eq!(project.scores(), of_folder);
    assert_eq!(project.tree("download"), before);
    assert_eq!(project.leftovers(), [] as [&str; 0]);
    of_folder
}

#[test]
fn a_canvas_student_is_one_solution_with_the_original_file_names() {
    let project = sum_project();
    let files = [
        ("several_11_101_main-2.c", MAIN_IN_C),
        ("several_11_102_add-1.c", ADD_IN_C),
        ("several_11_103_add (1)-1.h", ADD_HEADER),
        ("several_11_104_report_1_2.pdf", "%PDF"),
        ("smith_LATE_12_105_my sum.sh", RIGHT),
        ("smith_13_106_sum.sh", WRONG),
        ("again_14_108_sum-1.sh", RIGHT),
        ("typed_15_text.html", "<p>echo 3</p>"),
        ("smith_13_106_sum (1).sh", WRONG),
        ("gradebook.csv", "Student,ID"),
    ];
    let expected = "again_14=2.0 several_11=2.0 smith_12=2.0 smith_13=1.0 typed_15=null";
    assert_eq!(scores(&project, &files, 2), expected);
    let solutions = project.report()["solutions"].clone();
    assert_eq!(
        solutions[2]["student"],
        json!({"system": "canvas", "id": "12", "name": "smith", "late": true, "attempt": format!("{:020}", 105)})
    );
    project.assert_result("typed_15", "JE", "only text, a link or a comment");
    assert!(project.read("reports/latest/grades.csv").contains("smith_12,2,2,AC,2,2,12,true\n"));
    project.run("--submissions download").prints("ignored files that are not submissions: gradebook.csv");
}

#[test]
fn plain_names_with_numbers_are_not_mistaken_for_canvas() {
    let files =
        [("a.sh", RIGHT), ("b.sh", RIGHT), ("c.sh", RIGHT), ("try_1_2_x.sh", RIGHT), ("try_1_3_y.sh", RIGHT)];
    assert_eq!(
        scores(&sum_project(), &files, 0),
        "a.sh=2.0 b.sh=2.0 c.sh=2.0 try_1_2_x.sh=2.0 try_1_3_y.sh=2.0"
    );
}

#[test]
fn numbered_names_never_make_one_student_of_a_class() {
    let files = [("hw_3_1001_main.sh", RIGHT), ("hw_3_1002_main.sh", WRONG)];
    assert_eq!(scores(&sum_project(), &files, 1), "hw_3_1001_main.sh=2.0 hw_3_1002_main.sh=1.0");
    let files = [("ann_2026_10_a.sh", RIGHT), ("bob_2026_11_b.sh", WRONG)];
    assert_eq!(scores(&sum_project(), &files, 1), "ann_2026_10_a.sh=2.0 bob_2026_11_b.sh=1.0");

    let project = sum_project();
    let unclear = zip_of(&[("hw_3_1001_main.c", MAIN_IN_C), ("hw_3_1002_add.h", ADD_IN_C)]);
    project
        .write("late.zip", &unclear)
        .run("--submissions late.zip")
        .exits(2)
        .prints_on_stderr("put `canvas` in");
    project.write("late-canvas.zip", &unclear).run("--submissions late-canvas.zip").exits(0);
    assert_eq!(project.scores(), "hw_3=2.0");
}

#[test]
fn one_uploads_name_does_not_choose_the_course_system() {
    let files = [
        ("ann_1_11_Ann_7_assignsubmission_file_sum.sh", RIGHT),
        ("bob_2_12_L_bob_attempt_2026-03-01-10-00-00_sum.sh", RIGHT),
        ("cy_3_13_sum.sh", WRONG),
    ];
    assert_eq!(scores(&sum_project(), &files, 1), "ann_1=2.0 bob_2=2.0 cy_3=1.0");
}

#[test]
fn two_assignments_in_one_download_are_refused() {
    let project = sum_project();
    project.write("moodle/Ann_1_assignsubmission_file/a.sh", RIGHT);
    project.write("moodle/Bob_1_assignsubmission_file/b.sh", WRONG);
    project.run("--submissions moodle").exits(2).prints_on_stderr("Ann_1 and Bob_1 have the same number");
    for attempt in ["Lab1_ann_attempt_2026-03-01-10-00-00", "Lab2_ann_attempt_2026-03-08-10-00-00"] {
        project.write(format!("blackboard/{attempt}.txt"), "Name: Ann (ann)\n");
        project.write(format!("blackboard/{attempt}_sum.sh"), RIGHT);
    }
    project.run("--submissions blackboard").exits(2).prints_on_stderr("two Blackboard assignments");
}

#[test]
fn an_uploaded_name_is_matched_before_it_is_shortened() {
    let project = Project::new();
    for number in 1..=2 {
        project.case(&format!("cases/{number}/1"), "2 3\n", "5\n");
        project.write(format!("cases/{number}/casejudge.toml"), format!("entry = 'problem_0{number}'"));
    }
    let files = [
        ("both_1_11_Problem-1-1.sh", RIGHT.into()),
        ("both_1_12_problem-2.zip", zip_of(&[("main.sh", RIGHT)])),
        ("one_2_13_problem-1.sh", RIGHT.into()),
        ("two_3_14_problem_01.sh", WRONG.into()),
        ("two_3_15_problem_01-1.sh", RIGHT.into()),
    ];
    assert_eq!(scores(&project, &files, 2), "both_1=2.0 one_2=1.0 two_3=null");
    project.assert_result("two_3", "JE", "problem_01.sh and problem_01-1.sh differ");
}

/// Checks that each student's [`LISTING`] script finds exactly the files that are given beside the student's name.
fn assert_staged_files(project: &Project, arguments: &str, students: &[(&str, &str)]) {
    for (student, files) in students {
        project.case("cases/1", "", format!("{files}\n"));
        project.run(&format!("{arguments} --only {student}* --report-dir reports/{student}")).exits(0);
    }
}

/// A `run` script that prints the paths of the files in its folder that end in `.in`, `.ans`, `.py` or `.zip`.
const LISTING: &str = "#!/bin/sh\ncd \"$(dirname \"$0\")\"\n\
    find -L . -type f | grep -E '[.](in|ans|py|zip)$' | cut -c3- | LC_ALL=C sort | xargs\n";

#[test]
fn an_archive_beside_other_work_is_never_merged_with_it() {
    let project = Project::new();
    let old = zip_of(&[("wrapper/a.py", "old"), ("wrapper/b.py", "old")]);
    let files = [
        ("loose_1_11_run", LISTING.into()),
        ("loose_1_12_a.py", b"new".to_vec()),
        ("loose_1_13_a-1.py", b"newer".to_vec()),
        ("loose_1_14_backup.zip", old.clone()),
        ("loose_1_15_data.zip", zip_of(&[("words.in", "")])),
        ("nested_2_21_hw.zip", zip_of(&[("run", LISTING.as_bytes()), ("old/a.py", b"x"), ("old.zip", &old)])),
        ("copy_3_31_run", LISTING.into()),
        ("copy_3_32_a.py", b"same".to_vec()),
        ("copy_3_33_hw.zip", zip_of(&[("hw/a.py", "same")])),
    ];
    project.write("class.zip", zip_of(&files));
    project.write("more/folder/run", LISTING).write("more/folder/old.zip", &old);
    project
        .write("more/fixture/run", LISTING)
        .write("more/fixture/a.py", "")
        .write("more/fixture/bad.zip", "PK");
    let before = project.tree("more");
    let students = [
        ("loose", "a-1.py a.py backup/a.py backup/b.py data.zip"),
        ("nested", "old.zip/a.py old.zip/b.py old/a.py"),
        ("copy", "a.py hw.zip"),
        ("folder", "old/a.py old/b.py"),
        ("fixture", "a.py bad.zip"),
    ];
    assert_staged_files(&project, "--submissions class.zip --submissions more", &students);
    assert_eq!(project.tree("more"), before);
}

#[test]
fn a_staged_copy_leaves_out_the_cases_that_lie_in_a_submission() {
    let project = Project::new();
    let work = zip_of(&[("a.py", "")]);
    project.write("class/own/run", LISTING).write("class/own/work.zip", work);
    project.case("class/own/tests/1", "", "work/a.py\n");
    project.run("class/own/tests --submissions class").exits(0);

    project.shell("rm -r class/own/tests").exits(0);
    project.write("class/own/tests.zip", zip_of(&[("1.in", ""), ("1.ans", "work/a.py\n"), ("model.py", "")]));
    project.run("class/own/tests.zip --submissions class").exits(0);
}

#[test]
fn an_archive_can_be_named_as_a_solution() {
    let project = Project::new();
    project
        .case("sum", "2 3\n", "5\n")
        .write("sum.zip", zip_of(&[("hw/sum.sh", RIGHT)]))
        .write("cut.zip", "PK");
    project.run("sum.in --solution sum.zip --solution ./sum.zip").exits(0);
    assert_eq!(project.grades(), "sum.zip=AC");
    project.run("sum.in --solution cut.zip").exits(2);
    project.assert_result("cut.zip", "JE", "cannot unpack cut.zip");

    project.write("own/sum.sh", RIGHT).write("own/handed-in.zip", zip_of(&[("sum.sh", WRONG)]));
    project.run("sum.in --solution own").exits(0);
    project.shell("mkdir class && cp sum.zip class").exits(0);
    project.run("sum.in --submissions class --solution class/sum.zip").exits(0);
    assert_eq!(project.grades(), "sum.zip=AC");
    assert_eq!(project.leftovers(), [] as [&str; 0]);
}

/// A small zip whose index says that its one source file has `size` bytes.
fn zip_that_states(size: u32) -> Vec<u8> {
    let mut zip = zip_of(&[("sum.sh", RIGHT)]);
    let index = bstr::ByteSlice::find(&zip[..], b"PK\x01\x02").unwrap();
    zip[index + 24..index + 28].copy_from_slice(&size.to_le_bytes());
    zip
}

#[test]
fn a_class_that_unpacks_to_too_much_is_refused_as_a_whole() {
    let project = sum_project();
    let mut header = tar::Header::new_gnu();
    header.set_path("big.c").unwrap();
    header.set_size(250 << 20);
    header.set_cksum();
    let nested = zip_of(&[("inner.zip", zip_that_states(250 << 20))]);
    for number in 0..33 {
        project.write(format!("zips/{number}.zip"), zip_that_states(250 << 20));
        project.write(format!("nested/{number}.zip"), &nested);
        project.write(format!("tars/{number}.tar"), header.as_bytes());
        project.write(format!("refused/{number}.zip"), zip_that_states(300 << 20));
    }
    for class in ["zips", "nested", "tars"] {
        project.write(format!("{class}/first.sh"), RIGHT);
        project.run(&format!("--submissions {class}")).exits(2).prints_on_stderr("unpacks to over 8192 MiB");
        assert!(!project.path("reports/latest/report.json").exists());
    }
    project.write("refused/last.sh", RIGHT).write("refused/longer.zip", zip_that_states(3));
    project.run("--submissions refused").exits(2);
    project.assert_result("last.sh", "AC", "");
    project.assert_result("32.zip", "JE", "over 256 MiB");
    project.assert_result("longer.zip", "JE", "cannot unpack longer.zip");
    assert_eq!(project.leftovers(), [] as [&str; 0]);
}

#[test]
fn a_large_file_is_staged_without_being_copied() {
    let project = sum_project();
    project.write("class/b_2_12_sum.sh", RIGHT);
    // A copy of this file would be over the student's limit. It is alone, so that only staging sees it.
    let large = std::fs::File::create(project.path("class/c_3_13_report.pdf")).unwrap();
    large.set_len(300 << 20).unwrap();
    project.run("--submissions class").exits(2);
    project.assert_result("c_3", "JE", "only report.pdf was submitted");
}

#[test]
fn a_students_archive_is_unpacked() {
    let project = sum_project();
    let program = [("hw/main.c", MAIN_IN_C), ("hw/add.c", ADD_IN_C), ("hw/add.h", ADD_HEADER)];
    let junk = [("__MACOSX/hw/._main.c", "x"), ("hw/venv/bin/python -> /bin/sh", "")];
    let files = [
        ("mac_1_11_hw-1.zip", zip_of(&[&program[..], &junk].concat())),
        ("tar_2_12_hw-2.tar.gz", tar_gz_of(&program)),
        ("twice_3_13_outer.ZIP", zip_of(&[("outer/inner.zip", zip_of(&program))])),
        ("windows_4_14_hw.zip", zip_of(&program.map(|(name, text)| (name.replace('/', "\\"), text)))),
        ("report_5_15_report.pdf", b"%PDF".to_vec()),
        ("report_5_16_hw.zip", zip_of(&program)),
    ];
    assert_eq!(scores(&project, &files, 0), "mac_1=2.0 report_5=2.0 tar_2=2.0 twice_3=2.0 windows_4=2.0");
    project.write("plain/a.zip", zip_of(&program)).write("plain/b/hw.tgz", tar_gz_of(&program));
    project.run("--submissions plain").exits(0);
    assert_eq!(project.scores(), "a.zip=2.0 b=2.0");
}

#[test]
fn a_broken_upload_affects_one_student_and_says_why() {
    let project = sum_project();
    let many: Vec<(String, &str)> = (0..20_001).map(|number| (format!("{number}.c"), "")).collect();
    let mut huge = tar::Header::new_gnu();
    huge.set_path("big.c").unwrap();
    huge.set_size(1 << 40);
    huge.set_cksum();
    let files = [
        ("right_1_11_sum.sh", RIGHT.into()),
        ("cut_2_12_hw.zip", zip_of(&[("sum.sh", RIGHT)])[..40].to_vec()),
        ("slip_3_13_hw.zip", zip_of(&[("../../../escaped.sh", RIGHT)])),
        ("many_4_14_hw.zip", zip_of(&many)),
        ("huge_5_15_hw.tar", huge.as_bytes().to_vec()),
        ("rar_6_16_hw.rar", b"Rar!".to_vec()),
        ("rar_6_26_main.c", MAIN_IN_C.into()),
        ("paper_7_17_sum.pdf", b"%PDF".to_vec()),
        ("rotten_8_18_sum.sh", b"echo ROTTEN".to_vec()),
        ("linked_9_19_sum.sh -> right_1_11_sum.sh", Vec::new()),
    ];
    let download = bstr::ByteSlice::replace(&zip_of(&files)[..], "ROTTEN", "rotten");
    project
        .write("class.zip", download)
        .run("--submissions class.zip")
        .exits(2)
        .prints("2 AC")
        .prints("JE cut_2");
    project.assert_result("right_1", "AC", "");
    for (student, cause) in [
        ("cut_2", "cannot unpack hw.zip"),
        ("slip_3", "leads outside the archive"),
        ("many_4", "over 256 MiB or 20000 files"),
        ("huge_5", "over 256 MiB or 20000 files"),
        ("rar_6", "only .zip, .tar and .tar.gz"),
        ("paper_7", "only sum.pdf was submitted"),
        ("rotten_8", "cannot be unpacked from the download"),
        ("linked_9", "is a link"),
    ] {
        project.assert_result(student, "JE", cause);
    }
    assert_eq!(project.leftovers(), [] as [&str; 0]);
    project
        .write("cut.zip", "PK")
        .run("--submissions cut.zip")
        .exits(2)
        .prints_on_stderr("cannot unpack cut.zip");
}

#[test]
fn each_layout_of_moodle_is_read() {
    let project = sum_project();
    let files = [
        ("New Layout_1_assignsubmission_file/sum.sh", RIGHT.into()),
        ("New Layout_1_assignsubmission_onlinetext/onlinetext.html", b"hello".to_vec()),
        ("Old Layout_2_assignsubmission_file_/hw.zip", zip_of(&[("sum.c", SUM_IN_C)])),
        ("Flat Layout_3_assignsubmission_file_main.c", MAIN_IN_C.into()),
        ("Flat Layout_3_assignsubmission_file_my_add.c", ADD_IN_C.into()),
        ("Flat Layout_3_assignsubmission_file_add.h", ADD_HEADER.into()),
    ];
    assert_eq!(scores(&project, &files, 0), "Flat Layout_3=2.0 New Layout_1=2.0 Old Layout_2=2.0");
    assert_eq!(project.report()["solutions"][0]["student"]["id"], "3");
}

#[test]
fn only_the_latest_blackboard_attempt_is_judged() {
    let project = sum_project();
    let receipt = "Name: First Student (s_1)\r\nFiles:\r\n\tOriginal filename: my sum.sh\r\n\
        \tFilename: Lab_1_s_1_attempt_2026-03-02-09-00-00_my20sum.sh\r\n";
    let files = [
        ("Lab_1_s_1_attempt_2026-03-01-23-59-59_main.sh", WRONG),
        ("Lab_1_s_1_attempt_2026-03-02-09-00-00.txt", receipt),
        ("Lab_1_s_1_attempt_2026-03-02-09-00-00_my20sum.sh", RIGHT),
        ("Lab_1_s_2_attempt_2026-03-01-10-00-00_sum.sh", RIGHT),
        ("Lab_1_s_2_attempt_2026-03-01-11-00-00_sum.sh", WRONG),
    ];
    assert_eq!(scores(&project, &files, 1), "s_1=2.0 s_2=1.0");
    assert!(project.build_record("s_1").contains("my sum.sh"));
    assert_eq!(project.report()["solutions"][0]["student"]["name"], "First Student");
}

#[test]
fn gradescopes_metadata_names_the_students() {
    let project = sum_project();
    let metadata = "---\nsubmission_7:\n  :submitters:\n  - :name: Second\n    :sid: 22\n    :email: b@example.org\n  \
        - :name: First\n    :sid: '011'\n    :email: a@example.org\n  :created_at: &1 2026-03-01 10:00:00.000 Z\n  \
        :results:\n    output: !binary |-\n      /w==\n  :history:\n  - :created_at: *1\n\
        submission_8:\n  :submitters:\n  - :name: Third\n    :sid: \n    :email: c@example.org\n";
    let files = [
        ("assignment_5_export/submission_metadata.yml", metadata),
        ("assignment_5_export/submission_7/sum.sh", RIGHT),
        ("assignment_5_export/submission_8/sum.sh", WRONG),
    ];
    assert_eq!(scores(&project, &files, 1), "First, Second_011=2.0 Third_c@example.org=1.0");
    assert_eq!(
        summarise(&project.report()["solutions"][0]["student"]["members"], "name", "id"),
        "First=011 Second=22"
    );
    let shared_id =
        metadata.replace(":sid: \n", ":sid: '011'\n") + "submission_9:\n  :submitters:\n  - :name: Fourth\n";
    project.write("download/assignment_5_export/submission_metadata.yml", shared_id);
    project.run("--submissions download").exits(1).prints("are not in the download, by Fourth");
    assert_eq!(project.scores(), "First, Second_011=2.0 Third_011=1.0");
    project.write("download/assignment_5_export/submission_metadata.yml", "a:\n  :submitters: 3\n");
    project.run("--submissions download").exits(2).prints_on_stderr("submission_metadata.yml:2:");
}

#[test]
fn a_clone_is_identified_by_the_login_in_its_name() {
    let project = sum_project();
    let ids = |folder: &str| {
        project.write(format!("{folder}/scores.csv"), "").run(&format!("--submissions {folder}")).exits(0);
        let solutions = project.report()["solutions"].as_array().unwrap().clone();
        solutions
            .iter()
            .map(|solution| format!("{}={}", solution["name"], solution["student"]["id"]))
            .collect::<String>()
    };
    let download = "CS-lab_submissions_2026_03_01_T_10_00_00";
    project.write(format!("{download}/cs-lab-a-b/sum.sh"), RIGHT);
    assert_eq!(ids(download), r#""cs-lab-a-b"="a-b""#);
    for clone in ["clones/lab-1-a", "clones/lab-1-b-c"] {
        project.write(format!("{clone}/sum.sh"), RIGHT).write(format!("{clone}/.git/HEAD"), "");
    }
    assert_eq!(ids("clones"), r#""lab-1-a"="a""lab-1-b-c"="b-c""#);
}

#[test]
fn a_later_download_replaces_a_students_earlier_work() {
    let project = sum_project();
    project.write("first.zip", zip_of(&[("a_1_11_sum.sh", WRONG), ("b_2_12_sum.sh", RIGHT)]));
    project.write("late.zip", zip_of(&[("a_LATE_1_13_new.sh", RIGHT)]));
    project.run("--submissions late.zip --submissions first.zip").exits(0).prints("the latest of 2 attempts");
    assert_eq!(project.scores(), "a_1=2.0 b_2=2.0");
}

#[test]
fn no_student_in_a_download_can_read_anothers_files() {
    let project = sum_project();
    if !can_isolate(&project) {
        return;
    }
    let theirs = "../Author_1_assignsubmission_file/sum.c";
    let including = format!("#include \"{theirs}\"\n");
    let link = format!("Linker_3_assignsubmission_file/sum.c -> {theirs}");
    let files =
        [(&theirs[3..], SUM_IN_C), ("Includer_2_assignsubmission_file/main.c", &including), (&link, "")];
    project.write("moodle.zip", zip_of(&files)).run("--submissions moodle.zip").exits(1);
    assert_eq!(project.grades(), "Author_1=AC Includer_2=CE Linker_3=CE");

    let files = [("a_1_11_sum.c", SUM_IN_C), ("b_2_12_main.c", "#include \"../0/sum.c\"\n")];
    project.write("canvas.zip", zip_of(&files)).run("--submissions canvas.zip").exits(1);
    assert_eq!(project.grades(), "a_1=AC b_2=CE");
}

#[test]
fn a_class_prints_its_grades_first_and_each_log_once() {
    let project = sum_project();
    for number in 1..=60 {
        project.write(format!("class/s{number}.sh"), if number % 3 == 0 { WRONG } else { RIGHT });
    }
    project.write("class/t.c", "int main(void) { return undeclared_name; }\n");
    let printed = project.run("--submissions class").exits(1).prints("  2: 20 of 60 (20 WA)").stdout;
    assert!(printed.starts_with("solution "), "{printed}");
    assert_eq!(printed.matches("solution ").count(), 2, "the heading is repeated");
    assert!(printed.contains("61 graded: mean 1.64, median 2, 40 passed every case."));
    for text in [printed, project.text_in("reports/latest/diffs"), project.read("reports/latest/junit.xml")] {
        assert_eq!(text.matches("return undeclared_name").count(), 1, "{text}");
    }
}

#[test]
fn a_value_that_nothing_reads_does_not_stop_a_gradescope_export() {
    let project = Project::new();
    let metadata = "submission_1:\n  :submitters:\n  - :name: Ada\n    :sid: 12e4567\n  :results:\n    commit: 12e4567\n";
    project.case("cases/1", "", "").write("class/submission_1/a.sh", "");
    project.write("class/submission_metadata.yml", metadata).run("--submissions class").exits(0);
    assert_eq!(project.grades(), "Ada_12e4567=AC");
}

#[test]
fn of_two_moodle_zips_the_newer_is_judged_in_either_order() {
    let project = Project::new();
    project.case("cases/1", "", "2025\n");
    for year in [2024, 2025] {
        let time = zip::DateTime::from_date_and_time(year, 1, 1, 0, 0, 0).unwrap();
        let mut zip =
            zip::ZipWriter::new(std::fs::File::create(project.path(format!("{year}.zip"))).unwrap());
        let options = zip::write::SimpleFileOptions::default().last_modified_time(time);
        zip.start_file("Ada_1_assignsubmission_file/a.sh", options).unwrap();
        std::io::Write::write_all(&mut zip, format!("echo {year}").as_bytes()).unwrap();
        zip.finish().unwrap();
    }
    for (first, second) in [(2024, 2025), (2025, 2024)] {
        let downloads = format!("--submissions {first}.zip --submissions {second}.zip");
        project.run(&downloads).exits(0).prints("the one in 2025.zip was judged");
    }
    project
        .run("--submissions 2024.zip --only Ada")
        .exits(2)
        .prints_on_stderr("has a later attempt of Ada_1");
}
