problem_format_version: 2023-07-draft
name: Guess
uuid: 6a1f4c52-0c1b-4f0e-8d0a-1b7f9e3c2d44
type: interactive
limits:
  time_limit: 1
