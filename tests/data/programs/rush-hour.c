// Rush Hour by plain depth-first search. The tests define LIMIT or EXIT_STEPS to make it subtly wrong.
#include <stdio.h>
#include <string.h>

#ifndef LIMIT
#define LIMIT 10
#endif
#ifndef EXIT_STEPS
#define EXIT_STEPS 2
#endif

static int grid[36], head[11], length[11], stride[11];
static struct { unsigned long long state; int budget; } seen[1 << 16];

static int reaches_exit(int budget) {
    int distance = 16 - head[1], blockers = 0;
    unsigned long long state = 0;
    for (int cell = head[1] + 2; cell < 18; cell++) blockers += grid[cell] != 0;
    if (distance == 0 || distance + blockers > budget) return distance == 0;
    for (int id = 1; id <= 10; id++) state = state * 36 + head[id];
    int slot = state * 0x9E3779B97F4A7C15 >> 48;
    if (seen[slot].state == state && seen[slot].budget >= budget) return 0;
    seen[slot].state = state, seen[slot].budget = budget;
    for (int id = 1; id <= 10 && length[id]; id++)
        for (int sign = -1; sign <= 1; sign += 2) {
            int tail = head[id] + (length[id] - 1) * stride[id];
            int to = (sign > 0 ? tail : head[id]) + sign * stride[id], from = sign > 0 ? head[id] : tail;
            if (to < 0 || to > 35 || grid[to] || (stride[id] == 1 && to / 6 != tail / 6)) continue;
            grid[to] = id, grid[from] = 0, head[id] += sign * stride[id];
            int found = reaches_exit(budget - 1);
            grid[to] = 0, grid[from] = id, head[id] -= sign * stride[id];
            if (found) return 1;
        }
    return 0;
}

int main(void) {
    for (int cell = 0; cell < 36 && scanf("%d", &grid[cell]) == 1; cell++) {
        int id = grid[cell];
        if (length[id] == 0) head[id] = cell;
        if (length[id]++ == 1) stride[id] = cell - head[id];
    }
    int steps = 0;
    while (steps + 2 <= LIMIT && !reaches_exit(steps)) steps++;
    printf("%d\n", steps + 2 <= LIMIT ? steps + EXIT_STEPS : -1);
}
