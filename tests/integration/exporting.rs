//! `casejudge export`: gradebooks, feedback and autograder results.

use serde_json::{Value, json};

use crate::support::{Project, summarise, unzipped, utf16, zip_of};

const RIGHT: &str = "read a b; echo $((a + b))\n";
/// A solution that passes one case of three, and prints HTML and a terminal escape on the others.
const WRONG: &str = "read a b; [ $a = 1 ] && echo 3 || printf '<script>\\033[2J %s' $a\n";

fn assignment() -> Project {
    let project = Project::new();
    project.case("cases/open/1", "1 2\n", "3\n").case("cases/open/2", "2 2\n", "4\n");
    project.case("cases/secret/SECRETNAME", "987654 1\n", "987655\n");
    project.write("cases/casejudge.toml", "groups.secret.hidden = true");
    project
}

fn judged(files: &[(&str, &str)]) -> Project {
    let project = assignment();
    project.write("class.zip", zip_of(files)).run("--submissions class.zip --show-hidden");
    project
}

fn canvas_class() -> Project {
    judged(&[
        ("right_LATE_1_11_sum.sh", RIGHT),
        ("wrong_2_12_sum.sh", WRONG),
        ("unjudged_3_13_sum.rar", ""),
        ("excused_4_14_sum.sh", RIGHT),
        ("stranger_9_15_sum.c", "int main(void) { return undeclared_name; }\n"),
    ])
}

/// A Canvas gradebook, in which `{1}` and `{2}` mark the cells that get a grade.
const GRADEBOOK: &str = "Student,ID,SIS User ID,SIS Login ID,Section,Quiz (70),Lab (71),Current Score\r\n\
    ,,,,,,Manual Posting,\r\n    Points Possible,,,,,5.00,10.00,(read only)\r\n\
    \"Right, É\",1,007,r1,\"A\",4.50,{1},90.00\r\n\"Wrong, \"\"W\"\"\",2,008,w2,A,,{2},\r\n\
    \"Unjudged, U\",3,,u3,A,1,8.00,\r\n\"Excused, E\",4,,e4,A,,EX,\r\n\"Absent, A\",5,,a5,A,,,\r\n\"Student, Test\",6,,,A,,,\r\n";

fn with_cells(sheet: &str, first: &str, second: &str) -> String {
    sheet.replace("{1}", first).replace("{2}", second)
}

fn fill_in(project: &Project, flags: &str, roster: impl AsRef<[u8]>) -> crate::support::CommandOutput {
    project
        .write("roster.csv", roster)
        .run(&format!("export reports/latest --roster roster.csv --out out.csv --to {flags}"))
}

#[test]
fn canvas_gets_its_own_sheet_back_with_one_column_filled_in() {
    let project = canvas_class();
    let roster = with_cells(GRADEBOOK, "", "9");
    fill_in(&project, "canvas", &roster)
        .exits(2)
        .prints_on_stderr("roster.csv:1: the sheet has several assignments");
    let printed = fill_in(&project, "canvas --column lab --replace", &roster).exits(0).stdout;
    assert_eq!(project.read("out.csv"), with_cells(GRADEBOOK, "10", "3.33"));
    insta::assert_snapshot!(printed);
    fill_in(&project, "canvas --column 71 --no-scale --replace", &roster).exits(0);
    assert_eq!(project.read("out.csv"), with_cells(GRADEBOOK, "3", "1"));
}

#[test]
fn a_sheet_that_a_spreadsheet_saved_keeps_its_formatting() {
    let project = canvas_class();
    let european = "\u{feff}Grades\n\nstudent;id;section;Lab (71);\nPoints Possible;;;10,00;\n;;;;\nRight, É;1;A;{1};\nWrong, W;2,0;A{2}\n";
    fill_in(&project, "canvas", with_cells(european, "", "")).exits(0).prints("delete the rows above");
    assert_eq!(project.read("out.csv"), with_cells(european, "10", ";3,33"));
    fill_in(&project, "canvas", utf16(&with_cells(european, "", ""), false)).exits(0);
    assert_eq!(project.read("out.csv"), with_cells(european, "10", ";3,33"));

    fill_in(&project, "canvas", b"Student,ID,Section,Lab (71)\n\xC9,1,A,\n").exits(0);
    assert_eq!(project.tree("")["out.csv"], b"Student,ID,Section,Lab (71)\n\xC9,1,A,3\n");
    for (roster, cause) in [
        ("Name,Number\nA,1\n", "roster.csv:1: not a Canvas gradebook"),
        ("Student,ID,Section,Lab (71)\nA,1.2E+11,A,\n", "roster.csv:2: a spreadsheet has rounded the id"),
        ("Student,ID,Section,Lab (71)\nA,77,A,\n", "is it for this assignment?"),
        ("Student,ID,Section,Final Score\nA,1,A,\n", "no column for an assignment"),
        ("PK\x03\x04", "save the sheet as CSV"),
    ] {
        fill_in(&project, "canvas", roster).exits(2).prints_on_stderr(cause);
    }
}

