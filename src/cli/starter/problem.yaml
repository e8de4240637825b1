problem_format_version: 2025-09
name: Best Stretch
uuid: NEW_UUID
limits:
  time_limit: 1
