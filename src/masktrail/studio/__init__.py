"""The studio's server and page. It only calls `masktrail.edit`. docs/studio.md is the manual."""

from masktrail.studio.server import serve

__all__ = ["serve"]
