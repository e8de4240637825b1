//! `--adjustments`: the teacher's decisions, the list of those that are open, and how exports use them.

use crate::support::{CommandOutput, Project, can_isolate, summarise, utf16, zip_of};

const RIGHT: &str = "read a b; echo $((a + b))\n";
/// This passes the visible case, which is worth 4 of the 10 points.
const SMALL_ONLY: &str = "read a b; echo $(((a + b) % 100))\n";
/// This passes the hidden case alone.
const LARGE_ONLY: &str = "read a b; echo $((a + b + (a < 100)))\n";
const GRADE: &str = "run lab --submissions class --isolation auto";
const ROSTER: &str = "Student,ID,SIS Login ID,Section,Lab (7)\nPoints Possible,,,,20.00\n\
    \"One, Ann\",1,a1,A,\n\"Two, Ben\",2,b2,A,\n\"Three, Cy\",3,c3,A,\n\"Four, Di\",4,d4,A,\n\"Five, Ed\",5,e5,A,\n";

fn assignment() -> Project {
    let project = Project::new();
    project.case("lab/small/1", "1 2\n", "3\n").case("lab/large/1", "7654321 1\n", "7654322\n");
    project.write(
        "lab/casejudge.toml",
        "groups.small.points = 4\ngroups.large = { points = 6, hidden = true }\n",
    );
    project
}

/// One student is right, one is late and half right, one handed in a PDF, and one has two programs.
fn class() -> Project {
    let project = assignment();
    project.write("class/oneann_1_11_sum.sh", RIGHT).write("class/twoben_LATE_2_12_sum.sh", SMALL_ONLY);
    project.write("class/threecy_3_13_sum.pdf", "%PDF");
    project.write("class/fourdi_4_14_a.sh", SMALL_ONLY).write("class/fourdi_4_15_b.sh", LARGE_ONLY);
    project
}

fn adjust(project: &Project, sheet: impl AsRef<[u8]>, flags: &str) -> CommandOutput {
    project.write("decisions.csv", sheet).run(&format!("{GRADE} --adjustments decisions.csv {flags}"))
}

fn export(project: &Project, roster: &str, flags: &str) -> CommandOutput {
    project.run(&format!("export reports/latest --to canvas --roster {roster} {flags}"))
}

/// Returns the last cell of each student's row.
fn marks(project: &Project, file: &str) -> String {
    let sheet = project.read(file);
    sheet.lines().skip(2).map(|row| row.rsplit(',').next().unwrap()).collect::<Vec<_>>().join("|")
}

#[test]
fn the_rows_that_a_run_offers_settle_every_open_decision() {
    let project = class();
    let printed = project.run(GRADE).exits(2).prints("3 students need a decision").stdout;
    let offered = printed.split_once("replace each ?:\n").unwrap().1.split_once("\n\n").unwrap().0;
    assert_eq!(
        offered,
        "student,problem,entry,time-limit,score,penalty,add,comment\nfourdi_4,,?,,,,,\nthreecy_3,,,,?,,,\ntwoben_2,,,,,?,,"
    );
    assert!(printed.contains("a.sh (passes 1 of 2)") && !printed.contains("--entry"), "{printed}");
    assert!(project.read("reports/latest/index.html").contains(offered));

    // Until a placeholder is replaced, nothing is decided, and the sheet already has the columns.
    adjust(&project, offered, "").exits(2).prints("to decisions.csv, and replace each ?:\nfourdi_4,,?");
    let filled = offered.replacen('?', "b.sh", 1).replacen('?', "2.5", 1).replacen('?', "25", 1);
    let printed = adjust(&project, filled, "").exits(1).prints("2 results with JE scored by hand").stdout;
    assert!(!printed.contains("a decision"), "{printed}");
    assert_eq!(project.scores(), "fourdi_4=6.0 oneann_1=10.0 threecy_3=2.5 twoben_2=3.0");
    assert_eq!(
        summarise(&project.report()["grades"], "solution", "judged_score"),
        "fourdi_4=null oneann_1=null threecy_3=null twoben_2=4.0"
    );
    let sheet = project.read("reports/latest/grades.csv");
    assert!(sheet.contains("\ntwoben_2,3,10,WA,1,2,0,4,2,true,4,25% penalty\n"), "{sheet}");
}

