"""Tracks as JSON, exactly, so that a resumed run equals one that was never stopped."""

from base64 import b64decode, b64encode
from typing import Any

import numpy as np

from masktrail.core import Mask
from masktrail.detect.appearance import Patch
from masktrail.detect.track import Track
from masktrail.motion import Kalman

_KINDS = {kind.__name__: kind for kind in (Kalman, Mask, Patch, Track)}


def pack(value: Any) -> Any:
    """A track, or any part of one."""
    if isinstance(value, np.ndarray):
        return {"dtype": value.dtype.str, "shape": value.shape, "bytes": b64encode(value.tobytes()).decode()}
    if type(value) in _KINDS.values():
        fields = {name: pack(getattr(value, name)) for name in value.__dataclass_fields__}
        return {"kind": type(value).__name__, "fields": fields}
    return value


def unpack(value: Any) -> Any:
    if isinstance(value, list):
        return tuple(value)
    if not isinstance(value, dict):
        return value
    if "kind" in value:
        return _KINDS[value["kind"]](**{name: unpack(part) for name, part in value["fields"].items()})
    return np.frombuffer(b64decode(value["bytes"]), value["dtype"]).reshape(value["shape"])
