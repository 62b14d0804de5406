"""Whole processes, timed as a user meets them. Linux only."""

import subprocess
import sys
import time

# Unlike getrusage, VmHWM leaves out the memory of the process that started this one.
_MASKTRAIL = """import atexit, pathlib, masktrail.cli
atexit.register(lambda: print(pathlib.Path('/proc/self/status').read_text().split('VmHWM:')[1].split()[0]))
masktrail.cli.main()"""


def python(program: str, *arguments: object, repeats: int = 1) -> tuple[float, str]:
    """The least wall seconds of a Python program, and what it printed."""
    seconds = []
    for _ in range(repeats):
        start, command = time.perf_counter(), [sys.executable, "-c", program, *map(str, arguments)]
        printed = subprocess.run(command, check=True, capture_output=True, text=True).stdout
        seconds.append(time.perf_counter() - start)
    return min(seconds), printed


def masktrail(*arguments: object, repeats: int = 1) -> tuple[float, int]:
    """The least wall seconds of a command, and its peak memory in KiB."""
    seconds, printed = python(_MASKTRAIL, *arguments, repeats=repeats)
    return seconds, int(printed.split()[-1])
