"""`RUN/run.sqlite`. Its layout is described in docs/runs.md."""

import json
import math
import sqlite3
import warnings
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, Self

from masktrail.core import (
    Box,
    Clip,
    Frame,
    Instance,
    Mask,
    MasktrailError,
    MasktrailWarning,
    Replay,
    Size,
    Span,
)

RUN_FILE = "run.sqlite"
FORMAT_VERSION = 1
_APPLICATION_ID = int.from_bytes(b"mskt")
_SCHEMA = f"""
PRAGMA application_id = {_APPLICATION_ID};
PRAGMA user_version = {FORMAT_VERSION};
CREATE TABLE settings (key TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE frames (
    frame INTEGER PRIMARY KEY, time REAL, height INTEGER NOT NULL, width INTEGER NOT NULL, name TEXT,
    camera TEXT
);
CREATE TABLE objects (id INTEGER PRIMARY KEY, label TEXT NOT NULL);
CREATE TABLE instances (
    frame INTEGER NOT NULL REFERENCES frames, id INTEGER NOT NULL REFERENCES objects, score REAL NOT NULL,
    x0 NUMERIC NOT NULL, y0 NUMERIC NOT NULL, x1 NUMERIC NOT NULL, y1 NUMERIC NOT NULL,
    mask TEXT, model_labelled INTEGER NOT NULL,
    PRIMARY KEY (frame, id)
);
CREATE INDEX by_object ON instances (id, frame);
"""
_PAGE = 64


def frame_row(frame: Frame) -> tuple[Any, ...]:
    """A row of `frames`, after its key."""
    assert frame.size is not None
    return frame.time, *frame.size, frame.name, frame.camera and json.dumps(frame.camera)


def instance_row(item: Instance) -> tuple[Any, ...]:
    """A row of `instances`, after its key."""
    return item.score, *item.box, item.mask.to_rle()["counts"] if item.mask else None, item.model_labelled