const WORKSHEET: &str = "\u{feff}Identifier,\"Full name\",\"Email address\",Group,Grade,\"Maximum Grade\",\"Last modified (grade)\",\"Feedback comments\"\n\
    \"Participant 1\",\"Right One\",r1@example.org,,{1},6.00,-,\"kept,\nas it was\"\n\
    \"Participant 7\",\"Somebody Else\",n7@example.org,,,6.00,-,\n\
    \"Participant 20\",\"Member One\",m1@example.org,Team B,{2},6.00,-,\n\
    \"Participant 21\",\"Member Two\",m2@example.org,Team B,{2},6.00,-,\n";

fn moodle_class() -> Project {
    judged(&[
        ("Right One_1_assignsubmission_file/sum.sh", RIGHT),
        ("Team B_7_assignsubmission_file/sum.sh", WRONG),
    ])
}

#[test]
fn moodles_worksheet_is_filled_in_whatever_its_language() {
    let project = moodle_class();
    let german = WORKSHEET
        .replace("Identifier", "ID")
        .replace("Participant ", "Teilnehmer/in")
        .replace(",Group,Grade", ",Gruppe,Bewertung");
    let finnish = WORKSHEET
        .replace("Identifier", "Tunniste")
        .replace("Maximum Grade", "Paras")
        .replace(",Grade", ",Arvosana");
    fill_in(&project, "moodle", with_cells(&finnish, "", ""))
        .exits(2)
        .prints_on_stderr("name that column with --column");
    let annotated = WORKSHEET.replacen('\n', "\nchecked,on,Monday\n,,\n", 1);
    for (sheet, flags) in [
        (WORKSHEET, "moodle"),
        (&german, "moodle"),
        (&annotated, "moodle"),
        (&finnish, "moodle --column Arvosana"),
    ] {
        fill_in(&project, flags, with_cells(sheet, "", "")).exits(0).prints("Somebody Else (7)");
        assert_eq!(project.read("out.csv"), with_cells(sheet, "6", "2"));
    }
    fill_in(&project, "moodle", WORKSHEET.replace("Maximum Grade", "Scale"))
        .exits(2)
        .prints_on_stderr("a scale of words");
    fill_in(&project, "moodle", with_cells(WORKSHEET, "", "").replace("Team B", ""))
        .exits(0)
        .prints("  Team B_7\n");
    assert!(
        project.read("out.csv").contains("n7@example.org,,,6.00"),
        "a group's number must not match a participant"
    );
    fill_in(&project, "moodle", GRADEBOOK).exits(2).prints_on_stderr("not a Moodle gradebook");
}

#[test]
fn other_work_is_matched_by_login_and_an_ambiguous_match_gets_no_grade() {
    let project = judged(&[("R1.sh", RIGHT), ("w2/sum.sh", WRONG), ("u3.sh", RIGHT), ("u3/sum.sh", WRONG)]);
    fill_in(&project, "canvas --column Lab", with_cells(GRADEBOOK, "", ""))
        .exits(0)
        .prints("Unjudged, U: u3, u3.sh");
    assert_eq!(project.read("out.csv"), with_cells(GRADEBOOK, "10", "3.33"));
}

