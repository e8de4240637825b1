"""Runs a validator on many inputs, each in a copy of this process, so that Python starts only once.

The arguments are the validator's file, the number of inputs and the validator's own arguments. The inputs are the files
`input-0`, `input-1` and so on in the working folder. One line is printed for each, with the validator's exit code.
"""

import atexit
import os
import re  # noqa: F401  (Nearly every validator imports it, which takes longer than validating.)
import runpy
import sys
import threading


def become_validator(number: int) -> None:
    """Runs the validator in this process, on the input with that number, and discards what it prints."""
    os.dup2(os.open(f"input-{number}", os.O_RDONLY), 0)
    discarded = os.open(os.devnull, os.O_WRONLY)
    os.dup2(discarded, 1)
    os.dup2(discarded, 2)
    try:
        runpy.run_path(sys.argv[0], run_name="__main__")
    except SystemExit as request:
        # An orderly exit takes longer than all the rest, and is needed only if the validator has more to run.
        if isinstance(request.code, int) and threading.active_count() == 1:
            atexit._run_exitfuncs()
            os._exit(request.code)
        raise


def main() -> None:
    count = int(sys.argv.pop(2))
    sys.argv.pop(0)
    sys.path[0] = os.path.dirname(os.path.realpath(sys.argv[0]))
    # `runpy` imports more modules on its first use, and this way the copies inherit them.
    runpy.run_path(os.devnull)
    for number in range(count):
        child = os.fork()
        if child == 0:
            become_validator(number)
            return
        _, status = os.waitpid(child, 0)
        print(os.WEXITSTATUS(status) if os.WIFEXITED(status) else -1, flush=True)


main()
