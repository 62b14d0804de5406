import numpy as np
import onnx
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch import nn
from torchvision import models, ops

from masktrail.core import MasktrailError
from masktrail.models.layers.conv_lstm import ConvLstm
from masktrail.models.layers.sampling import DeformableConv
from masktrail.models.layers.trunk import Trunk
from masktrail.runtime.onnx import open_session


@given(st.sampled_from([1, 3, 12]), st.sampled_from([1, 4]), st.integers(1, 9), st.integers(1, 9))
def test_the_deformable_convolution_agrees_with_torchvision(dilation, groups, height, width):
    torch.manual_seed(height)
    layer = DeformableConv(8, dilation, groups)
    features = torch.randn(2, 8, height, width, requires_grad=True)
    offsets = (3 * torch.randn(2, 18 * groups, height, width)).requires_grad_()
    ours = layer(features, offsets)
    theirs = ops.deform_conv2d(features, offsets, layer.weight, layer.bias, 1, dilation, dilation)
    torch.testing.assert_close(ours, theirs, atol=1e-4, rtol=1e-4)
    gradients = (torch.autograd.grad(each.square().sum(), (features, offsets)) for each in (ours, theirs))
    torch.testing.assert_close(*gradients, atol=1e-3, rtol=1e-3)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("outside", ["zeros", "reflection"])
def test_the_deformable_convolution_exports_to_plain_onnx(tmp_path, outside):
    torch.manual_seed(0)
    layer, file = DeformableConv(8, 3, 2, outside), tmp_path / "layer.onnx"
    inputs = torch.randn(1, 8, 7, 9), 2 * torch.randn(1, 36, 7, 9)
    torch.onnx.export(layer, inputs, file, input_names=["a", "b"], opset_version=17, dynamo=False)
    assert {node.domain for node in onnx.load(file).graph.node} == {""}
    [found] = open_session(file.read_bytes(), tmp_path).run(
        None, {"a": inputs[0].numpy(), "b": inputs[1].numpy()}
    )
    np.testing.assert_allclose(found, layer(*inputs).detach(), atol=1e-4)


def test_the_conv_lstm_on_one_pixel_is_torchs_lstm():
    torch.manual_seed(0)
    ours, theirs, steps = ConvLstm(3, 5), nn.LSTM(3, 5), torch.randn(4, 1, 3)
    order = torch.arange(20).reshape(4, 5)[[1, 0, 3, 2]].ravel()
    with torch.no_grad():
        theirs.weight_ih_l0.copy_(ours.from_input.weight[order, :, 1, 1])
        theirs.weight_hh_l0.copy_(ours.from_hidden.weight[order, :, 1, 1])
        theirs.bias_ih_l0.copy_(ours.from_input.bias[order])
        theirs.bias_hh_l0.zero_()
    hidden, _ = ours([ours.from_input(step[..., None, None]) for step in steps])
    torch.testing.assert_close(torch.stack(hidden)[..., 0, 0], theirs(steps)[0])


@pytest.mark.parametrize("frozen", [0, 1])
def test_a_folded_trunk_equals_the_resnet_that_it_took(frozen):
    torch.manual_seed(0)
    resnet, image = models.resnet18(), torch.randn(2, 3, 64, 96)
    resnet(3 * image + 1)
    trunk = Trunk("resnet18", 3)
    trunk.take({f"some.prefix.{name}": value for name, value in resnet.state_dict().items()}, "it")
    trunk.freeze(frozen)
    expected = nn.Sequential(*list(resnet.children())[:7]).eval()(image)
    torch.testing.assert_close(trunk(image)[-1], expected, atol=1e-4, rtol=1e-3)


def test_a_resnet_of_another_depth_is_refused():
    with pytest.raises(MasktrailError, match="it has no ResNet that fits"):
        Trunk("resnet50", 1).take(models.resnet18().state_dict(), "it")