#[test]
fn a_partial_run_is_refused_and_no_other_file_is_replaced() {
    let project = canvas_class();
    project
        .write("notes.txt", "mine")
        .write("roster.csv", with_cells(GRADEBOOK, "", ""))
        .write("f/wrong_2/feedback.txt", "mine");
    for flags in [
        "canvas --roster roster.csv --column Lab --out notes.txt",
        "feedback --out f",
        "feedback --out class.zip",
    ] {
        let before = project.tree("");
        project
            .run(&format!("export reports/latest --to {flags}"))
            .exits(2)
            .prints_on_stderr("is not replaced");
        assert_eq!(project.tree(""), before);
    }
    project.run("--submissions class.zip --filter open").exits(2);
    fill_in(&project, "canvas --column Lab", GRADEBOOK).exits(2).prints_on_stderr("the run left cases out");
}

#[test]
fn feedback_holds_nothing_hidden_and_nothing_of_anybody_else() {
    let project = canvas_class();
    assert!(project.text_in("reports/latest").contains("987654"));
    for _ in 0..2 {
        project.run("export reports/latest --to feedback --out feedback").exits(0).prints("5 students");
    }
    let students = ["right_1", "wrong_2", "unjudged_3", "excused_4", "stranger_9"];
    for student in students {
        let text = project.text_in(&format!("feedback/{student}"));
        assert_eq!(students.iter().filter(|name| text.contains(*name)).collect::<Vec<_>>(), [&student]);
        for secret in ["98765", "SECRETNAME", "secret", "\x1b"] {
            assert!(!text.contains(secret), "{secret} in {text}");
        }
    }
    insta::assert_snapshot!(project.read("feedback/wrong_2/feedback.txt"));
    let page = project.read("feedback/wrong_2/feedback.html");
    assert!(page.contains("&#60;script&#62;") && !page.contains("<script"), "{page}");
    assert_eq!(project.read("feedback/stranger_9/feedback.txt").matches("return undeclared_name").count(), 1);
    let unjudged = project.read("feedback/unjudged_3/feedback.txt");
    assert!(unjudged.contains("No score yet") && unjudged.contains("cannot unpack sum.rar"), "{unjudged}");
}

#[test]
fn moodles_feedback_zip_names_each_participant() {
    let project = moodle_class();
    let pages = |flags: &str| {
        project.run(&format!("export reports/latest --to feedback --out f.zip {flags}")).exits(0);
        let names = unzipped(&project.tree("")["f.zip"]).into_iter().map(|(name, _)| name);
        names
            .filter_map(|name| Some(name.strip_suffix("_assignsubmission_file_/feedback.html")?.to_string()))
            .collect::<Vec<_>>()
    };
    assert_eq!(pages(""), ["Right One_1", "Team B_7"]);
    project.write("roster.csv", WORKSHEET);
    assert_eq!(pages("--roster roster.csv"), ["Member One_20", "Member Two_21", "Right One_1"]);
}

fn gradescope(project: &Project, solution: &str) -> Value {
    project.write("sum.sh", solution).run("--solution sum.sh --show-hidden");
    project.run("export reports/latest --to gradescope --out results/results.json").exits(0);
    assert!(!project.read("results/results.json").contains("98765"));
    project.json("results/results.json")
}

#[test]
fn gradescope_gets_a_test_for_each_case_or_group() {
    let project = assignment();
    let results = gradescope(&project, WRONG);
    assert_eq!(results["score"], 1.0);
    assert_eq!(summarise(&results["tests"], "score", "visibility"), "1.0=visible 0.0=visible 0.0=hidden");
    assert_eq!([&results["output_format"], &results["test_output_format"]], [&json!("text"); 2]);
    assert!(results["tests"][1]["output"].as_str().unwrap().contains("1 | <script>\\x1b[2J 2"));

    let groups = "groups.open = { points = 10, scoring = 'all-or-nothing' }\ngroups.secret = { points = 5, hidden = true }";
    let results = gradescope(project.write("cases/casejudge.toml", groups), WRONG);
    assert_eq!(summarise(&results["tests"], "name", "max_score"), "open=10.0 secret/SECRETNAME=5.0");
    assert_eq!(summarise(&results["tests"], "status", "score"), "failed=0.0 failed=0.0");
}

#[test]
fn gradescope_gets_no_zero_for_what_was_not_judged() {
    let project = canvas_class();
    let export = "export reports/latest --to gradescope --out results.json";
    project.run(export).exits(2).prints_on_stderr("one solution, and this has 5");
    project.write("sum.lua", "").run("--solution sum.lua").exits(2);
    project.run(export).exits(2).prints_on_stderr("no language is known for .lua");
    assert!(!project.path("results.json").exists());
}