#[test]
fn offered_rows_fit_the_teachers_own_columns_and_separator() {
    let project = class();
    adjust(&project, "Score;# Why;Student;Penalty;Entry\n", "")
        .exits(2)
        .prints(":\n;;fourdi_4;;?\n?;;threecy_3;;\n");
    // A sheet that lacks a column gets a new header, which it may have further down.
    let printed = adjust(&project, "student;add\n1;2\n", "").exits(2).stdout;
    let offered = printed.split_once("each ?:\n").unwrap().1.split_once("\n\n").unwrap().0;
    let filled = offered.replacen('?', "a.sh", 1).replace('?', "0");
    adjust(&project, format!("student;add\n1;2\n{filled}"), "").exits(1);
    assert_eq!(project.scores(), "fourdi_4=4.0 oneann_1=12.0 threecy_3=0.0 twoben_2=4.0");
}

#[test]
fn a_sheet_is_read_as_spreadsheets_save_it() {
    let project = class();
    project.run(GRADE).exits(2);
    project.write("roster.csv", ROSTER);
    let clean = "student,score,penalty,add\noneann_1,,,-1.5\ntwoben_2,,10,\nthreecy_3,7.5,,\ne5,1,,\n";
    let european = "\u{feff}Lab 1;;;\r\n;;;\r\nStudents;SCORE;Penalty;Add;\r\n\"One, Ann\";;;\u{2212}1,5;\r\n\r\n\
        2,0;;10 %;;\r\n003; 7,50 ;;;\r\nFive, Ed;1;;;\r\n";
    let tabbed =
        "\u{feff}student\tadd\tpenalty\tscore\nclass/oneann_1\t-1.5\ntwo*\t\t10%\n'3\t\t\t7.5\n5\t\t\t1";
    for sheet in [clean.into(), european.into(), utf16(tabbed, false)] {
        project.write("decisions.csv", sheet);
        export(&project, "roster.csv", "--adjustments decisions.csv --out up.csv").exits(0);
        assert_eq!(marks(&project, "up.csv"), "17|7.2|15||2");
    }
}

#[test]
fn a_sheet_that_is_in_doubt_is_refused_before_anything_is_judged() {
    let project = class();
    let not_utf8: &[u8] = b"student,comment\n1,tr\xe8s bien";
    for (sheet, cause) in [
        ("name,score\n1,2".as_bytes(), "decisions.csv:1: no row has the header `student`"),
        (b"student,penalt\n1,2", ":1: the column `penalt` is none of"),
        (b"student,score,score\n1,2,3", "two columns `score`"),
        (b"student,score\n\n1,7,5", ":3: `5` is in a column without a header"),
        (b"student,score\n1,8/10", "in the column `score`, `8/10` is not a number"),
        (b"student,score\n1,-1", "put it under `add`"),
        (b"student,penalty\n1,0.1", "write it with a % sign"),
        (b"student,penalty\n1,-10", "not a percentage from 0 to 100"),
        (b"student,time-limit\n1,long", "not a time"),
        (b"student,score\n,3", "names no student"),
        (b"student,penalty\n# oneann_1,20", ":2: `# oneann_1` may be a remark"),
        (b"student,add\n1,1\noneann,2", ":3: an earlier row gives this student's `add` too"),
        (b"student,score\nt*,1", "matches several students: threecy_3, twoben_2"),
        (b"student,penalty\nnobody,5", ":2: no student matches `nobody`"),
        (b"student,problem,score\n1,p1,1", "the assignment has one problem"),
        (not_utf8, "save the sheet as \"CSV UTF-8\""),
    ] {
        adjust(&project, sheet, "").exits(2).prints_on_stderr(cause);
        assert!(!project.path("reports/latest/report.json").exists());
    }
    project.run(&format!("{GRADE} --adjustments absent.csv")).exits(2).prints_on_stderr("absent.csv");
}

