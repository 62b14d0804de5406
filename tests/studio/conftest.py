import pytest
from follow import balls


@pytest.fixture(scope="session")
def frames(tmp_path_factory):
    return balls.save_frames(tmp_path_factory.mktemp("studio") / "balls", 40)
