import pytest
from follow import balls

from masktrail.edit import Editor, segmenter
from masktrail.models.sam2 import DEFAULT_MODEL, Sam2
from masktrail.runtime import open_runtime


@pytest.fixture(scope="session")
def frames(tmp_path_factory):
    """Twelve frames of two rolling balls."""
    return balls.save_frames(tmp_path_factory.mktemp("edit") / "balls", 12)


@pytest.fixture(scope="session")
def network():
    return Sam2(DEFAULT_MODEL, open_runtime("cpu"))


@pytest.fixture
def editor(frames, tmp_path, request, monkeypatch):
    """A new run of the balls. Editors share the real model, which is loaded if one needs it."""
    monkeypatch.setattr(segmenter, "Sam2", lambda *_: request.getfixturevalue("network"))
    with Editor(frames, tmp_path / "run", preset="fast") as opened:
        yield opened
