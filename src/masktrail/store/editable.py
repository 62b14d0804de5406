"""A run that is being edited. Its further tables are described in docs/studio.md."""

import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from threading import RLock
from typing import Any, NamedTuple, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from masktrail.core import Box, Frame, Instance, Span
from masktrail.store import history
from masktrail.store.history import KEYS, History, Row, Step
from masktrail.store.run import Run, frame_row, instance_row

# Readers pass over tables that they do not know, so these need no new format version.
_SCHEMA = f"""
CREATE TABLE details (id INTEGER PRIMARY KEY, name TEXT NOT NULL, colour TEXT);
CREATE TABLE prompts (
    frame INTEGER NOT NULL, id INTEGER NOT NULL, prompt TEXT NOT NULL, PRIMARY KEY (frame, id)
);
CREATE INDEX prompts_by_object ON prompts (id, frame);
CREATE TABLE corrections (
    frame INTEGER NOT NULL, id INTEGER NOT NULL, direction INTEGER NOT NULL,
    PRIMARY KEY (frame, id, direction)
);
{history.SCHEMA}
"""
_BY_FRAME_AND_ID = "instances", "prompts", "corrections"

T = TypeVar("T")


class Details(NamedTuple):
    """An object's class, its name, and its colour as `#rrggbb` if one was chosen."""

    label: str
    name: str = ""
    colour: str | None = None


class Correction(NamedTuple):
    """An object's masks beyond `frame`, forwards (1) or backwards (-1), are older than a prompt for it."""

    frame: int
    id: int
    direction: int


