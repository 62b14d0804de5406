"""Converted models in the user's cache. Those that were used longest ago make room for new ones."""

import hashlib
import os
import shutil
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

from masktrail.formats.staging import staged

_MOST_BYTES = 2 << 30
_IN_USE = 3600
"""For so many seconds after its last use, another process may still be reading a folder."""
_DIGITS = 16


def cached(key: str, fill: Callable[[Path], None]) -> Path:
    """The folder for `key`, which `fill` writes if there is none yet."""
    name = hashlib.sha256(key.encode()).hexdigest()[:_DIGITS]
    folder = user_cache_path("masktrail", ensure_exists=True) / name
    if not folder.exists():
        with FileLock(folder.with_suffix(".lock")):
            if not folder.exists():
                _prune(folder.parent)
                with staged(folder) as new:
                    new.mkdir()
                    fill(new)
    with suppress(OSError):  # A cache that is only readable still serves.
        os.utime(folder)
    return folder


def _prune(home: Path) -> None:
    # Another process may be pruning too, and then does this one's work.
    with suppress(FileNotFoundError):
        total, used = 0, {folder: folder.stat().st_mtime for folder in home.glob("[0-9a-f]" * _DIGITS)}
        for folder in sorted(used, key=used.__getitem__, reverse=True):
            total += sum(file.stat().st_size for file in folder.iterdir())
            if total > _MOST_BYTES and time.time() - used[folder] > _IN_USE:
                # The name goes first, so that no process takes the remains for a model.
                shutil.rmtree(folder.rename(folder.with_suffix(".old")))
                folder.with_suffix(".lock").unlink(missing_ok=True)
