"""What a job shows while it runs, and when it ends."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import typer

from masktrail.core.frame import DEFAULT_LABEL

if TYPE_CHECKING:
    from masktrail.results import Progress, Summary

_SECONDS_BETWEEN_LOG_LINES = 10


@contextmanager
def progress_bar(resumable: bool = True) -> Iterator["Progress"]:
    """A bar for each stage, with its rate and the time left. Ctrl-C ends with a word on how to go on."""
    from tqdm import tqdm

    bars: dict[str, tqdm] = {}
    pace = {} if sys.stderr.isatty() else {"mininterval": _SECONDS_BETWEEN_LOG_LINES}

    def show(stage: str, done: int, total: int | None) -> None:
        if stage not in bars:
            close()
            unit = "step" if stage in ("training", "exporting") else "frame"
            bars[stage] = tqdm(desc=stage, initial=done, total=total, unit=unit, smoothing=0.05, **pace)
        bars[stage].total = total
        bars[stage].update(done - bars[stage].n)

    def close() -> None:
        while bars:
            bars.popitem()[1].close()

    try:
        yield show
    except KeyboardInterrupt:
        if bars and resumable:
            close()
            typer.echo("Stopped. Finished work is kept: add --resume to go on.", err=True)
        raise
    finally:
        close()


def by_label(objects: dict[str, int]) -> str:
    """What to put behind a number of objects, if they have labels."""
    counts = ", ".join(f"{label}: {count}" for label, count in objects.items())
    return f" ({counts})" if objects.keys() - {DEFAULT_LABEL} else ""


def show_summary(summary: "Summary") -> None:
    objects = several(sum(summary.objects.values()), "object") + by_label(summary.objects)
    typer.echo(
        f"{objects} in {several(summary.frames, 'frame')}; {summary.seconds:.1f} s with {summary.runtime}"
    )
    for file in summary.files:
        typer.echo(f"  {file}")


def several(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"
