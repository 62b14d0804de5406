"""Editing a stored run: what the studio does, without its page. docs/studio.md is the manual."""

from masktrail.edit.doubts import Doubt
from masktrail.edit.editor import Editor
from masktrail.edit.overview import Track
from masktrail.edit.watch import Watch

__all__ = ["Doubt", "Editor", "Track", "Watch"]
