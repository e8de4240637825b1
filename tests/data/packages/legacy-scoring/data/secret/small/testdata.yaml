on_reject: break
accept_score: 30
range: 0 30
grader_flags: min