#[test]
fn a_new_score_runs_nothing_and_a_new_entry_needs_a_regrade() {
    let project = class();
    project.write("roster.csv", ROSTER).write("decisions.csv", "");
    project.write(
        "lab/casejudge.toml",
        format!("adjustments = '../decisions.csv'\n{}", project.read("lab/casejudge.toml")),
    );
    project.run(GRADE).exits(2);

    project.write("decisions.csv", "student,score,comment\n3,5,\"Read by hand,\n<b>once</b>\"\n");
    export(&project, "roster.csv", "--out up.csv").exits(0).prints("Three, Cy: not judged, final 5");
    assert_eq!(marks(&project, "up.csv"), "20|8|10||");
    project
        .shell("mkdir elsewhere && cd elsewhere && casejudge export ../reports/latest --to feedback --out f")
        .exits(0);
    let feedback = project.read("elsewhere/f/threecy_3/feedback.txt");
    assert!(
        feedback.contains("Score: 5 of 10") && feedback.contains("From your teacher: Read by hand,\n<b>"),
        "{feedback}"
    );
    assert!(!project.read("elsewhere/f/threecy_3/feedback.html").contains("<b>"));
    assert!(!project.text_in("elsewhere/f/fourdi_4").contains("adjustments"));
    project.run(GRADE).exits(2);
    if can_isolate(&project) {
        assert_eq!(project.reused(), 4);
    }

    project.write("decisions.csv", "student,score,entry\n3,5,\n4,,b.sh\n");
    export(&project, "roster.csv", "--out up.csv")
        .exits(2)
        .prints_on_stderr("time limit of fourdi_4 has changed");
    project
        .run(&format!("{GRADE} --only 1"))
        .exits(2)
        .prints_on_stderr("fourdi_4 has changed, and --only leaves them out");
    project.run(&format!("{GRADE} --only 4")).exits(1);
    assert_eq!(project.scores(), "fourdi_4=6.0 oneann_1=10.0 threecy_3=5.0 twoben_2=4.0");
    assert_eq!(summarise(&project.report()["solutions"], "name", "regraded").matches("true").count(), 1);

    // A report that has been copied without its sheet still has the decisions.
    project.shell("rm decisions.csv").exits(0);
    export(&project, "roster.csv", "--out up.csv").exits(0).prints("was not found");
    assert_eq!(marks(&project, "up.csv"), "20|8|10|12|");
}

#[test]
fn decisions_outlive_a_regrade_and_a_run_that_forgets_them() {
    let project = class();
    adjust(&project, "student,score,add\n1,,1\n3,5,\n5,0,\n", "").exits(2);
    project
        .write("late/fiveed_LATE_5_16_sum.sh", RIGHT)
        .write("decisions.csv", "student,score,add\n1,,1\n3,5,\n6,2,\n");
    project.run("run lab --submissions late --only '*' --isolation auto").exits(0).prints("late fiveed_5");
    assert_eq!(
        project.scores(),
        "fourdi_4=null oneann_1=11.0 threecy_3=5.0 twoben_2=4.0 fiveed_5=10.0 6=2.0"
    );

    project.run(&format!("{GRADE} --submissions late")).exits(2).prints("This run has no --adjustments");
    assert!(project.read("reports/latest-1/grades.csv").contains("oneann_1,11,"));
}

#[test]
fn shards_with_the_same_adjustments_merge_into_the_whole_run() {
    let project = class();
    let sheet = "student,score,penalty,entry\n2,,50,\n3,1,,\n4,,,a.sh\ne5,2,,\n";
    adjust(&project, sheet, "").exits(1);
    let whole = project.read("reports/latest/grades.csv");
    for shard in [1, 2] {
        adjust(&project, sheet, &format!("--shard {shard}/2 --report-dir shards/{shard}"));
    }
    project.run("merge shards/1 shards/2 --report-dir merged").exits(1);
    assert_eq!(project.read("merged/grades.csv"), whole);
    assert_eq!(project.json("merged/report.json")["adjustment_sheet"]["path"], "../decisions.csv");
    adjust(&project, sheet.replace("50", "10"), "--shard 2/2 --report-dir shards/2");
    project
        .run("merge shards/1 shards/2 --report-dir merged")
        .exits(2)
        .prints_on_stderr("a different adjustment");
}

