import pytest

from masktrail.follow import FollowSession
from masktrail.follow import session as session_module
from masktrail.models.sam2 import DEFAULT_MODEL, Sam2
from masktrail.runtime import open_runtime


@pytest.fixture(scope="session")
def network():
    return Sam2(DEFAULT_MODEL, open_runtime("cpu"))


@pytest.fixture(autouse=True)
def one_network(network, monkeypatch):
    """The real model, loaded once for all sessions that ask for it."""
    monkeypatch.setattr(
        session_module,
        "Sam2",
        lambda model, runtime: network if model == DEFAULT_MODEL else Sam2(model, runtime),
    )


@pytest.fixture
def session():
    return FollowSession(preset="fast")
