inexact/*:
  permitted: [AC]
  score: [60, 80]
  message: off by one
  secret/a:
    score: 40
wrong_answer/{locked,other}.sh:
  secret/b:
    permitted: [AC]