#[test]
fn each_problem_has_its_own_decisions() {
    let project = Project::new();
    project.case("lab/add/1", "1 2\n", "3\n").case("lab/add/2", "100 2\n", "102\n").case(
        "lab/echo/1",
        "7\n",
        "7\n",
    );
    project.write("lab/add/casejudge.toml", "entry = 'p1'").write("lab/echo/casejudge.toml", "entry = 'p2'");
    project.write("class/ann/p1.sh", SMALL_ONLY).write("class/ann/p2.lua", "");
    project.write("class/ben/p1.sh", RIGHT).write("class/ben/second.sh", "cat");
    project.write("class/di/report.pdf", "").run(GRADE).exits(2).prints("\nann,echo,,,?,,,\ndi,,,,?,,,\n");
    project.shell("rm -r class/di").exits(0);

    let header = "student,problem,entry,score,penalty,add\n";
    let rows = "ann,P2,,1,,\nann,add,,,,0.5\nann,,,,20,\nben,echo,second.sh,,,\ncy,add,,2,50,\n";
    adjust(&project, format!("{header}{rows}"), "").exits(1);
    assert_eq!(project.scores(), "ann=2.0 ben=3.0 cy=1.0");
    assert!(project.read("reports/latest/grades.csv").contains("\nann,2,3,JE,1,3,1.5,1,"));

    // A score for one problem does not settle another, and a mistyped entry is no zero.
    adjust(&project, format!("{header}ann,add,,2,,\nben,echo,secnod.sh,,,\n"), "")
        .exits(2)
        .prints("\nben,echo,?");
    assert_eq!(project.scores(), "ann=null ben=null");
    adjust(&project, format!("{header}ben,,second.sh,,,\n"), "")
        .exits(2)
        .prints_on_stderr("needs its `problem`");
}

#[test]
fn a_time_limit_is_one_students_alone() {
    let project = Project::new();
    project
        .case("lab/1", "", "")
        .write("lab/casejudge.toml", "time-limit = '50ms'\n[[tests]]\nname = 't'\nrun = 'sh a.sh'");
    project.write("class/ann/a.sh", "sleep 1.3").write("class/ben/a.sh", "sleep 1.3");
    // The sheet is no submission, although it is among them.
    project.write("class/decisions.csv", "Student,Time limit\nann,\"2,5\"");
    project.run(&format!("{GRADE} --adjustments class/decisions.csv -j 4")).exits(1);
    assert_eq!(project.grades(), "ann=AC ben=TLE");
    assert_eq!(project.verdicts_of("ben"), "TLE TLE");
}

#[test]
fn a_student_who_handed_nothing_in_must_be_in_the_roster() {
    let project = class();
    project.write("roster.csv", ROSTER);
    for (student, cause) in [("Zed", "no single row here"), ("a1", "that student has handed in oneann_1")] {
        adjust(&project, format!("student,score\n{student},3"), "").prints("handed nothing in");
        export(&project, "roster.csv", "--out up.csv").exits(2).prints_on_stderr(cause);
        assert!(!project.path("up.csv").exists());
    }
}

/// This is the term of the teacher's guide, with the gradebook going through Canvas between the exports.
#[test]
fn three_exports_into_one_gradebook_lose_no_mark() {
    let project = class();
    let as_downloaded =
        |file: &str| project.read(file).replace(",20\n", ",20.00\n").replace(",8\n", ",8.00\n");
    project.write("lab/small/1.ans", "4\n").write("roster.csv", ROSTER).run(GRADE).exits(2);
    export(&project, "roster.csv", "--out week1/up.csv").exits(0);
    assert_eq!(marks(&project, "week1/up.csv"), "12|0||20|");

    // The answer is corrected, and meanwhile the teacher has typed two marks into Canvas.
    let edited = as_downloaded("week1/up.csv").replace("b2,A,0", "b2,A,9.00").replace("c3,A,", "c3,A,13.00");
    project.write("lab/small/1.ans", "3\n").write("second.csv", edited).run(GRADE).exits(2);
    let refused = export(&project, "second.csv", "--out week2/up.csv").exits(2).stderr;
    assert!(
        refused.contains("line 4, Two, Ben: 9.00 would become 8; to keep it, give twoben_2 the score 4.5"),
        "{refused}"
    );
    assert!(
        refused.contains("--replace") && !refused.contains("Ann") && !project.path("week2").exists(),
        "{refused}"
    );
    export(&project, "second.csv", "--out forced.csv --replace").exits(0);
    assert_eq!(marks(&project, "forced.csv"), "20|8|13.00|20.00|");
    adjust(&project, "student,score\ntwoben_2,4.5", "").exits(2);
    export(&project, "second.csv", "--out week2/up.csv").exits(0);
    assert_eq!(marks(&project, "week2/up.csv"), "20|9|13.00|20.00|");

    // The record beside the export is enough for a report in another folder.
    project.write("third.csv", as_downloaded("week2/up.csv"));
    adjust(&project, "student,score,add\ntwoben_2,4.5,\n1,,-2", "--report-dir other").exits(2);
    project.run("export other --to canvas --roster third.csv --out week2/last.csv").exits(0);
    assert_eq!(marks(&project, "week2/last.csv"), "16|9|13.00|20.00|");
}

