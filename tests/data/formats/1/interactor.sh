cat "$1"
read -r reply
[ "$reply" = hello ] && exit 42
exit 43
