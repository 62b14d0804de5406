"""Labels in and out of the formats that the field uses. docs/formats.md describes each one."""

from masktrail.formats.mask_image import read_mask_image
from masktrail.formats.reading import read
from masktrail.formats.registry import READABLE, WRITABLE
from masktrail.formats.writing import path_in_run, write, write_into_run

__all__ = ["READABLE", "WRITABLE", "path_in_run", "read", "read_mask_image", "write", "write_into_run"]
