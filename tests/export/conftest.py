from dataclasses import replace
from itertools import islice

import pytest
import torch

from masktrail.export import Trial, export
from masktrail.models.folder import save_trained
from masktrail.models.shape_motion import SIZES
from masktrail.models.shape_motion.graphs.network import ShapeMotionNetwork
from masktrail.video import write_video
from masktrail.video.scene import draw_scene


@pytest.fixture(scope="session")
def scene(tmp_path_factory):
    """A drawn clip, and its true frames."""
    pictures, truth = zip(*islice(draw_scene(size=(160, 224)), 5), strict=True)
    write_video(path := tmp_path_factory.mktemp("scene") / "scene.mp4", pictures)
    return path, truth


@pytest.fixture(scope="session")
def aerial(tmp_path_factory):
    """In ONNX, shaped for another size than the scene's, and so eager that it finds things there."""
    folder = tmp_path_factory.mktemp("exports") / "aerial"
    export("aerial", folder, trial=Trial(size=(128, 160)), settings={"min_score": 0.03, "most_objects": 12})
    return folder


@pytest.fixture(scope="session")
def follower(tmp_path_factory):
    """An untrained shape-and-motion model. Without a kernel, one of its graphs has an unused input."""
    torch.manual_seed(0)
    folder, settings = tmp_path_factory.mktemp("follower"), replace(SIZES["lite"], short_side=160, kernel=0.0)
    save_trained(folder, "shape-motion", settings, [], ShapeMotionNetwork(settings).state_dict(), {})
    return folder
