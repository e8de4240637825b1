cut -c 1
