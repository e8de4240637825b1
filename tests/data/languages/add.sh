awk '{ print $1 + $2 }' > /dev/stdout
