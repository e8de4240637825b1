cmp -s "$2" "$3" && exit 0
echo "points 50 half" >&2
exit 7
