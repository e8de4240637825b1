max_score: 60
score_aggregation: sum
require_pass: secret/a
output_validator_args: [lenient]
