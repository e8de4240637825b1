echo thinking >&2
printf "(0 0 0) (1 0 0)\n(1 0 0) (0 0 0)\n"
