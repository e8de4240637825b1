//! Eight C++ solutions that include `bits/stdc++.h`, beside g++ alone. Both compile two at a time.

use std::cell::Cell;

use crate::Options;
use crate::measure::{Bench, CASEJUDGE, Target, race, row};

const SOLUTIONS: usize = 8;

/// Dijkstra's algorithm, as it is written in a contest.
const SOLUTION: &str = r#"#include <bits/stdc++.h>
using namespace std;
int main() {
    int n, m;
    cin >> n >> m;
    vector<vector<pair<int, int>>> edges(n);
    for (int from, to, length; m-- && cin >> from >> to >> length;) edges[from].push_back({to, length});
    vector<long long> best(n, LLONG_MAX);
    priority_queue<pair<long long, int>> open;
    for (open.push({0, 0}); !open.empty();) {
        auto [cost, at] = open.top();
        open.pop();
        if (best[at] <= -cost) continue;
        best[at] = -cost;
        for (auto [to, length] : edges[at]) open.push({cost - length, to});
    }
    cout << best[n - 1] << endl;
}
"#;

pub fn run(bench: &Bench, _: &Options) {
    bench.write("cases/1.in", "3 3\n0 1 2\n1 2 3\n0 2 9\n");
    bench.write("cases/1.ans", "5\n");
    let edits = Cell::new(0);
    let edit_and_judge = || {
        edits.set(edits.get() + 1);
        for number in 0..SOLUTIONS {
            bench.write(&format!("class/{number}.cpp"), format!("{SOLUTION}// {number} {}\n", edits.get()));
        }
        bench.run(CASEJUDGE, "run cases --submissions class -j 2 --isolation required", "8 AC");
    };
    let from_cold = || {
        let _ = std::fs::remove_dir_all(bench.path("cache"));
        edit_and_judge();
    };
    from_cold();
    let own_flags = format!("-O2 {} -DONLINE_JUDGE -pipe -pthread", standard_in_report(bench));
    let plain = || compile_all(bench, "-O2");
    let with_own_flags = || compile_all(bench, &own_flags);

    let times = race(3, &[&from_cold, &edit_and_judge, &plain, &with_own_flags]);
    let cold = "`run`, 8 C++ solutions, empty cache";
    row(cold, times[0], ("`g++ -O2`", times[2]), Target::AtMostTimes(1.0));
    row(cold, times[0], ("g++ with the same flags", times[3]), Target::AtMostTimes(0.7));
    row("`run`, the same 8 after an edit to each", times[1], ("`g++ -O2`", times[2]), Target::Unset);
}

fn standard_in_report(bench: &Bench) -> String {
    let report = std::fs::read_to_string(bench.path("reports/latest/report.json")).unwrap();
    report.split(' ').find(|word| word.starts_with("-std=")).unwrap().into()
}

fn compile_all(bench: &Bench, flags: &str) {
    let compile_half = |first: usize| {
        for number in (first..SOLUTIONS).step_by(2) {
            bench.run("g++", &format!("{flags} class/{number}.cpp -o {number}.bin"), "");
        }
    };
    std::thread::scope(|scope| {
        scope.spawn(|| compile_half(0));
        compile_half(1);
    });
}
