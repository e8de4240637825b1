problem_format_version: 2025-09
name: Scale
uuid: 0b9c1f0e-5d55-4c3e-9a57-3f2f6f1d7a10
type: scoring
limits:
  time_resolution: 0.5
constants:
  most: 100
