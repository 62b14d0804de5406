"""Text files of numbers, as programs, spreadsheets and people write them."""

import math
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from masktrail.core import MasktrailError
from masktrail.formats.files import at, lines

_WORDS = re.compile(r"(?!nan|inf)[^\W\d]", re.I)
_COMMENT = re.compile(r"#(?![A-Z/0]+[!?]|N/A)")  # But #REF! is a spreadsheet's broken cell.
_OTHER_COLUMNS = re.compile(r"(?<![a-z])([xy]_?(2|max)|right|bottom)(?![a-z])", re.I)
_QUOTED_COMMA = re.compile(r'"(-?\d+,\d+)"')
_THOUSANDS_POINT = re.compile(r"(?<![\d.])([1-9]\d{0,2}\.\d{3})(?!\d)")


def number_rows(path: Path) -> Iterator[tuple[str, list[float]]]:
    """The place and the numbers of each row. Comments, empty rows and headings at the top are passed over."""
    at_top = True
    for place, line in lines(path):
        try:
            numbers = [float(cell) for cell in (line.split(",") if "," in line else line.split())]
        except ValueError:
            with at(path, place):
                numbers = _untidy_numbers(line, at_top)
        if numbers:
            at_top = False
            yield place, numbers


def _untidy_numbers(line: str, at_top: bool) -> list[float]:
    row = [] if _COMMENT.match(line) else _cells(line)
    if row in ([], [""]):
        return []
    if at_top and _WORDS.match(row[0]) and not all(_is_number(cell) for cell in row[1:] or [""]):
        if other := _OTHER_COLUMNS.search(line):
            raise ValueError(f"boxes need a width and height, not {other[0]}")
        return []
    for column, cell in enumerate(row, 1):
        if not _is_number(cell):
            raise ValueError(f"{cell[:40]!r} in column {column} is not a number")
    return [float(cell) for cell in row]


def _cells(line: str) -> list[str]:
    # Spreadsheets use these separators where the comma is the decimal mark.
    local = ";" in line or ("\t" in line and not re.search(r",\s|\s,", line))
    if unclear := (
        _THOUSANDS_POINT.search(line) if ";" in line else None if local else _QUOTED_COMMA.search(line)
    ):
        raise ValueError(f"{unclear[1]} could be a fraction or thousands; save plain numbers between commas")
    if local:
        line = line.replace(",", ".").replace(";", ",").replace("\t", ",")
    line = line.replace('"', "").rstrip(", \t")
    return [cell.strip() for cell in (line.split(",") if "," in line else line.split())]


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