#[test]
fn the_example_autograder_for_gradescope_grades_a_submission() {
    let project = assignment();
    project.copy("docs/examples/gradescope", "source").write("submission/sum.sh", WRONG);
    let script = "mv cases source/ && ln -s \"$(command -v casejudge)\" source/ && AUTOGRADER=$PWD bash source/run_autograder";
    project.shell(script).exits(0);
    assert_eq!(project.json("results/results.json")["score"], 1.0);
}

#[test]
#[ignore = "needs Python"]
fn the_example_autograder_for_classroom_50_writes_its_result_file() {
    let project = assignment();
    project.copy("docs/examples/classroom50", "bundle").write("clone/sum.sh", WRONG);
    project.write(
        "cases/casejudge.toml",
        "groups.open.points = 5\ngroups.secret = { points = 3, hidden = true }",
    );
    let environment = "CLASSROOM=cs ASSIGNMENT=sum SUBMISSION_TAG=submit/1 COMMIT_URL=c RELEASE_URL=r OWNER=o ASSIGNMENT_TYPE=individual";
    let grade = format!("cd clone && {environment} python3 ../bundle/autograder.py");
    project.shell("mv cases bundle/ && cp \"$(command -v casejudge)\" bundle/").exits(0);
    project.shell(&grade).exits(0);
    let mut result = project.json("clone/result.json");
    let time = result["datetime"].take();
    assert_eq!(time.as_str().unwrap().replace(char::is_numeric, "0"), "0000-00-00T00:00:00Z");
    let tests = result["tests"].take();
    assert_eq!(summarise(&tests, "test-name", "score"), "open=3 hidden cases=0");
    let expected = json!({
        "schema": "classroom50/result/v1", "classroom": "cs", "assignment": "sum", "assignment_type": "individual",
        "owner": "o", "submission": "submit/1", "commit": "c", "release": "r", "review": "c", "score": 3, "max-score": 8,
        "datetime": null, "tests": null,
    });
    assert_eq!(result, expected);
    project.shell(&format!("rm clone/sum.sh && {grade}")).exits(2);
    assert!(!project.path("clone/result.json").exists(), "no result file may be left when grading fails");
}

#[test]
fn a_dot_in_a_folder_name_is_no_extension_and_other_json_is_not_replaced() {
    let project = Project::new();
    project
        .case("cases/1", "", "")
        .write("class/ann.lee/main.sh", "")
        .write("package.json", "{\"name\": \"a\"}");
    project.run("--submissions class").exits(0);
    project.write(
        "roster.csv",
        "Student,ID,SIS Login ID,Section,Lab (7)\nPoints Possible,,,,1\nOther,1,ann,A,\n",
    );
    project.run("export reports/latest --to canvas --roster roster.csv --out out.csv");
    assert!(!std::fs::read_to_string(project.path("out.csv")).unwrap_or_default().contains("ann,A,1"));
    project
        .run("export reports/latest --to gradescope --out package.json")
        .exits(2)
        .prints_on_stderr("is not replaced");
}

#[test]
fn a_sheet_of_millions_of_cells_is_refused() {
    let roster = format!("Student,ID,Section,Lab (7)\n{}", ",".repeat(2_000_000));
    fill_in(&canvas_class(), "canvas", roster).exits(2).prints_on_stderr("over the limit of 2000000 cells");
}

#[test]
fn the_teachers_view_keeps_the_cause_of_a_missing_grade() {
    let project = Project::new();
    project.case("cases/closed/1", "", "").write("cases/casejudge.toml", "groups.closed.hidden = true");
    project.write("class/first_1_1_a.sh", "").write("class/second_2_2_a.txt", "words");
    project.run("--submissions class --show-hidden").exits(2);
    let roster = "Student,ID,Section,Lab (7)\nPoints Possible,,,1\nFirst,1,A,\nSecond,2,A,\n";
    fill_in(&project, "canvas", roster).prints("Second: no language is known");
}

/// Judges `files`, exports the grades into `roster`, and returns the last cell of each row below the header.
fn grades_in(files: &[(&str, &str)], system: &str, roster: &str) -> Vec<String> {
    let project = judged(files);
    fill_in(&project, system, roster).exits(0);
    let sheet = project.read("out.csv");
    sheet.lines().skip(1).map(|row| row.rsplit(',').next().unwrap().into()).collect()
}

