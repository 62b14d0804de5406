"""HT-VIS: SipMask with hierarchical offset compensation and a temporal memory. See docs/ht-vis.md."""

from masktrail.models.ht_vis.detector import HtVis
from masktrail.models.ht_vis.settings import SIZES, HtVisSettings

__all__ = ["SIZES", "HtVis", "HtVisSettings"]