#[test]
fn an_appeal_reveals_the_hidden_cases_to_one_student() {
    let project = class();
    project.write("class/fiveed_5_16_sum.sh", SMALL_ONLY).run(GRADE).exits(2);
    let reveal = |student: &str| {
        project.run(&format!("export reports/latest --to feedback --out f --reveal {student}"))
    };
    reveal("2").exits(2).prints_on_stderr("judge again with --show-hidden --only twoben_2");
    project.run(&format!("{GRADE} --show-hidden --only twoben_2")).exits(1);
    reveal("5").exits(2).prints_on_stderr("does not have the hidden cases of fiveed_5");
    reveal("nobody").exits(2).prints_on_stderr("no student matches");

    project.run(&format!("{GRADE} --show-hidden")).exits(2);
    reveal("2").exits(0);
    let knowing =
        project.tree("f").into_iter().filter(|(_, text)| String::from_utf8_lossy(text).contains("7654321"));
    assert_eq!(
        Vec::from_iter(knowing.map(|(name, _)| name)),
        ["twoben_2/feedback.html", "twoben_2/feedback.txt"]
    );
    assert!(project.read("f/twoben_2/feedback.txt").contains("> 1 | 7654322        1 | 22"));
    project.run("export reports/latest --to feedback --out f").exits(0);
    assert!(!project.text_in("f").contains("7654321"));
}

#[test]
fn each_member_of_a_group_gets_its_grade_if_the_sheet_names_the_groups() {
    let roster = "Student,ID,Section,Group,Lab (7)\nPoints Possible,,,,10\n\"One, Ann\",1,A,Team 1,\n\
        \"Two, Ben\",2,A,Team 1,\n\"Three, Cy\",3,A,Team 2,\n\"Four, Di\",4,A,Team 2,\n\"Five, Ed\",5,A,Team 3,\n";
    for (first, second, expected) in [
        ("team1_2_11_sum.sh", "team2_3_12_sum.sh", "10|10|4|4|"),
        // Work that is named after its author is not the group's.
        ("twoben_2_11_sum.sh", "team2_3_12_sum.sh", "|10|4|4|"),
        ("Team 1_7_assignsubmission_file/sum.sh", "Team 2_8_assignsubmission_file/sum.sh", "10|10|4|4|"),
        ("lab-submissions/lab-team-1/sum.sh", "lab-submissions/lab-team-2/sum.sh", "10|10|4|4|"),
        ("Team_1.sh", "team2/sum.sh", "10|10|4|4|"),
    ] {
        let project = assignment();
        project
            .write("class.zip", zip_of(&[(first, RIGHT), (second, SMALL_ONLY)]))
            .write("roster.csv", roster);
        project.run("run lab --submissions class.zip --isolation auto").exits(1);
        export(&project, "roster.csv", "--out up.csv").exits(0);
        assert_eq!(marks(&project, "up.csv"), expected, "{first}");

        project.write("decisions.csv", "student,score\n\"Four, Di\",1");
        export(&project, "roster.csv", "--out up.csv --adjustments decisions.csv").exits(0);
        assert!(marks(&project, "up.csv").ends_with("|4|1|"), "{first}");
    }
}

