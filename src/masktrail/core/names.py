"""When two names mean one class."""

import re

SYNONYMS = (
    ("person", "pedestrian", "people", "human"),
    ("car", "sedan", "automobile"),
    ("motorcycle", "motorbike", "motor"),
    ("bicycle", "bike"),
    ("truck", "lorry"),
    ("airplane", "aeroplane", "plane"),
    ("boat", "ship"),
)
"""What COCO, Pascal VOC, MOTChallenge, YouTube-VIS, UAV-VIS and VisDrone call the same things."""


def class_key(name: str) -> str:
    """Letter case and the kind of gap between words do not tell classes apart."""
    return re.sub(r"[\s_-]+", " ", name.casefold()).strip()
