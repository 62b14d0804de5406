"""The stored result of a job."""

from masktrail.store.editable import Correction, Details, EditableRun
from masktrail.store.history import Step
from masktrail.store.run import FORMAT_VERSION, RUN_FILE, Run

__all__ = ["FORMAT_VERSION", "RUN_FILE", "Correction", "Details", "EditableRun", "Run", "Step"]
