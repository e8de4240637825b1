name: Half
validator_flags: float_tolerance 1e-6
limits:
  memory: 256
  time_safety_margin: 1.3
