name: Echo
type: scoring
validation: custom
