for guess in $(seq 100); do
    echo "$guess"
    read -r reply || exit 1
    [ "$reply" = correct ] && exit 0
done
