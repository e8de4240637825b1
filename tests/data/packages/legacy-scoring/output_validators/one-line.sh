[ "$(wc -l)" = 1 ] && exit 42
exit 43
