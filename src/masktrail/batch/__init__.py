"""Follow or detect in many videos at once, on Ray. docs/batch.md is the manual."""

from masktrail.batch.job import detect_batch, follow_batch
from masktrail.batch.outcome import Outcome
from masktrail.batch.pool import Machines
from masktrail.batch.table import TABLE_FILE

__all__ = ["TABLE_FILE", "Machines", "Outcome", "detect_batch", "follow_batch"]