#[test]
fn a_group_member_keeps_a_typed_mark_alone_and_the_latest_upload_counts() {
    let project = assignment();
    let roster =
        "Student,ID,Section,Group,Lab (7)\nPoints Possible,,,,10\nAnn,1,A,Team A,\nBen,2,A,Team A,\n";
    project.write("class/teama_2_11_sum.sh", SMALL_ONLY).write("class/teama_LATE_1_12_sum.sh", RIGHT);
    project.write("roster.csv", roster).run(GRADE).exits(1);
    export(&project, "roster.csv", "--out up.csv").exits(0);
    assert_eq!(marks(&project, "up.csv"), "10|10");

    project.write("second.csv", project.read("up.csv").replace("1,A,Team A,10", "1,A,Team A,6"));
    export(&project, "second.csv", "--out up.csv").exits(2).prints_on_stderr("give Ann the score 6");
    project.write("decisions.csv", "student,score\n1,6");
    export(&project, "second.csv", "--out up.csv --adjustments decisions.csv")
        .exits(2)
        .prints_on_stderr("`1` may mean the submission teama_1, or in the gradebook Ann (for a `score` of their own, write Ann)");
    project.write("decisions.csv", "student,score\nAnn,6");
    export(&project, "second.csv", "--out up.csv --adjustments decisions.csv").exits(0);
    assert_eq!(marks(&project, "up.csv"), "6|10");
}

#[test]
fn a_row_that_fits_somebody_else_in_the_roster_is_refused() {
    let project = assignment();
    let roster = "Student,ID,SIS Login ID,Section,Lab (7)\n\"Smith, John\",1,jsmith,A,\n\"Smith, Jane\",2,j.smith,A,\n";
    project.write("class/jsmith.sh", RIGHT).write("roster.csv", roster);
    adjust(&project, "student,score\nj.smith,0", "");
    export(&project, "roster.csv", "--out up.csv")
        .exits(2)
        .prints_on_stderr("Smith, Jane (for a `score` of their own, write 2)");
    assert!(!project.path("up.csv").exists());
}

#[test]
fn only_the_last_exports_marks_are_replaced() {
    let project = class();
    project.write("roster.csv", ROSTER);
    adjust(&project, "student,score\n5,1", "").exits(2);
    export(&project, "roster.csv", "--out up.csv").exits(0);
    // The teacher tries two penalties on one download of the gradebook, whose assignment has been renamed.
    let uploaded = project.read("up.csv").replace("Lab (7)", "Lab 1 (7)");
    project.write("second.csv", &uploaded);
    for (penalty, expected) in [(50, "20|4|||2"), (25, "20|6|||2")] {
        project.write("decisions.csv", format!("student,penalty\n2,{penalty}"));
        export(&project, "second.csv", "--out up.csv")
            .exits(0)
            .prints("an earlier export (1)\n  Five, Ed: 2");
        assert_eq!(marks(&project, "up.csv"), expected);
    }
    // After the upload, the teacher waives the penalty in Canvas, which gives the first export's mark again.
    project.write("third.csv", &uploaded);
    export(&project, "third.csv", "--out up.csv").exits(2).prints_on_stderr("Two, Ben: 8 would become 6");
}

#[test]
fn an_export_does_not_undo_the_adjustments_of_the_last() {
    let project = class();
    project
        .write("roster.csv", ROSTER)
        .write("decisions.csv", "student,penalty,score\n2,50,\n5,,1")
        .run(GRADE)
        .exits(2);
    let feedback = |flags: &str| project.run(&format!("export reports/latest --to feedback --out f {flags}"));
    export(&project, "roster.csv", "--out up.csv --adjustments decisions.csv").exits(0);
    feedback("").exits(2).prints_on_stderr("decisions.csv: the last export applied these adjustments");
    feedback("--adjustments decisions.csv").exits(0);
    assert!(project.read("f/twoben_2/feedback.txt").contains("Score: 2 of 10"));

    project.run(GRADE).exits(2);
    feedback("").exits(2);
    project.run("run lab --solution class/oneann_1_11_sum.sh --isolation auto").exits(0);
    project
        .run("export reports/latest-1 --to feedback --out f")
        .exits(2)
        .prints_on_stderr("the last export applied");
    project.run(GRADE).exits(2);
    feedback("--replace").exits(0).prints("left in the folder by an earlier export (1)\n  5\n");
    feedback("").exits(0);
}

