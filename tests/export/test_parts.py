import io
import os
from pathlib import Path

import numpy as np
import onnx
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch import nn

from masktrail.export.quantising import quantise
from masktrail.export.recording import Calls
from masktrail.runtime import Graph, Input, cache
from masktrail.runtime.exported import Port, Reshaping, StoredStep
from masktrail.runtime.onnx import open_session


@given(st.lists(st.integers(1, 6), min_size=1, max_size=30), st.integers(0, 3))
def test_every_call_gets_a_graph_that_fits_and_only_the_latest_stay_loaded(lengths, kept):
    prepared = []

    def prepare(shapes):
        prepared.append(shapes[0][0])
        return lambda _: shapes[0][0]

    step = Reshaping(StoredStep((Port("x", "float32", (3,), (0,)),), False, 0), prepare, kept)
    for place, length in enumerate(lengths):
        before, recent = len(prepared), list(dict.fromkeys(reversed(lengths[:place])))[:kept]
        side = step(np.zeros(length))
        if kept:
            assert (side, len(prepared) - before) == (length, length not in recent)
        else:
            assert side == (3 if set(lengths[: place + 1]) == {3} else -1) and len(prepared) <= 2


@given(st.integers(1, 300))
def test_a_few_calls_are_kept_from_all_over_a_run(count):
    calls = Calls(Graph(nn.Identity(), (Input((1,)),)), lambda x: (x,))
    for number in range(count):
        calls(np.array([number]))
    kept = [int(x[0]) for [x] in calls.spread]
    assert min(count, 8) <= len(kept) <= 16 and calls.last[0] == count - 1
    assert kept[0] == 0 and np.diff([*kept, count]).max() <= max(count / 8, 1)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(("convolves", "rounded"), [(False, 2), (True, 1)])
def test_an_outlying_channel_is_smoothed_away_or_its_layer_stays_in_float(convolves, rounded):
    torch.manual_seed(0)
    first, second = (nn.Conv2d(32, 32, 1) if convolves else nn.Linear(32, 32) for _ in range(2))
    first.weight.data[:, 0] /= 500
    inputs = torch.randn(1, 16, 16, 32) * torch.tensor([500] + [1] * 31)
    inputs, network = (
        inputs.permute(0, 3, 1, 2) if convolves else inputs,
        nn.Sequential(first, nn.ReLU(), second),
    )
    torch.onnx.export(
        network, inputs, file := io.BytesIO(), input_names=["x"], opset_version=17, dynamo=False
    )
    model = onnx.load_from_string(file.getvalue())
    quantise(model, [[inputs.numpy()]], fused_outputs=True)
    onnx.checker.check_model(model)
    assert (
        sum(tensor.data_type == tensor.INT8 and len(tensor.dims) > 1 for tensor in model.graph.initializer)
        == rounded
    )
    [found], wanted = (
        open_session(model.SerializeToString(), Path()).run(None, {"x": inputs.numpy()}),
        network(inputs),
    )
    assert torch.dist(torch.tensor(found), wanted) < 0.04 * wanted.norm()


def test_the_cache_drops_what_was_used_longest_ago(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "user_cache_path", lambda *_, **__: tmp_path)
    monkeypatch.setattr(cache, "_MOST_BYTES", 250)
    (tmp_path / "masks").mkdir()

    def use(key):
        return cache.cached(key, lambda folder: (folder / "weights").write_bytes(bytes(100)))

    folders = [use(key) for key in "abcd"]
    assert all(folder.exists() for folder in folders)
    for age, folder in enumerate([tmp_path / "masks", *folders]):
        os.utime(folder, (age, age))
    use("a")
    use("e")
    assert [folder.exists() for folder in [tmp_path / "masks", *folders]] == [True, True, False, False, True]