#[test]
fn a_moodle_group_is_matched_by_its_whole_name() {
    let roster = "Identifier,Full name,Group,Maximum grade,Grade\n\
        Participant 1,Ada One,Team 1-12,3,\nParticipant 2,Ben Two,Team 11-2,3,\n\
        Participant 3,Cy Three,C++,3,\nParticipant 4,Di Four,C#,3,\n\
        Participant 5,Ed Five,A/B,3,\nParticipant 6,Flo Six,A:B,3,\n\
        Participant 7,Gus Seven,R&D_1,3,\nParticipant 8,Hal Eight,Omega,3,\n";
    let files = [
        ("Team 1-12_2_assignsubmission_file/sum.sh", RIGHT),
        ("C#_71_assignsubmission_file/sum.sh", WRONG),
        ("AB_72_assignsubmission_file/sum.sh", RIGHT),
        ("RD 1_73_assignsubmission_file/sum.sh", RIGHT),
        ("Alpha_8_assignsubmission_file/sum.sh", RIGHT),
    ];
    assert_eq!(grades_in(&files, "moodle", roster), ["3", "", "", "1", "", "", "3", ""]);
}

#[test]
fn blind_marking_in_moodle_goes_by_the_participant_number() {
    let anonymous = [("Participant_2_assignsubmission_file/sum.sh", RIGHT)];
    let blind = "Identifier,Maximum grade,Grade\nParticipant 1,3,\nParticipant 2,3,\n";
    let revealed = "Identifier,Full name,Grade\nParticipant 1,Ada One,\nParticipant 2,Ben Two,\n";
    assert_eq!(grades_in(&anonymous, "moodle", blind), ["", "3"]);
    assert_eq!(grades_in(&anonymous, "moodle", revealed), ["", "3"]);
}

#[test]
fn the_gradebook_distinguishes_a_canvas_group_number_from_a_user_id() {
    let roster = "Student,ID,Section,Lab (7)\n\"One, Ada\",101,A,\n\"Two, Ben\",502,A,\n\"Three, Cy\",7,A,\n";
    let grades = |entry: &str| grades_in(&[(entry, RIGHT), ("threecy_7_70_sum.sh", WRONG)], "canvas", roster);
    assert_eq!(grades("lab_101_502_9002_sum.sh"), ["", "3", "1"]);
    assert_eq!(grades("oneada_101_502_2024_sum.sh"), ["3", "", "1"]);
    assert_eq!(grades("lab_101_999_9002_sum.sh"), ["", "", "1"], "the group's member is in another section");

    let both = [("lab_101_502_9002_sum.sh", RIGHT), ("oneada_101_40_sum.sh", WRONG)];
    assert_eq!(grades_in(&both, "canvas", roster), ["1", "3", ""]);
}

#[test]
fn a_name_or_number_that_may_be_somebody_elses_gets_no_grade() {
    let roster = "Identifier,Full name,ID number,Email address,Grade\n\
        Participant 1,Anna Lee,1001,alee@uni.example,\nParticipant 2,Ben Two,1002,ben@uni.example,\n\
        Participant 3,Cy Three,1003,cy@uni.example,\n";
    let files = [("ann_alee.sh", RIGHT), ("2.sh", RIGHT), ("cy_three.sh", WRONG)];
    assert_eq!(grades_in(&files, "moodle", roster), ["", "", "1"]);

    let record = |number: u32, name: &str, id: &str, email: &str| {
        format!(
            "submission_{number}:\n  :submitters:\n  - :name: {name}\n    :sid: '{id}'\n    :email: {email}\n"
        )
    };
    let same_name = record(1, "Anna Lee", "", "alee2@uni.example");
    let mistyped = record(2, "Di Four", "1002", "di@uni.example");
    let private_address = record(3, "Cy Three", "", "cy@home.example");
    let metadata = [same_name, mistyped, private_address].concat();
    let files = [
        ("submission_metadata.yml", &*metadata),
        ("submission_1/sum.sh", RIGHT),
        ("submission_2/sum.sh", RIGHT),
        ("submission_3/sum.sh", WRONG),
    ];
    assert_eq!(grades_in(&files, "moodle", roster), ["", "", "1"]);
}

