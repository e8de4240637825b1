// GentleBots: both robots head for their goals, and robot 2 steps aside when they would meet.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// Defining MAY_SWAP as 1 gives a solution that forgets the rule against exchanging cells.
#ifndef MAY_SWAP
#define MAY_SWAP 0
#endif

typedef struct { int at[3]; } Point;

static int distance(Point a, Point b) {
    return abs(a.at[0] - b.at[0]) + abs(a.at[1] - b.at[1]) + abs(a.at[2] - b.at[2]);
}

// Moves 0 to 5 go along an axis, and move 6 waits.
static Point moved(Point point, int move) {
    if (move < 6) point.at[move / 2] += move % 2 ? 1 : -1;
    return point;
}

int main(void) {
    Point now[2], goal[2];
    for (int i = 0; i < 12; i++)
        if (scanf("%d", &(i / 3 % 2 ? goal : now)[i / 6].at[i % 3]) != 1) return 1;
    for (;;) {
        for (int robot = 0; robot < 2; robot++)
            printf("(%d %d %d)%c", now[robot].at[0], now[robot].at[1], now[robot].at[2], " \n"[robot]);
        if (distance(now[0], goal[0]) + distance(now[1], goal[1]) == 0) return 0;
        // Robot 1 always gets nearer. Robot 2 does its best, and never waits while it has somewhere to go.
        Point best[2] = {now[0], now[1]};
        int least = 1 << 30;
        for (int moves = 0; moves < 49; moves++) {
            Point first = moved(now[0], moves / 7), second = moved(now[1], moves % 7);
            int swaps = distance(first, now[1]) == 0 && distance(second, now[0]) == 0;
            int stalls = moves % 7 == 6 && distance(second, goal[1]) > 0;
            if (distance(first, second) == 0 || (swaps && !MAY_SWAP) || stalls) continue;
            int on_line = 0;
            for (int axis = 0; axis < 3; axis++) on_line += second.at[axis] == goal[1].at[axis];
            int cost = 100000 * distance(first, goal[0]) + 4 * distance(second, goal[1]) + on_line;
            if (cost < least) least = cost, best[0] = first, best[1] = second;
        }
        memcpy(now, best, sizeof now);
    }
}
