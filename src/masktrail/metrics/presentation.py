"""What every kind of score offers to the terminal and to the report."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

from masktrail.core import Clip

Figures = Mapping[str, float | None]
"""Scores by name. A float is a fraction, an int is a count, and None has no ground truth."""

WORST_CASES = 12
_MOST_PRINTED_ROWS = 40


@dataclass(frozen=True)
class Table:
    """Figures for each of some `subject`, such as "Class"."""

    title: str
    subject: str
    rows: Mapping[str, Figures]


class TextTable(NamedTuple):
    """A table ready to print. Its first `names` columns hold names and the rest figures."""

    title: str
    header: list[str]
    rows: list[list[str]]
    names: int


@dataclass(frozen=True)
class Timeline:
    """A score between 0 and 1 at some of a video's frames."""

    frames: Sequence[int]
    values: Sequence[float]


@dataclass(frozen=True)
class Case:
    """A mistake worth looking at. `frame` counts as the truth does; an id is None if there is none."""

    pair: tuple[Clip, Clip]
    frame: int
    truth_id: int | None
    predicted_id: int | None
    caption: str


class Scores(Protocol):
    """The result of `score_vos`, `score_vis` or `score_mot`."""

    @property
    def method(self) -> str:
        """What was measured, in a few words."""

    @property
    def summary(self) -> Figures:
        """The headline figures."""

    @property
    def worst_cases(self) -> Sequence[Case]: ...

    @property
    def timeline_meaning(self) -> str: ...

    @property
    def timelines(self) -> Mapping[str, Timeline]:
        """By the name of the sequence."""

    def tables(self) -> list[Table]:
        """The breakdowns of the summary."""

    def to_json(self) -> dict[str, Any]:
        """What `--json` writes."""


def side_by_side(results: Mapping[str, Scores]) -> list[TextTable]:
    """The summary and each breakdown, with a row for each of the named results."""
    merged: dict[tuple[str, str], dict[str, dict[str, Figures]]] = {}
    for name, scores in results.items():
        for table in [Table("Summary", "", {"": scores.summary}), *scores.tables()]:
            for key, figures in table.rows.items():
                merged.setdefault((table.title, table.subject), {}).setdefault(key, {})[name] = figures
    tables = []
    for (title, subject), groups in merged.items():
        lines = [(key, name, figures) for key, group in groups.items() for name, figures in group.items()]
        columns = list(dict.fromkeys(column for *_, figures in lines for column in figures))
        shown = [bool(subject), len(results) > 1 or not subject, *[True] * len(columns)]
        header, *rows = (
            [cell for cell, show in zip(cells, shown, strict=True) if show]
            for cells in [
                [subject, "Prediction", *columns],
                *([key, name, *(as_text(figures.get(c)) for c in columns)] for key, name, figures in lines),
            ]
        )
        tables.append(TextTable(title, header, rows, sum(shown[:2])))
    return tables


def method_of(results: Mapping[str, Scores]) -> str:
    return "; ".join(dict.fromkeys(scores.method for scores in results.values()))


def as_plain_text(results: Mapping[str, Scores]) -> str:
    """Plain columns, which keep every digit in a narrow terminal or a pipe. The summary comes last."""
    summary, *details = side_by_side(results)
    text = []
    for title, header, rows, names in [*details, summary._replace(title=f"{method_of(results)}, in percent")]:
        lines = [
            ["".join(letter if letter.isprintable() else " " for letter in cell) for cell in row]
            for row in [header, *rows[:_MOST_PRINTED_ROWS]]
        ]
        layout = [
            f"{'<' if place < names else '>'}{max(map(len, column))}"
            for place, column in enumerate(zip(*lines, strict=True))
        ]
        text += ["", title, *("  ".join(map(format, line, layout)) for line in lines)]
        if len(rows) > _MOST_PRINTED_ROWS:
            text.append(f"... and {len(rows) - _MOST_PRINTED_ROWS} more in --json and --report")
    return "\n".join(text[1:])


def as_text(figure: float | None) -> str:
    """A fraction in percent, as papers print it."""
    if figure is None:
        return "-"
    return str(figure) if isinstance(figure, int) else f"{100 * figure:z.1f}"