#[test]
fn a_login_that_was_cut_too_short_does_not_pick_another_student() {
    let project = assignment();
    for (clone, solution) in [("lab-ann-lee", RIGHT), ("lab-ann-kim", WRONG)] {
        project
            .write(format!("class/{clone}/sum.sh"), solution)
            .write(format!("class/{clone}/.git/HEAD"), "");
    }
    project.run("--submissions class").exits(1);
    let roster = "Student,ID,SIS Login ID,Lab (7)\nA,1,ann-lee,{1}\nB,2,lee,\nC,3,ann-kim,{2}\n";
    fill_in(&project, "canvas", with_cells(roster, "", "")).exits(0).prints("  lab-ann-lee\n");
    assert_eq!(project.read("out.csv"), with_cells(roster, "", "1"));
}

#[test]
fn the_maximum_grade_and_the_column_are_certain_or_the_sheet_is_refused() {
    let project = judged(&[("ada_1_11_sum.sh", RIGHT)]);
    let canvas = |above: &str| format!("Student,ID,Section,Lab (7)\n{above}\nAda,1,A,\n");
    fill_in(&project, "canvas", canvas("Points Possible,,,\"1,500\""))
        .exits(2)
        .prints_on_stderr("roster.csv:2:");
    fill_in(&project, "canvas", canvas("Mean,,,7\nPunkte,,,20")).exits(2).prints_on_stderr("roster.csv:3:");
    for (above, grade) in [
        ("Points Possible,,,\"1,500.00\"", "1500"),
        ("Mean,,,7\nPoints Possible,,,20", "20"),
        ("Monday lab,,,\nPunkte,,,30", "30"),
    ] {
        fill_in(&project, "canvas", canvas(above)).exits(0);
        assert!(project.read("out.csv").ends_with(&format!("Ada,1,A,{grade}\n")), "{above}");
    }

    let annotated = "Identifier,Full name,Note,Grade,Maximum grade\nParticipant 5,Ada,ill,,10\n";
    fill_in(&project, "moodle", annotated).exits(2).prints_on_stderr("several headers may mean `Grade`");
    fill_in(
        &project,
        "moodle",
        "Identificativo,Nome completo,Valutazione,Voto massimo\nPartecipante 5,Ada,,100\n",
    )
    .exits(0);
    assert!(project.read("out.csv").ends_with("Ada,100,100\n"));
}

#[test]
fn only_an_unchanged_export_is_replaced_unless_the_user_says_so() {
    for (flags, file) in [
        ("canvas --roster roster.csv --out out/up.csv", "out/up.csv"),
        ("gradescope --out out/results.json", "out/results.json"),
        ("feedback --out out", "out/ada_1/feedback.txt"),
        ("feedback --out out/all.zip", "out/all.zip"),
    ] {
        let project = assignment();
        project.write("roster.csv", "Student,ID,Section,Lab (7)\nAda,1,A,\n");
        let judge =
            |solution: &str| project.write("class/ada_1_11_sum.sh", solution).run("--submissions class");
        let export = format!("export reports/latest --to {flags}");
        let bytes = || std::fs::read(project.path(file)).unwrap();
        judge(WRONG).exits(1);
        project.run(&export).exits(0);
        let first = bytes();

        judge(RIGHT).exits(0);
        std::fs::remove_dir_all(project.cache()).unwrap();
        project.run(&export).exits(0);
        assert_ne!(bytes(), first, "{flags}");

        judge(WRONG).exits(1);
        let edited = project.write(file, [&bytes()[..], b"Well done.\n"].concat()).tree("out");
        project.run(&export).exits(2).prints_on_stderr(&format!("{file}: this file has been changed"));
        assert_eq!(project.tree("out"), edited, "{flags}");
        project.run(&format!("{export} --replace")).exits(0);
        assert_eq!(bytes(), first, "{flags}");
    }
}

