"""One row for each video, for spreadsheets."""

import csv
from collections.abc import Sequence
from pathlib import Path

from masktrail.batch.outcome import Outcome
from masktrail.core import MasktrailError
from masktrail.formats.staging import staged
from masktrail.formats.table import as_text

TABLE_FILE = "batch.csv"
_COLUMNS = ["video", "run", "status", "frames", "seconds", "objects"]


def check_replaceable(path: Path) -> None:
    """Refuse a file that is not the table of an earlier batch."""
    if path.exists() and ",".join(_COLUMNS).encode() not in path.read_bytes()[:100]:
        raise MasktrailError(f"{path} would be lost, as it is not a batch's table; choose another folder")


def write_table(outcomes: Sequence[Outcome], path: Path) -> None:
    tallies = [_tally(outcome) for outcome in outcomes]
    names = sorted({name for tally in tallies for name in tally})
    with staged(path) as new, new.open("w", encoding="utf-8", errors="replace", newline="") as file:
        rows = csv.writer(file)
        rows.writerow([*_COLUMNS, *map(as_text, names), "notes"])
        for outcome, tally in zip(outcomes, tallies, strict=True):
            numbers = [outcome.frames, round(outcome.seconds, 1), sum(outcome.objects.values())]
            numbers += [tally.get(name, 0) for name in names]
            # A failed video has no objects to count, which is not the same as none.
            failed = outcome.status == "failed"
            start = (
                as_text(str(outcome.video)),
                "" if failed else as_text(str(outcome.folder)),
                outcome.status,
            )
            rows.writerow(
                [*start, *([""] * len(numbers) if failed else numbers), as_text("; ".join(outcome.notes))]
            )


def _tally(outcome: Outcome) -> dict[str, int]:
    tally = {f"objects: {label}": count for label, count in outcome.objects.items()}
    for name, ways in outcome.counts.items():
        tally |= {f"{name}: {way}": sum(counts.values()) for way, counts in ways.items()}
    return tally
