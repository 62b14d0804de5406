"""The stored result of a job."""

from masktrail.store.run import FORMAT_VERSION, RUN_FILE, Run

__all__ = ["FORMAT_VERSION", "RUN_FILE", "Run"]
