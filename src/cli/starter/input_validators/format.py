"""Exits with 42 if standard input is a valid input, and with 43 otherwise."""

import re
import sys

INTEGER = rb"(?:0|-?[1-9][0-9]{0,17})"


def require(condition: object, message: str) -> None:
    if not condition:
        print(message, file=sys.stderr)
        sys.exit(43)


text = sys.stdin.buffer.read()
require(re.fullmatch(rb"%b\n%b(?: %b)*\n" % ((INTEGER,) * 3), text), "bad format")
count, *values = map(int, text.split())
require(1 <= count <= 100_000, "n is out of range")
require(len(values) == count, "there are not n values")
require(all(abs(value) <= 10**9 for value in values), "a value is out of range")
sys.exit(42)
