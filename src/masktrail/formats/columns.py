"""Tables for a terminal."""

from collections.abc import Sequence


def in_columns(rows: Sequence[Sequence[str]], names: int = 1) -> list[str]:
    """A line for each row, with the first `names` columns flush left. Control characters become spaces."""
    shown = [
        ["".join(letter if letter.isprintable() else " " for letter in cell) for cell in row] for row in rows
    ]
    widths = [max(map(len, column)) for column in zip(*shown, strict=True)]
    layout = [f"{'<' if place < names else '>'}{width}" for place, width in enumerate(widths)]
    return ["  ".join(map(format, row, layout)) for row in shown]
