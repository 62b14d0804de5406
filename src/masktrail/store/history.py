"""Undo and redo, for rows of the run's tables.

A step keeps what each row that it changed held before. Undoing exchanges those with what the rows hold now,
so redoing is the same exchange again.
"""

import json
import sqlite3
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

KEPT_STEPS = 200
SCHEMA = """
CREATE TABLE steps (
    step INTEGER PRIMARY KEY AUTOINCREMENT, title TEXT NOT NULL, frame INTEGER, undone INTEGER NOT NULL
);
CREATE TABLE changes (
    step INTEGER NOT NULL REFERENCES steps, place TEXT NOT NULL, key TEXT NOT NULL, other TEXT NOT NULL,
    PRIMARY KEY (step, place, key)
);
"""
KEYS = {
    "settings": ("key",),
    "frames": ("frame",),
    "objects": ("id",),
    "details": ("id",),
    "instances": ("frame", "id"),
    "prompts": ("frame", "id"),
    "corrections": ("frame", "id", "direction"),
}
"""The tables that can be changed, with their key columns, which come first in each."""

Row = tuple[Any, ...]


@dataclass
class Step:
    """What one undo takes back. It has a `number` once it has changed something."""

    title: str
    frame: int | None = None
    number: int | None = None


class History:
    """Its caller holds a transaction open. `changed` is told the table and key of each row that changes."""

    def __init__(self, database: sqlite3.Connection, changed: Callable[[str, Row], None]) -> None:
        self._database, self._changed = database, changed

    def get(self, table: str, key: Row) -> Row | None:
        """The columns after the key."""
        row = self._database.execute(f"SELECT * FROM {table} WHERE {_matching(table)}", key).fetchone()
        return row and row[len(key) :]

    def put(self, step: Step, table: str, key: Row, values: Row | None) -> None:
        """Write or, with None, delete a row. If another step has come since, `step` goes on as a new one."""
        before = self.get(table, key)
        if before == values:
            return
        latest = self._database.execute(
            "SELECT step, undone FROM steps ORDER BY step DESC LIMIT 1"
        ).fetchone()
        if latest != (step.number, 0):
            self._begin(step)
        change = step.number, table, json.dumps(key), json.dumps(before)
        self._database.execute("INSERT OR IGNORE INTO changes VALUES (?, ?, ?, ?)", change)
        self._write(table, key, values)

    def next(self, redo: bool) -> Step | None:
        """The step that undoing, or redoing, would exchange."""
        order = "ASC" if redo else "DESC"
        query = f"SELECT title, frame, step FROM steps WHERE undone = ? ORDER BY step {order} LIMIT 1"
        row = self._database.execute(query, (redo,)).fetchone()
        return row and Step(*row)

    def exchange(self, step: Step) -> None:
        """Undo or redo the step that `next` gave."""
        query = "SELECT rowid, place, key, other FROM changes WHERE step = ?"
        for place, table, key, other in self._database.execute(query, (step.number,)).fetchall():
            key, other = tuple(json.loads(key)), json.loads(other)
            now = json.dumps(self.get(table, key))
            self._database.execute("UPDATE changes SET other = ? WHERE rowid = ?", (now, place))
            self._write(table, key, other)
        self._database.execute("UPDATE steps SET undone = NOT undone WHERE step = ?", (step.number,))

    def _begin(self, step: Step) -> None:
        kept = f"SELECT step FROM steps WHERE NOT undone ORDER BY step DESC LIMIT {KEPT_STEPS - 1}"
        self._database.execute(
            f"DELETE FROM changes WHERE step IN (SELECT step FROM steps WHERE step NOT IN ({kept}))"
        )
        self._database.execute(f"DELETE FROM steps WHERE step NOT IN ({kept})")
        self._database.execute("REPLACE INTO settings VALUES ('edited', 'true')")
        insert = "INSERT INTO steps VALUES (NULL, ?, ?, 0)"
        step.number = self._database.execute(insert, (step.title, step.frame)).lastrowid

    def _write(self, table: str, key: Row, values: Row | None) -> None:
        self._database.execute(f"DELETE FROM {table} WHERE {_matching(table)}", key)
        if values is not None:
            row = *key, *values
            self._database.execute(f"INSERT INTO {table} VALUES ({', '.join('?' * len(row))})", row)
        self._changed(table, key)


def _matching(table: str) -> str:
    return " AND ".join(f"{column} = ?" for column in KEYS[table])
