import pytest
from train.scenes import as_run


@pytest.fixture(autouse=True)
def own_cache(tmp_path_factory, monkeypatch):
    """Each model that is run leaves a converted copy, which must not pile up in the user's cache."""
    from huggingface_hub import constants  # noqa: F401, as it fixes the Hub's folder on import

    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.getbasetemp() / "cache"))


@pytest.fixture(scope="session")
def labels(tmp_path_factory):
    return as_run(tmp_path_factory.mktemp("labels"))
