//! A Canvas download of 300 students in four languages, beside their builds and runs alone.

use std::cell::Cell;
use std::fs::File;
use std::io::Write;
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use crate::Options;
use crate::measure::{Bench, CASEJUDGE, Target, race, row};

const STUDENTS: usize = 300;
const CASES: usize = 50;
const JUDGE: &str = "run cases --submissions class.zip -j 2 --isolation required";

/// In each source, `SUM` stands for the student's own expression.
struct Language {
    file: &'static str,
    source: &'static str,
    /// These have the flags that casejudge gives, as far as those change the time.
    build: &'static str,
    run: &'static str,
}

const C: Language = Language {
    file: "sum.c",
    source: "#include <stdio.h>\nint main(void) { long a, b; scanf(\"%ld %ld\", &a, &b); printf(\"%ld\\n\", SUM); }",
    build: "gcc -O2 -pipe -o sum sum.c -lm -pthread",
    run: "./sum",
};
const CPP: Language = Language {
    file: "sum.cpp",
    source: "#include <iostream>\nint main() { long a, b; std::cin >> a >> b; std::cout << SUM << std::endl; }",
    build: "g++ -O2 -pipe -o sum sum.cpp -pthread",
    run: "./sum",
};
const PYTHON: Language = Language {
    file: "sum.py",
    source: "a, b = map(int, input().split())\nprint(SUM)",
    build: "PYTHON -I -m py_compile sum.py",
    run: "PYTHON -B sum.py",
};
const JAVA: Language = Language {
    file: "Main.java",
    source: "public class Main { public static void main(String[] words) { var in = new java.util.Scanner(System.in);\n\
        long a = in.nextLong(), b = in.nextLong(); System.out.println(SUM); } }",
    build: "javac -J-XX:+UseSerialGC -J-XX:-UsePerfData -J-XX:TieredStopAtLevel=1 -proc:none Main.java",
    run: "java -XX:+UseSerialGC -XX:-UsePerfData -cp . Main",
};
const MIX: [&Language; 10] = [&C, &C, &C, &CPP, &CPP, &PYTHON, &PYTHON, &PYTHON, &PYTHON, &JAVA];

/// One in 19 does not build, and one in 7 is wrong on a third of the cases.
fn source(student: usize, version: usize) -> String {
    let own = student * 1000 + version;
    let sum = match student {
        _ if student % 19 == 18 => format!("a + * b + {own}"),
        _ if student % 7 == 6 => format!("a + b + a % 3 % 2 + {own} * 0"),
        _ => format!("a + b + {own} * 0"),
    };
    MIX[student % MIX.len()].source.replace("SUM", &sum)
}

/// The first student submits `version`.
fn write_download(bench: &Bench, version: usize) {
    let mut zip = zip::ZipWriter::new(File::create(bench.path("class.zip")).unwrap());
    for student in 0..STUDENTS {
        let name = format!("student_{}_{}_{}", student + 1, student + 1000, MIX[student % MIX.len()].file);
        zip.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(source(student, if student == 0 { version } else { 0 }).as_bytes()).unwrap();
    }
    zip.finish().unwrap();
}

pub fn run(bench: &Bench, _: &Options) {
    for case in 0..CASES {
        bench.write(&format!("cases/{case}.in"), format!("{case} 7\n"));
        bench.write(&format!("cases/{case}.ans"), format!("{}\n", case + 7));
    }
    write_download(bench, 0);
    // A version manager's shim would be started for each run of the baseline, and is not by casejudge.
    let python = bench.run("python3", "-c 'import sys; print(sys.executable)'", "");
    let alone = || build_and_run_alone(bench, python.trim());
    let peak_kib = Cell::new(0);
    let from_cold = |flags: &str| {
        bench.empty("cache");
        bench.empty("reports");
        let peak = judge(bench, flags, "15000 results: 13570 AC, 680 WA, 750 CE in");
        peak_kib.set(peak_kib.get().max(peak));
    };
    let times = race(3, &[&alone, &|| from_cold("")]);
    let storing = race(1, &[&|| from_cold("--reuse")]);
    let baseline = ("Their builds and runs alone", times[0]);
    row("300 students, 50 cases, empty cache", times[1], baseline, Target::AtMostTimes(1.1));
    row("The same with `--reuse`", storing[0], baseline, Target::Unset);

    println!("| The judge's memory in those | {} MiB | | | under 200 MiB |", peak_kib.get() / 1024);

    let version = Cell::new(0);
    let regrade = |flags: &str, proof: &str| {
        version.set(version.get() + 1);
        write_download(bench, version.get());
        judge(bench, flags, proof);
    };
    let whole = || regrade("--reuse", "750 CE (14950 reused)");
    let one = || regrade("--reuse --only student_1", "keeps the grades of 299");
    let again = race(5, &[&whole, &one]);
    row(
        "After one resubmission, `--reuse`",
        again[0],
        ("The first row", times[1]),
        Target::TimesFaster(50.0),
    );
    row("The same with `--only`", again[1], ("The first row", times[1]), Target::TimesFaster(50.0));
}

/// Gives the judge's own peak memory in KiB. GNU time would give that of the largest compiler.
fn judge(bench: &Bench, flags: &str, proof: &str) -> u64 {
    let mut command = bench.command(CASEJUDGE, &format!("{JUDGE} {flags}"));
    let mut child = command.stdout(File::create(bench.path("printed")).unwrap()).spawn().unwrap();
    let mut peak_kib = 0;
    while child.try_wait().unwrap().is_none() {
        let status = std::fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap_or_default();
        let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.split_whitespace().next());
        peak_kib = peak.map_or(peak_kib, |peak| peak.parse().unwrap());
        std::thread::sleep(Duration::from_millis(10));
    }
    // Some students fail, so the exit code proves nothing.
    let printed = std::fs::read_to_string(bench.path("printed")).unwrap();
    assert!(printed.contains(proof), "`{flags}` did not print `{proof}`:\n{printed}");
    peak_kib
}

fn build_and_run_alone(bench: &Bench, python: &str) {
    let next = AtomicUsize::new(0);
    let work = || {
        for student in
            std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed)).take_while(|own| *own < STUDENTS)
        {
            let language = MIX[student % MIX.len()];
            bench.write(&format!("alone/{student}/{}", language.file), source(student, 0));
            let command = |line: &str| {
                let line = line.replace("PYTHON", python);
                let (program, arguments) = line.split_once(' ').unwrap_or((&line, ""));
                let mut command: Command = bench.command(program, arguments);
                command
                    .current_dir(bench.path(&format!("alone/{student}")))
                    .stdout(Stdio::null())
                    .stderr(Stdio::null());
                command
            };
            if !command(language.build).status().unwrap().success() {
                continue;
            }
            for case in 0..CASES {
                let input = File::open(bench.path(&format!("cases/{case}.in"))).unwrap();
                assert!(command(language.run).stdin(input).status().unwrap().success());
            }
        }
    };
    std::thread::scope(|scope| {
        scope.spawn(work);
        work();
    });
}
