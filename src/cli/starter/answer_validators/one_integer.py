"""Exits with 42 if standard input is a valid answer, and with 43 otherwise."""

import re
import sys

is_valid = re.fullmatch(rb"(0|-?[1-9][0-9]*)\n", sys.stdin.buffer.read())
sys.exit(42 if is_valid else 43)
