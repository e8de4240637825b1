"""GentleBots: each robot walks straight to its goal, as if it were alone. This is wrong when they meet."""

import sys

numbers = [int(word) for word in sys.stdin.read().split()]
robots, goals = [numbers[0:3], numbers[6:9]], [numbers[3:6], numbers[9:12]]
while True:
    print(*("({} {} {})".format(*robot) for robot in robots))
    if robots == goals:
        break
    for robot, goal in zip(robots, goals):
        for axis in range(3):
            if robot[axis] != goal[axis]:
                robot[axis] += 1 if robot[axis] < goal[axis] else -1
                break
