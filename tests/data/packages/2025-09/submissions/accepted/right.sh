. "$(dirname "$0")/read.inc"
echo $((number * $1 + offset))
