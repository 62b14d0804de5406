"""Turn a model into a folder of ONNX or OpenVINO graphs that runs without torch. See docs/export.md."""

from masktrail.export.checking import Agreement
from masktrail.export.cost import Cost
from masktrail.export.job import Report, export
from masktrail.export.trial import Trial

__all__ = ["Agreement", "Cost", "Report", "Trial", "export"]
