"""Text files of numbers, as programs, spreadsheets and people write them."""

import math
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from masktrail.core import MasktrailError
from masktrail.formats.files import lines

_SEPARATOR = re.compile(r"\s*,\s*|\s+")
_WORDS = re.compile(r"(?!nan|inf)[^\W\d]", re.I)
_OTHER_COLUMNS = re.compile(r"(?<![a-z])([xy]_?(2|max)|right|bottom)(?![a-z])", re.I)


def cells(line: str) -> list[str]:
    if ";" in line or ("\t" in line and not re.search(r",\s|\s,", line)):
        # Spreadsheets use these separators where the comma is the decimal mark.
        line = line.replace(",", ".").replace(";", ",").replace("\t", ",")
    return _SEPARATOR.split(line.replace('"', "").rstrip(", \t").lstrip())


def number_rows(path: Path) -> Iterator[tuple[str, list[float]]]:
    """The place and the numbers of each row. Comments, empty rows and headings at the top are passed over."""
    at_top = True
    for place, line in lines(path):
        try:
            numbers = [float(cell) for cell in line.split(",")]
        except ValueError:
            row = cells(line)
            if line.startswith("#") or row == [""]:
                continue
            if at_top and _WORDS.match(row[0]) and not all(_is_number(cell) for cell in row[1:] or [""]):
                if other := _OTHER_COLUMNS.search(line):
                    raise MasktrailError(
                        f"{path}, {place}: boxes need a width and height, not {other[0]}"
                    ) from None
                continue
            try:
                numbers = [float(cell) for cell in row]
            except ValueError:
                column = next(column for column, cell in enumerate(row) if not _is_number(cell))
                raise MasktrailError(
                    f"{path}, {place}, column {column + 1}: {row[column][:40]!r} is not a number"
                ) from None
        at_top = False
        yield place, numbers


def _is_number(cell: str) -> bool:
    try:
        float(cell)
    except ValueError:
        return False
    return True


def table(path: Path, widths: Sequence[int]) -> list[tuple[str, list[float]]]:
    """The rows of a file, which are finite and all of the same one of the `widths`."""
    rows = list(number_rows(path))
    for place, row in rows:
        if len(row) not in widths or len(row) != len(rows[0][1]):
            allowed = [len(rows[0][1])] if len(rows[0][1]) in widths else widths
            wanted = f"{allowed[0]} to {allowed[-1]}" if len(allowed) > 1 else allowed[0]
            raise MasktrailError(f"{path}, {place}: a line has {wanted} numbers, not {len(row)}")
        if not math.isfinite(sum(row)):
            raise MasktrailError(f"{path}, {place}: a number is not finite")
    return rows
