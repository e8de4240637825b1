read -r number
[ "$number" -le {{most}} ] && exit 42