class Run:
    """An open run. Each write is one transaction, so a kill leaves every written frame whole."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with self._explained():
            self._database = sqlite3.connect(path, timeout=30, check_same_thread=False)

    @classmethod
    def create(cls, path: Path, settings: dict[str, Any]) -> Self:
        """Start a run in the file `path`, which does not exist yet."""
        run = cls(path)
        with run._explained():
            run._database.executescript(f"BEGIN; {_SCHEMA}")
        run.update(settings)
        return run

    @classmethod
    def open(cls, path: str | Path) -> Self:
        """Open a run, given its folder or its file."""
        path = Path(path) / RUN_FILE if Path(path).is_dir() else Path(path)
        if not path.is_file():
            raise MasktrailError(f"{path} does not exist")
        run = cls(path)
        try:
            if run._query("PRAGMA application_id") != [(_APPLICATION_ID,)]:
                raise MasktrailError(f"{path} is not a masktrail run")
            [(version,)] = run._query("PRAGMA user_version")
            if version > FORMAT_VERSION:
                raise MasktrailError(f"{path} has format version {version}; upgrade masktrail to open it")
        except MasktrailError:
            run.close()
            raise
        return run

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._database.close()

    @property
    def settings(self) -> dict[str, Any]:
        """What the run was made from, and how far it got."""
        return {key: json.loads(value) for key, value in self._query("SELECT key, value FROM settings")}

    def update(self, settings: dict[str, Any], *frames: Frame) -> None:
        """Store settings and, in the same transaction, frames in place of any with their indices."""
        with self._explained(), self._database as database:
            rows = [(key, json.dumps(value)) for key, value in settings.items()]
            database.executemany("REPLACE INTO settings VALUES (?, ?)", rows)
            for frame in frames:
                row = frame.index, *frame_row(frame)
                database.execute("REPLACE INTO frames VALUES (?, ?, ?, ?, ?, ?)", row)
                database.execute("DELETE FROM instances WHERE frame = ?", (frame.index,))
                for item in frame.instances:
                    row = frame.index, item.id, *instance_row(item)
                    database.execute("REPLACE INTO objects VALUES (?, ?)", (item.id, item.label))
                    database.execute("INSERT INTO instances VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", row)

    @property
    def complete_regions(self) -> dict[int, list[Box]] | None:
        """If only some objects are labelled, as by `follow`: by frame index, the regions in which all are."""
        settings = self.settings
        marks = settings.get("complete regions")
        if marks is None:
            return {} if settings.get("job", {}).get("command") == "follow" else None
        return {int(index): [tuple(box) for box in boxes] for index, boxes in marks.items()}

    def mark_complete(self, indices: Iterable[int], box: Box | None = None) -> None:
        """Say that in these frames, or in one box of each, every object of the run's classes is labelled.

        Once a run has marks, training takes nothing outside them for background.
        """
        self.update({"complete regions": self._with_marks(indices, box)})

    def _with_marks(self, indices: Iterable[int], box: Box | None) -> dict[int, list[Box]]:
        marks = dict(self.complete_regions or {})
        for index in map(int, indices):
            height, width = self.size_of(index)
            x0, y0, x1, y1 = map(float, (0, 0, width, height) if box is None else box)
            if not (x0 < x1 and y0 < y1 and math.isfinite(x0 + y0 + x1 + y1)):
                raise MasktrailError(f"{box} is not a box x0, y0, x1, y1")
            marks[index] = list(dict.fromkeys([*marks.get(index, ()), (x0, y0, x1, y1)]))
        return marks

    def size_of(self, index: int) -> Size:
        """The size of a stored frame."""
        if not (rows := self._query("SELECT height, width FROM frames WHERE frame = ?", index)):
            raise MasktrailError(f"{self.path} has no frame {index}")
        return rows[0]

    def __len__(self) -> int:
        return int(self._query("SELECT COUNT(*) FROM frames")[0][0])

    def count_objects(self) -> dict[str, int]:
        """How many distinct objects have each label, commonest first."""
        seen = "SELECT label, COUNT(*) FROM objects WHERE id IN (SELECT id FROM instances)"
        return dict(self._query(f"{seen} GROUP BY label ORDER BY 2 DESC, 1"))

    def frame(self, index: int) -> Frame | None:
        """The frame with this index, if it is stored."""
        rows = self._query("SELECT * FROM frames WHERE frame = ?", index)
        return self._frame(*rows[0]) if rows else None

    def frames_with(self, id_: int, *, masked: bool = False) -> list[int]:
        """The indices of the frames that show an object, in order. If `masked`, a bare box does not count."""
        query = f"SELECT frame FROM instances WHERE id = ? {'AND mask IS NOT NULL' * masked} ORDER BY 1"
        return [index for (index,) in self._query(query, id_)]

    def frames(self) -> Iterator[Frame]:
        """Every stored frame in order. They are read in pages, so that a slow reader blocks no writer."""
        last = -1
        while rows := self._query("SELECT * FROM frames WHERE frame > ? ORDER BY frame LIMIT ?", last, _PAGE):
            yield from (self._frame(*row) for row in rows)
            last = rows[-1][0]

    def clip(self) -> Clip:
        """The run as a clip, which stays readable after the run is closed."""
        settings, path = self.settings, self.path
        if settings.get("complete") is False and not settings.get("edited"):
            warnings.warn(f"{path} is unfinished; its command goes on with --resume", MasktrailWarning, 2)

        def read() -> Iterator[Frame]:
            with closing(Run(path)) as run:
                yield from run.frames()

        media = Path(settings["media"]) if settings.get("media") else None
        media = media if media and media.exists() else None
        span = Span.parse(settings.get("job", {}).get("frames", ":"))
        asked = span if settings.get("complete") and span != Span() else None
        if settings.get("edited"):
            [(first, last)] = self._query("SELECT MIN(frame), MAX(frame) FROM frames")
            asked = None if first is None else Span(first, last + 1)
        return Clip(settings["name"], Replay(read), path, media, span=asked, complete=self.complete_regions)

    def _frame(
        self, index: int, time: float, height: int, width: int, name: str | None, camera: str | None
    ) -> Frame:
        rows = self._query(
            "SELECT id, x0, y0, x1, y1, mask, label, score, model_labelled"
            " FROM instances JOIN objects USING (id) WHERE frame = ? ORDER BY id",
            index,
        )
        instances = tuple(
            Instance(
                id_,
                (x0, y0, x1, y1),
                Mask.from_rle((height, width), counts) if counts else None,
                label,
                score,
                model_labelled=bool(model_labelled),
            )
            for id_, x0, y0, x1, y1, counts, label, score, model_labelled in rows
        )
        return Frame(
            index, instances, (height, width), time, name, tuple(json.loads(camera)) if camera else None
        )

    def _query(self, sql: str, *values: object) -> list[Any]:
        with self._explained():
            return self._database.execute(sql, values).fetchall()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            raise MasktrailError(f"{self.path}: {error}") from error