class EditableRun(Run):
    """Threads may share it. Every change is made inside `writing`, and can be undone.

    `revision` rises with every change, and `touched` holds for each object the revision of its last.
    """

    def __init__(self, path: Path) -> None:
        self.lock = RLock()
        super().__init__(path)
        self._history = History(self._database, self._note)
        self._step: Step | None = None
        self._read: dict[str, Any] = {}
        self.revision = 0
        self.touched: dict[int, int] = {}

    @classmethod
    def open(cls, path: str | Path) -> Self:
        """Open a run. The first time, the prompts of the `follow` that made it become its own."""
        run = super().open(path)
        if not run._query("SELECT 1 FROM sqlite_master WHERE name = 'steps'"):
            given = run.settings.get("job", {}).get("prompts", ())
            with run._explained(), run._database as database:
                database.executescript(f"BEGIN; {_SCHEMA}")
                reached = (entry for entry in given if entry["frame"] in run.indices())
                rows = [(entry["frame"], entry["id"], json.dumps(entry)) for entry in reached]
                database.executemany("REPLACE INTO prompts VALUES (?, ?, ?)", rows)
        return run

    @contextmanager
    def writing(self, step: Step) -> Iterator[None]:
        """One transaction, which is on the disk when the block ends. A step may have many."""
        with self._explained(), self._database:
            self._step = step
            try:
                yield
            except BaseException:
                self._read.clear()
                raise
            finally:
                self._step = None

    @property
    def version(self) -> list[int]:
        """Tells the states of a run apart, and outlasts closing it: the latest step, and how far that got."""
        step = self.next_step(redo=False)
        number = step.number if step and step.number else 0
        return [number, self._query("SELECT COUNT(*) FROM changes WHERE step = ?", number)[0][0]]

    def next_step(self, redo: bool) -> Step | None:
        """What undoing, or redoing, would change."""
        with self._explained():
            return self._history.next(redo)

    def exchange(self, redo: bool) -> Step | None:
        """Undo or redo a step, if there is one."""
        with self._explained(), self._database:
            if step := self._history.next(redo):
                self._history.exchange(step)
            return step

    @cached_property
    def stride(self) -> int:
        """Stored frames that are no further apart than this follow each other."""
        return Span.parse(self.settings.get("job", {}).get("frames", ":")).step

    def indices(self) -> NDArray[np.int64]:
        """Those of the stored frames, in order."""
        query = "SELECT frame FROM frames ORDER BY 1"
        return self._kept("frames", lambda: np.array([index for (index,) in self._query(query)], np.int64))

    @property
    def complete_regions(self) -> dict[int, list[Box]] | None:
        return self._kept("settings", lambda: super(EditableRun, self).complete_regions)

    def outline_of_frames(self) -> list[Frame]:
        """The stored frames with only their sizes and names."""
        rows = self._query("SELECT frame, height, width, name FROM frames ORDER BY 1")
        return [Frame(index, (), (height, width), name=name) for index, height, width, name in rows]

    def add_frame(self, frame: Frame) -> None:
        """Store a frame without its instances, unless it is there. It does not count as complete."""
        if self._history.get("frames", (frame.index,)) is None:
            self.spell_out_marks()
            self._put("frames", (frame.index,), frame_row(frame))

    @property
    def unchecked(self) -> bool:
        """Whether every frame counts as complete only because `detect` made the run and none is marked."""
        return self.complete_regions is None and "job" in self.settings

    def spell_out_marks(self) -> None:
        """If every stored frame counts as complete without a mark, give each its mark."""
        if self.complete_regions is None:
            self.mark_complete(self.indices().tolist())

    def mark_complete(self, indices: Iterable[int], box: Box | None = None) -> None:
        self.put_marks(self._with_marks(indices, box))

    def put_marks(self, marks: dict[int, list[Box]]) -> None:
        self._put("settings", ("complete regions",), (json.dumps(marks),))

    def ids(self) -> list[int]:
        """The objects that are in some frame."""
        shown = "EXISTS (SELECT 1 FROM instances WHERE instances.id = objects.id)"
        return [id_ for (id_,) in self._query(f"SELECT id FROM objects WHERE {shown} ORDER BY 1")]

    def next_id(self) -> int:
        """The id for a new object. That of a deleted one is not used again."""
        return int(self._query("SELECT COALESCE(MAX(id), 0) + 1 FROM objects")[0][0])

    def details(self, id_: int) -> Details | None:
        query = (
            "SELECT label, COALESCE(name, ''), colour FROM objects LEFT JOIN details USING (id) WHERE id = ?"
        )
        return next((Details(*row) for row in self._query(query, id_)), None)

    def put_details(self, id_: int, details: Details) -> None:
        self._put("objects", (id_,), (details.label,))
        self._put("details", (id_,), details[1:] if any(details[1:]) else None)

    def course(self, id_: int) -> NDArray[np.float64]:
        """A row for each frame that shows an object: the index, score, x0, y0, x1 and y1."""
        query = "SELECT frame, score, x0, y0, x1, y1 FROM instances WHERE id = ? ORDER BY 1"
        return np.array(self._query(query, id_), float).reshape(-1, 6)

    def put_instance(self, index: int, id_: int, item: Instance | None) -> None:
        """Store an object in a stored frame, or its absence. The item's own id and label are unused."""
        self._put("instances", (index, id_), instance_row(item) if item else None)

    def prompts(self, index: int) -> dict[int, dict[str, Any]]:
        """By id, all that was said of each object in a frame, as an entry for a file of prompts."""
        rows = self._query("SELECT id, prompt FROM prompts WHERE frame = ?", index)
        return {id_: json.loads(text) | {"id": id_, "label": None} for id_, text in rows}

    def put_prompt(self, index: int, id_: int, entry: dict[str, Any] | None) -> None:
        self._put("prompts", (index, id_), None if entry is None else (json.dumps(entry),))

    def anchors(self, id_: int) -> list[int]:
        """The frames in which a person has prompted or drawn an object, or said that it is absent."""
        drawn = "SELECT frame FROM instances WHERE id = ?1 AND NOT model_labelled"
        query = f"SELECT frame FROM prompts WHERE id = ?1 UNION {drawn} ORDER BY 1"
        return [index for (index,) in self._query(query, id_)]

    def corrections(self) -> list[Correction]:
        """Those that have yet to be carried on, forwards ones first."""
        rows = self._query("SELECT * FROM corrections ORDER BY direction DESC, frame")
        return [Correction(*row) for row in rows]

    def put_correction(self, correction: Correction, pending: bool) -> None:
        self._put("corrections", correction, () if pending else None)

    def reassign(self, new_ids: dict[int, int | None], frames: range) -> None:
        """In `frames`, give all that each object has to its new id, or with None to no one."""
        for table in _BY_FRAME_AND_ID:
            size, query = len(KEYS[table]), f"SELECT * FROM {table} WHERE id = ? AND frame >= ? AND frame < ?"
            rows = [row for id_ in new_ids for row in self._query(query, id_, frames.start, frames.stop)]
            for row in rows:
                self._put(table, row[:size], None)
            for index, id_, *rest in rows:
                if new_ids[id_]:
                    self._put(table, (index, new_ids[id_], *rest[: size - 2]), tuple(rest[size - 2 :]))

    def _put(self, table: str, key: Row, values: Row | None) -> None:
        assert self._step is not None
        self._history.put(self._step, table, key, values)

    def _kept(self, table: str, read: Callable[[], T]) -> T:
        """What every edit needs of a table, and is slow to `read` in a long run, until the table changes."""
        with self.lock:
            if table not in self._read:
                self._read[table] = read()
            return self._read[table]

    def _note(self, table: str, key: Row) -> None:
        self.revision += 1
        self._read.pop(table, None)
        if "id" in KEYS[table]:
            self.touched[key[KEYS[table].index("id")]] = self.revision
        elif table == "frames":
            # To the objects of the frames around it, a stored frame says that they are absent.
            query = "SELECT id FROM instances WHERE frame BETWEEN ? AND ?"
            rows = self._query(query, key[0] - self.stride, key[0] + self.stride)
            self.touched |= {id_: self.revision for (id_,) in rows}

    @contextmanager
    def _explained(self) -> Iterator[None]:
        with self.lock, super()._explained():
            yield
