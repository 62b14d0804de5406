from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from masktrail.core.boxes import box_iou
from masktrail.models.ht_vis import SIZES, HtVisSettings
from masktrail.models.ht_vis.decoding import assemble_mask, survivors
from masktrail.models.ht_vis.graphs import OneFrame
from masktrail.models.ht_vis.graphs.compensation import OffsetCompensation
from masktrail.models.ht_vis.graphs.network import HtVisNetwork
from masktrail.models.ht_vis.settings import carried, locations


def shaken(module):
    """With no branch left at its zero start."""
    torch.manual_seed(0)
    for weight in module.parameters():
        weight.data += 0.02 * torch.randn_like(weight)
    return module.eval().requires_grad_(False)


def millions(settings, classes=40):
    with torch.device("meta"):
        return sum(weight.numel() for weight in HtVisNetwork(settings, classes).parameters()) / 1e6


def test_the_sizes_have_the_expected_parameters():
    baseline = replace(SIZES["paper"], compensation="none", memory=False)
    assert millions(baseline) == pytest.approx(33.3, abs=0.15)
    assert millions(replace(baseline, compensation="shoc")) - millions(baseline) == pytest.approx(
        3.2, abs=0.1
    )
    assert millions(replace(baseline, compensation="phoc")) - millions(baseline) == pytest.approx(
        3.3, abs=0.1
    )
    full_width = replace(baseline, memory=True, memory_width=512)
    assert millions(full_width) - millions(baseline) == pytest.approx(18.9, abs=0.1)
    assert 5.5 < millions(SIZES["lite"], 4) < 6.5


@pytest.mark.parametrize(
    "changes",
    [
        {"compensation": "shoc", "level": 1, "memory": False},
        {"compensation": "phoc", "level": 3},
        {"compensation": "shoc", "level": 5, "memory_width": 32},
        {"compensation": "phoc", "level": 2, "use_memory": False},
        {"compensation": "none", "memory": False, "group_norm": True, "fine_bases": False},
    ],
    ids=str,
)
def test_carrying_features_on_equals_seeing_both_frames(changes):
    settings, size = HtVisSettings(**changes), (96, 160)
    network = shaken(HtVisNetwork(settings, 2))
    pair = torch.randint(0, 255, (2, *size, 3), dtype=torch.uint8)
    together = network(pair, lambda features: features[[0, 0]])
    step, blank = OneFrame(network), [torch.zeros(shape) for shape in carried(settings, size).values()]
    kept = step(pair[:1], torch.ones(1), *blank)[5:]
    scores, distances, _, _, embeddings, *_ = step(pair[1:], torch.zeros(1), *kept)
    assert scores.shape == (len(locations(size)), 2)
    torch.testing.assert_close(distances, together.predictions.distances[1], atol=1e-2, rtol=1e-3)
    torch.testing.assert_close(embeddings, together.embeddings[1].flatten(1).T, atol=1e-2, rtol=1e-3)
    alone = step(pair[1:], torch.ones(1), *blank)
    assert (torch.equal(alone[1], distances) and torch.equal(alone[4], embeddings)) == (not kept)


@pytest.mark.parametrize("sequential", [True, False])
def test_offset_compensation_starts_as_a_no_op_and_chains_only_if_sequential(sequential):
    module, (previous, current) = OffsetCompensation(8, sequential), torch.randn(2, 1, 8, 12, 20)
    torch.testing.assert_close(module(previous, current)[0], current, atol=1e-4, rtol=0)
    before = shaken(module)(previous, current)[1]
    module.branches[0].weight.mul_(2)
    moved = (module(previous, current)[1] != before).reshape(4, -1).any(1)
    assert moved.tolist() == [False, *[sequential] * 3]


@given(st.integers(0, 40), st.integers(0, 99))
def test_fast_nms_equals_comparing_every_pair(count, seed):
    random = np.random.default_rng(seed)
    corners, classes = random.integers(0, 30, (count, 2)), random.integers(0, 2, count)
    boxes = np.hstack([corners, corners + random.integers(0, 25, (count, 2))]).astype(float)
    twins = np.triu((box_iou(boxes[:, None], boxes) > 0.3) & (classes[:, None] == classes), 1)
    assert survivors(boxes, classes, 0.3).tolist() == (~twins.any(0)).tolist()


def test_each_quadrant_of_a_mask_has_its_own_coefficients():
    bases, box = np.ones((10, 10, 1), np.float32), np.array([8.0, 4, 28, 20])
    mask = assemble_mask(bases, np.array([4.0, 4]), np.float32([-1, 1, -1, -1]), box, (40, 40))
    assert (mask.box, mask.area) == ((18, 4, 28, 12), 80)
