"""Whole processes, timed as a user meets them. Linux only."""

import argparse
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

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


def run_parts(about: str, parts: dict[str, Callable[[Path, Path, str], None]], model: str | None) -> None:
    """The command line of a model's benchmark. A part gets the data, a scratch folder and the model."""
    parser = argparse.ArgumentParser(description=about)
    parser.add_argument("parts", nargs="+", choices=parts)
    parser.add_argument("--model", default=model, required=model is None)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    arguments = parser.parse_args()
    with TemporaryDirectory() as scratch:
        for part in arguments.parts:
            print(part, flush=True)
            parts[part](arguments.data, Path(scratch), arguments.model)
