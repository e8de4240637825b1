read -r number
[ "$number" -le 100 ] && exit 42
