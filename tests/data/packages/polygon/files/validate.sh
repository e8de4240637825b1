read -r number
[ "$4" = large ] || [ "$number" -lt 2 ]
