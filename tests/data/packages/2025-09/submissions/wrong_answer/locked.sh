. "$(dirname "$0")/read.inc"
echo $((number * 2 + offset))
