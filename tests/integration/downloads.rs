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
        ("again_14_107_sum.sh", WRONG),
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
    assert!(solutions[0]["remarks"][0].as_str().unwrap().starts_with("again_14_107_sum.sh was not used"));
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
fn a_students_archive_is_unpacked() {
    let project = sum_project();
    let program = [("hw/main.c", MAIN_IN_C), ("hw/add.c", ADD_IN_C), ("hw/add.h", ADD_HEADER)];
    let junk = [("__MACOSX/hw/._main.c", "x"), ("hw/venv/bin/python -> /bin/sh", "")];
    let files = [
        ("mac_1_11_hw-1.zip", zip_of(&[&program[..], &junk].concat())),
        ("tar_2_12_hw-2.tar.gz", tar_gz_of(&program)),
        ("twice_3_13_outer.ZIP", zip_of(&[("outer/inner.zip", zip_of(&program))])),
        ("windows_4_14_hw.zip", zip_of(&program.map(|(name, text)| (name.replace('/', "\\"), text)))),
        ("both_5_15_sum.sh", RIGHT.into()),
        ("both_5_16_old.zip", zip_of(&[("sum.sh", WRONG)])),
        ("rest_6_17_add.c", ADD_IN_C.into()),
        ("rest_6_18_hw.zip", zip_of(&[program[0], ("hw/add.c", "old"), program[2]])),
    ];
    assert_eq!(
        scores(&project, &files, 0),
        "both_5=2.0 mac_1=2.0 rest_6=2.0 tar_2=2.0 twice_3=2.0 windows_4=2.0"
    );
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
