read -r number
offset=$(cat offset 2> /dev/null || echo 0)
