import json
from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from safetensors.torch import load_file

from masktrail.core import Mask
from masktrail.models.shape_motion import SIZES, MotionPredictor, MotionSettings, graphs
from masktrail.models.shape_motion.graphs.motion import MotionModule
from masktrail.models.shape_motion.graphs.network import ShapeMotionNetwork
from masktrail.models.shape_motion.graphs.reading import Match, affinity, aggregated
from masktrail.runtime.pytorch import PyTorchRuntime


def logits_of(network, pixels, previous):
    generator = torch.Generator().manual_seed(0)
    _, _, features = network.encode(pixels)
    readout = torch.randn(2, 24, network.settings.width, generator=generator)
    return network.decode(readout, previous, previous[..., ::4, ::4], features).logits


def test_the_affinity_is_the_scaled_negative_squared_distance():
    query, memory = torch.randn(5, 64), torch.randn(7, 64)
    torch.testing.assert_close(
        affinity(query, memory), -torch.cdist(query, memory).square() / 8, atol=1e-4, rtol=0
    )


def test_top_k_keeps_the_nearest_keys_and_the_kernel_silences_a_far_look_alike():
    keys = 10 * torch.eye(64)[:2]
    query = torch.stack([keys[0], keys[1], 0.6 * keys[0] + 0.4 * keys[1]])
    places = torch.tensor([[0.0, 0], [0, 40], [0, 41]])
    rows, weights = Match(1, 0)(query, keys, places)
    assert (rows.tolist(), weights.tolist()) == ([[0], [1], [0]], [[1]] * 3)
    assert Match(1, 7)(query, keys, places)[0].tolist() == [[0], [1], [1]]


def test_soft_aggregation_follows_its_formula():
    chances = torch.tensor([0.9, 0.6])
    odds = torch.tensor([0.04 / 0.96, 9, 1.5])
    found = aggregated(chances.logit().reshape(1, 2, 1, 1)).softmax(1)
    torch.testing.assert_close(found[0, :, 0, 0], odds / odds.sum())


@pytest.mark.parametrize(
    "changes", [{}, {"constraint": False}, {"refinement": False}, {"shape": False}], ids=str
)
def test_the_two_modules_start_as_exact_no_ops_and_then_count(changes):
    torch.manual_seed(0)
    base = ShapeMotionNetwork(replace(SIZES["lite"], shape=False, motion=False)).eval()
    whole = ShapeMotionNetwork(replace(SIZES["lite"], **changes)).eval()
    assert not whole.load_state_dict(base.state_dict(), strict=False).unexpected_keys
    inputs = torch.randint(0, 255, (1, 64, 96, 3), dtype=torch.uint8), torch.rand(1, 2, 16, 24)
    assert torch.equal(logits_of(whole, *inputs), logits_of(base, *inputs))
    logits_of(whole, *inputs).sum().backward()
    ends = [whole.fusion.out, *([whole.injection.project] if whole.shape else [])]
    assert all(layer.weight.grad.any() for layer in ends)


def test_the_bank_learns_only_when_the_target_is_seen():
    torch.manual_seed(0)
    module, planes = MotionModule(MotionSettings()), torch.rand(1, 4, 4, 64, 64)
    torch.nn.init.normal_(module.decoder[-1].weight)
    for target, encoder in (None, module.prior), (torch.rand(1, 1, 64, 64), module.posterior):
        module.zero_grad()
        module(planes, planes[:, -1, :1], target).sum().backward()
        assert (module.bank.grad is not None) == (target is not None)
        assert [each.layers[0].weight.grad is not None for each in (module.prior, module.posterior)].count(
            True
        ) == 1
        assert encoder.layers[0].weight.grad.any()


@given(st.integers(-9, 9), st.integers(-9, 9), st.integers(6, 60), st.integers(2, 5))
def test_an_untrained_motion_module_predicts_constant_velocity(across, down, width, length):
    runtime, settings = PyTorchRuntime("cpu", exact=True), MotionSettings()
    predictor = MotionPredictor(64, runtime, runtime.step(graphs.foresee(MotionModule(settings), settings)))
    shape = np.tri(20, width, 3, bool)
    *masks, following = (
        Mask.from_crop(shape, 60 + across * t, 60 + down * t, (150, 200)) for t in range(length + 1)
    )
    assert predictor.predict(masks).iou(following) > 0.95


def test_a_checkpoint_in_stcns_layout_fills_the_base_network(data, tmp_path, cli):
    """The public file cannot be had here, so this one has its names and shapes, and random weights."""
    torch.manual_seed(0)
    lines = (data.parent / "papers" / "stcn-checkpoint-keys.tsv").read_text().splitlines()
    shapes = {name: json.loads(shape) for name, shape in (line.split("\t") for line in lines)}
    weights = {name: torch.rand(shape) + 0.5 * name.endswith("var") for name, shape in shapes.items()}
    torch.save(weights, tmp_path / "stcn.pth")
    labels = data / "schoolgirls" / "masks"
    arguments = "train", "shape-motion", "--data", labels, "--steps", 0, "--init", tmp_path / "stcn.pth"
    assert cli(*arguments, "-o", tmp_path / "model").code == 0
    ours = load_file(tmp_path / "model" / "model.safetensors")
    plain = [
        name for name in weights if name.startswith(("decoder", "key_proj", "key_comp", "value_encoder.f"))
    ]
    sums = {float(value.double().sum()) for value in ours.values()}
    assert len(plain) == 42 and all(float(weights[name].double().sum()) in sums for name in plain)
    for own, theirs in (
        ("key_encoder.trunk.stages.layer1.2.", "key_encoder.res2.2."),
        ("value_encoder.trunk.", "value_encoder."),
    ):
        features = torch.randn(1, shapes[f"{theirs}conv1.weight"][1], 8, 8)
        raw = torch.conv2d(features, weights[f"{theirs}conv1.weight"], weights.get(f"{theirs}conv1.bias"))
        norm = [weights[f"{theirs}bn1.{part}"] for part in ("running_mean", "running_var", "weight", "bias")]
        folded = ours[f"{own}conv1.weight"] * ours[f"{own}conv1.gain"][:, None, None, None]
        expected = torch.nn.functional.batch_norm(raw, *norm)
        torch.testing.assert_close(
            torch.conv2d(features, folded, ours[f"{own}conv1.bias"]), expected, atol=1e-3, rtol=1e-3
        )

    del weights["key_comp.bias"]
    torch.save(weights, tmp_path / "stcn.pth")
    assert "is not an STCN checkpoint" in cli(*arguments, "-o", tmp_path / "other").err
