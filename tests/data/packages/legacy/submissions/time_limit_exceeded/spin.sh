read -r number
while [ $((number % 2)) = 1 ]; do :; done
echo $((number / 2))