#[test]
fn a_score_by_hand_does_not_hide_work_that_comes_later() {
    for late in ["fiveed_LATE_5_16_sum.sh", "threecy_3_16_sum.sh", "twoben_2_16_sum.sh"] {
        let project = class();
        adjust(&project, "", "").exits(2);
        project.write("decisions.csv", "student,score\n2,1\n3,2\n5,0").write(format!("late/{late}"), RIGHT);
        let before = project.scores();
        for flags in [
            "--only '*'",
            "--adjustments decisions.csv --filter small",
            "--submissions class --adjustments decisions.csv",
        ] {
            let refused =
                project.run(&format!("run lab --submissions late --isolation auto {flags}")).exits(2);
            refused.prints_on_stderr(&format!("would hide new work of {}", &late[..6]));
            assert_eq!(project.scores(), before);
        }
    }
}

#[test]
fn a_corrected_unit_test_is_still_the_same_assignment() {
    let project = Project::new();
    let suites = "[[tests]]\nname = 'a'\nrun = 'sh a.sh'\n[[tests]]\nname = 'b'\nrun = 'sh a.sh && false'";
    project.write("lab/casejudge.toml", suites).write("class/ann/a.sh", "true").run(GRADE).exits(1);
    project.write("lab/casejudge.toml", suites.replace("false", "true")).run(GRADE).exits(0);
    assert!(!project.path("reports/latest-1").exists());
}

#[test]
fn new_work_is_known_by_its_source_files_whatever_else_changes() {
    let project = assignment();
    project.write("class/ann/sum.c", "oops").write("class/ben/sum.sh", RIGHT);
    adjust(&project, "student,score\nann,2", "").exits(1);
    project.write("class/ann/FEEDBACK.md", "").case("lab/small/1", "1 3\n", "4\n");
    adjust(&project, "student,score\nann,2", "").exits(1);

    project.write("class/ann/sum.c", "int main() {}").case("lab/small/1", "1 4\n", "5\n");
    project.run("run lab --solution class/ann --isolation auto").exits(1);
    adjust(&project, "student,score\nann,2", "").exits(2).prints_on_stderr("would hide new work of ann");
    adjust(&project, "student,score\nann,", "").exits(1);
    adjust(&project, "student,score\nann,2", "").exits(1);
    assert_eq!(project.scores(), "ann=2.0 ben=10.0");
}

#[test]
fn a_member_of_a_gradescope_group_does_not_stand_for_the_group() {
    let project = assignment();
    let member = |name: &str, login: &str| format!("  - :name: {name}\n    :email: {login}@example.edu\n");
    let metadata =
        format!("submission_1:\n  :submitters:\n{}{}", member("Ann One", "a1"), member("Ben Two", "b2"));
    project.write("class/submission_metadata.yml", metadata).write("class/submission_1/sum.sh", RIGHT);
    adjust(&project, "student,score\nBen Two,1", "").exits(2).prints_on_stderr("is one member of a group");
    adjust(&project, "student,score\n2,1", "").exits(0);
    export(project.write("roster.csv", ROSTER), "roster.csv", "--out up.csv").exits(0);
    assert_eq!(marks(&project, "up.csv"), "20|2|||");
}

#[test]
fn a_stored_record_of_marks_still_opens() {
    let project = class();
    let record = r#"{"7":{"1":{"mark":12.5,"replaced":null,"time":{"nanos_since_epoch":0,"secs_since_epoch":1700000000}}}}"#;
    project.write("roster.csv", ROSTER.replace("a1,A,", "a1,A,12.50")).run(GRADE).exits(2);
    export(&project, "roster.csv", "--out up.csv").exits(2);
    export(project.write(".casejudge-marks", record), "roster.csv", "--out up.csv").exits(0);
    assert_eq!(marks(&project, "up.csv"), "20|8|||");
}