#[test]
fn a_sheet_that_export_did_not_write_is_not_replaced() {
    let project = judged(&[("ada_1_11_sum.sh", RIGHT)]);
    project.write("roster.csv", "Student,ID,Section,Lab (7)\nAda,1,A,\n");
    let before = project.write("exam.csv", "Student,ID,Section,Exam (8)\nAda,1,A,87.5\n").tree("");
    let export = "export reports/latest --to canvas --roster roster.csv --out";
    for out in ["exam.csv", "roster.csv"] {
        project.run(&format!("{export} {out}")).exits(2).prints_on_stderr("was not written by this command");
    }
    assert_eq!(project.tree(""), before);
    project.run(&format!("{export} /dev/stdout")).exits(0).prints("Ada,1,A,3\n");
}

#[test]
fn cases_that_fail_fast_skipped_are_not_exported_as_failures() {
    let project = assignment();
    project.write("class/ada_1_11_sum.sh", "read a b; [ $a = 1 ] || echo $((a + b))\n");
    project.run("--submissions class --fail-fast -j 1");
    fill_in(&project, "canvas", "Student,ID,Section,Lab (7)\nAda,1,A,\n")
        .exits(2)
        .prints_on_stderr("--fail-fast skipped");
    assert!(!project.path("out.csv").exists());
}

#[test]
fn canvass_totals_and_cells_without_a_grade_are_no_marks() {
    let project = judged(&[("ada_1_11_sum.sh", RIGHT)]);
    let totals = "Labs Current Score (2026),final points,Gesamtpunktzahl (1),Override Score (2026)";
    let points = "Points Possible,,,6,(read only),,(schreibgeschützt),";
    let roster = format!("Student,ID,Section,Final Grade (7),{totals}\n{points}\nAda,1,A,{{1}},50,1,2,\n");
    fill_in(&project, "canvas", with_cells(&roster, "N/A", "")).exits(0).prints("Shown as N/A");
    assert_eq!(project.read("out.csv"), with_cells(&roster, "6", ""));
    fill_in(&project, "canvas --column 2026", &roster).exits(2).prints_on_stderr("no assignment is called");
    fill_in(&project, "canvas", with_cells(&roster, "complete", ""))
        .exits(2)
        .prints_on_stderr("line 3, Ada: complete would become 6\n");
}

#[test]
fn feedback_shows_what_a_case_gave_and_both_outputs_and_no_advice_for_the_teacher() {
    let project = Project::new();
    let numbers: String = (1..=30).map(|number| format!("{number}\n")).collect();
    project.case("cases/long", numbers, "-7\nend\n").case("cases/spaces", "", "7\nend  of\n");
    project.case("cases/wide", format!("{}last", "x ".repeat(100)), "7\nend of\nmore\n");
    project.write("cases/long.args", "-n 'two words'").write("cases/long.files/data.txt", "in the file\n");
    project.write("cases/long.files/image", b"\0\x01").write("a.sh", "echo 7; echo end of");
    project.case("cases/windows", "a\r\n", "7\n").run("--solution a.sh").exits(1);
    assert!(project.text_in("reports/latest/diffs").contains("checker would accept it"));

    project.run("export reports/latest --to feedback --out f").exits(0);
    insta::assert_snapshot!(project.read("f/a.sh/feedback.txt"));
    let text = project.text_in("f");
    assert!(!text.contains("checker") && !text.contains("hint") && !text.contains("--7"), "{text}");
}

#[test]
fn gradescopes_points_have_two_decimals_and_add_up() {
    let project = Project::new();
    for case in 1..=7 {
        project.case(&format!("cases/g{}/{case}", case / 4), format!("{case}\n"), "1\n");
    }
    project.write("cases/casejudge.toml", "groups.g0.points = 10\ngroups.g1.points = 0.5");
    for (passes, score) in [("$n = 2", 333), ("$n != 1", 717), ("$n = 1 -o $n = 5", 346), ("1", 1050)] {
        let results = gradescope(&project, &format!("read n; [ {passes} ] && echo 1 || echo 0"));
        let cents = |value: &Value| {
            let cents = (value.as_f64().unwrap() * 100.0).round();
            assert_eq!(cents / 100.0, value.as_f64().unwrap());
            cents as u32
        };
        let tests = results["tests"].as_array().unwrap();
        let sum = |field: &str| tests.iter().map(|test| cents(&test[field])).sum::<u32>();
        assert_eq!((cents(&results["score"]), sum("score"), sum("max_score")), (score, score, 1050));
        assert!(
            tests.iter().all(|test| (test["status"] == "passed") == (test["score"] == test["max_score"]))
        );
    }
}
