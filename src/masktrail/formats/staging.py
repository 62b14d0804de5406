"""Outputs appear whole or not at all."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from masktrail.core import MasktrailError


@contextmanager
def staged(path: Path) -> Iterator[Path]:
    """A place to write a file or folder, which is moved to `path` if the block ends well."""
    target = path.resolve()
    # On the same disk, so that the move is a rename, but without making folders that a failure would leave.
    home = next(folder for folder in (target, *target.parents) if folder.is_dir())
    try:
        with TemporaryDirectory(prefix=".masktrail-", dir=home) as scratch:
            new, old = Path(scratch, f"new{target.suffix}"), Path(scratch, "old")
            try:
                yield new
            except MasktrailError as error:
                raise MasktrailError(str(error).replace(str(new), str(path))) from error
            if home == target:
                # The folder itself stays: it may be a mount point or someone's working directory.
                old.mkdir()
                for entry in set(target.iterdir()) - {Path(scratch)}:
                    entry.rename(old / entry.name)
                for entry in list(new.iterdir()):
                    entry.rename(target / entry.name)
                return
            target.parent.mkdir(parents=True, exist_ok=True)
            if target.exists() and new.is_dir():
                target.rename(old)
            new.replace(target)
    except OSError as error:
        if error.filename is None or ".masktrail-" in str(error.filename):
            raise MasktrailError(f"{path}: {error.strerror or error}") from error
        raise
