"""Object detectors in transformers' layout."""

from masktrail.models.detector.network import DEFAULT_DETECTOR, HubDetector

__all__ = ["DEFAULT_DETECTOR", "HubDetector"]
