"""Labels in and out of the formats that the field uses. docs/formats.md describes each one."""

from masktrail.formats.mask_image import read_mask_image
from masktrail.formats.matching import labels_for
from masktrail.formats.reading import read
from masktrail.formats.registry import READABLE, WRITABLE
from masktrail.formats.summary import summarise
from masktrail.formats.writing import path_in_run, write, write_into_run

__all__ = [
    "READABLE",
    "WRITABLE",
    "labels_for",
    "path_in_run",
    "read",
    "read_mask_image",
    "summarise",
    "write",
    "write_into_run",
]
