low=1 high=100
while echo $(((low + high) / 2)) && read -r reply && [ "$reply" != correct ]; do
    if [ "$reply" = higher ]; then low=$(((low + high) / 2 + 1)); else high=$(((low + high) / 2 - 1)); fi
done
