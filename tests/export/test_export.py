import re
import shutil
import subprocess
import sys
from dataclasses import replace

import onnx
import pytest

from masktrail.core import Clip, Span
from masktrail.detect import detect_frames
from masktrail.export import Agreement, Trial, export, job
from masktrail.follow import Prompt, follow_frames
from masktrail.formats import read
from masktrail.models.sam2 import DEFAULT_MODEL
from masktrail.runtime import onnx as onnx_runtime
from masktrail.runtime.exported import Export

EAGER = {"min_score": 0.03, "most_objects": 12}
HEAVY = "torch", "torchvision", "transformers", "timm", "safetensors", "huggingface_hub"


# Users store exports. If these change, raise `runtime.exported.FORMAT_VERSION`.
STEPS = {
    "ht-vis": {"find": "pixels first level memory"},
    "shape-motion": {
        "encode": "pixels",
        "remember": "pixels coarsest masks others",
        "match": "keys memory_keys places",
        "decode": "rows weights memory_values previous foreseen query skip_8 skip_4 stream gradient",
        "aggregate": "logits",
        "foresee": "history last",
    },
    "sam2": {
        "grid_positions": "cells",
        "prompt_tokens": "points kinds",
        "pointer_tokens": "pointers ages",
        "encode": "pixels positions",
        "attend": "features positions rotation values places ages bias",
        "unconditioned": "features",
        "mask_conditioned": "features mask",
        "decode": "features middle fine positions tokens",
        "remember": "features logits absent",
    },
}


def assert_agree(first, second):
    found = Agreement.of(*([Clip("", list(frames), None)] for frames in (first, second)))
    assert found.masks and found.same_ids and found.iou > 0.99


def assert_plain_and_static(folder, kind):
    steps = Export.open(folder).steps
    assert {name: " ".join(port.name for port in step.inputs) for name, step in steps.items()} == STEPS[kind]
    for path in folder.glob("*.onnx"):
        onnx.checker.check_model(path)
        graph = onnx.load(path, load_external_data=False).graph
        assert {node.domain for node in graph.node} == {""}
        assert not {node.op_type for node in graph.node} & {"If", "Loop", "NonZero", "Scan"}
        ports = *graph.input, *graph.output
        assert all(side.dim_value for port in ports for side in port.type.tensor_type.shape.dim)


def without(modules, *arguments):
    """A command in a process that cannot import `modules`."""
    program = f"import sys; sys.modules |= dict.fromkeys({modules}); import masktrail.cli as c; c.main()"
    return subprocess.run(
        [sys.executable, "-c", program, *map(str, arguments)], capture_output=True, text=True
    )


def test_a_mask_without_its_twin_counts_against_agreement(scene):
    first, *_ = scene[1]
    fewer = replace(first, instances=first.instances[1:])
    found = Agreement.of([Clip("", [first], None)], [Clip("", [fewer], None)])
    assert found == Agreement(frames=1, masks=3, same_ids=False, iou=pytest.approx(2 / 3))


def test_the_graph_is_plain_and_static_and_its_state_is_explicit(aerial):
    assert_plain_and_static(aerial, "ht-vis")
    graph = onnx.load(aerial / "find.onnx").graph
    assert [side.dim_value for side in graph.input[0].type.tensor_type.shape.dim] == [1, 128, 160, 3]
    assert [(port.name, port.type) for port in graph.output[-2:]] == [
        (f"next_{port.name}", port.type) for port in graph.input[-2:]
    ]
    # TensorRT takes bytes only straight into a cast.
    assert {node.op_type for node in graph.node if "pixels" in node.input} == {"Cast"}
    assert "CC BY-SA" in (aerial / "README.md").read_text()
    assert len({file.stat().st_mode for file in aerial.iterdir()}) == 1


def test_detect_needs_no_torch_and_equals_pytorch_at_another_size(aerial, scene, tmp_path):
    result = without((*HEAVY, "openvino"), "detect", scene[0], "--model", aerial, "-o", tmp_path / "light")
    assert "ONNX Runtime on cpu, float32" in result.stdout, result.stderr
    options = {"model": "aerial", "settings": EAGER, "device": "torch-cpu:float32"}
    wanted = Trial(scene[0]).run(tmp_path / "full", "", lambda *_: None, **options)
    assert_agree(wanted[0].frames, read(tmp_path / "light")[0].frames)
    names = {re.split("[>=]", line)[0] for line in (aerial / "requirements.txt").read_text().split()}
    assert {"onnxruntime", "av"} <= names and not names & {*HEAVY, "openvino", "ray", "huggingface-hub"}


def test_a_provider_that_compiles_gets_static_graphs_with_the_same_result(aerial, scene, monkeypatch):
    wanted, seen = list(detect_frames(scene[0], model=aerial)), []
    with_shapes = onnx_runtime.with_shapes
    monkeypatch.setattr(onnx_runtime, "_ANY_SHAPE", ())
    monkeypatch.setattr(onnx_runtime, "with_shapes", lambda *both: seen.append(both[1]) or with_shapes(*both))
    assert_agree(wanted, detect_frames(scene[0], model=aerial, device="CPUExecutionProvider"))
    assert [shapes[0] for shapes in seen] == [(1, 160, 224, 3)]


@pytest.mark.parametrize("to", ["onnx", "openvino"])
def test_shape_and_motion_follows_other_objects_like_pytorch(follower, scene, tmp_path, monkeypatch, to):
    monkeypatch.setattr(onnx_runtime, "_ANY_SHAPE", ())
    path, truth = scene
    trial = Trial(path, Span(0, 3), [Prompt(1, mask=truth[0].instances[0].mask)])
    report = export(follower, tmp_path, to, trial=trial, outliner=False)
    assert max(report.differences.values()) < 1e-3
    assert_plain_and_static(tmp_path, "shape-motion")
    prompts = [Prompt(item.id, mask=item.mask) for item in truth[0].instances]
    assert_agree(
        follow_frames(path, prompts, model=follower, device="torch-cpu:float32"),
        follow_frames(path, prompts, model=tmp_path, device="cpu:float32"),
    )


def test_shape_and_motion_takes_sam_along_and_both_follow_without_torch(
    follower, scene, tmp_path, monkeypatch
):
    path, truth = scene
    monkeypatch.setattr("masktrail.export.trial._DRAWN_FRAMES", 2)
    export(follower, folder := tmp_path / "export")
    assert_plain_and_static(folder / "outliner", "sam2")
    item = truth[0].instances[0]
    for model in folder, folder / "outliner":
        run, box = tmp_path / f"run of {model.name}", ",".join(map(str, item.box))
        options = "--box", box, "--frames", ":2", "--preset", "fast", "--model", model, "-o", run
        result = without((*HEAVY, "openvino"), "follow", path, *options)
        assert result.returncode == 0, result.stderr
        assert next(iter(read(run)[0].frames)).instances[0].mask.iou(item.mask) > 0.6


@pytest.mark.parametrize("to", ["onnx", "openvino"])
def test_int8_is_smaller_and_reports_its_cost(aerial, scene, tmp_path, cli, to):
    sets = [f"--set={name}={value}" for name, value in EAGER.items()]
    result = cli("export", "aerial", "--to", to, "-o", tmp_path, "--int8", "--clip", scene[0], *sets)
    assert re.search(r"int8 costs \d+\.\d points of AP50 against float32's result in 5 frames", result.out)
    assert 1e-3 < float(re.search(r"find +(\S+)", result.out)[1]) < 0.3
    sizes = [Export.open(each).steps["find"].weight_bytes for each in (aerial, tmp_path)]
    assert sizes[1] < 0.8 * sizes[0]


def test_an_export_that_differs_from_pytorch_is_not_kept(tmp_path, cli, monkeypatch):
    monkeypatch.setattr(job, "difference", lambda *_: float("nan"))
    result = cli("export", "aerial", "--to", "onnx", "-o", tmp_path / "new", "--size", "128x128")
    assert (result.code, list(tmp_path.iterdir())) == (1, [])
    assert "differs from PyTorch" in result.err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("aerial --to tflite", "unknown format"),
        ("aerial --int8", "give some with --clip"),
        ("aerial --size big", "not of the form"),
        ("aerial --size 99999x99999", "has sides of"),
        ("aerial --clip missing.mp4", "missing.mp4"),
        ("aerial --clip {clip} --box 1,1,9,9", "takes no prompts"),
        ("aerial --clip {clip} --int8 --set min_score=1", "finds nothing"),
        ("aerial --set depth=2", "unknown setting"),
        (f"{DEFAULT_MODEL} --clip {{clip}}", "say what to follow"),
        ("{exported}", "is exported"),
        ("aerial -o {exported}", "pass --overwrite"),
        ("aerial -o {footage} --overwrite", "would be lost"),
    ],
)
def test_a_bad_export_is_refused_in_one_line(aerial, scene, tmp_path, cli, arguments, message):
    names = {"clip": scene[0], "exported": aerial, "footage": scene[0].parent}
    words = [word.format(**names) for word in arguments.split()]
    result = cli("export", "--to", "onnx", "-o", tmp_path / "new", *words)
    assert (result.code, list(tmp_path.iterdir())) == (1, [])
    assert message in result.err.splitlines()[-1]


@pytest.mark.parametrize(
    ("file", "change", "arguments", "message"),
    [
        ("find.weights", lambda old: old[:-1], "", "missing or not whole"),
        ("find.onnx", lambda old: bytes(len(old)), "", "does not load"),
        ("export.json", lambda old: old.replace(b'export": 1', b'export": 2'), "", "export format 2"),
        ("export.json", lambda old: old.replace(b'"steps"', b'"s"'), "", "'steps' is missing"),
        ("export.json", lambda old: old[:50], "", "export.json"),
        ("export.json", bytes, "--device abacus", "choose cpu"),
        ("export.json", bytes, "--set use_memory=false", "built into"),
        ("export.json", bytes, "--explain", "is exported"),
    ],
)
def test_a_bad_run_is_refused_in_one_line(aerial, scene, tmp_path, cli, file, change, arguments, message):
    copy = shutil.copytree(aerial, tmp_path / "copy")
    (copy / file).write_bytes(change((copy / file).read_bytes()))
    result = cli("detect", scene[0], "--model", copy, "-o", tmp_path / "run", *arguments.split())
    [line] = result.err.splitlines()
    assert result.code == 1 and message in line


@pytest.mark.parametrize(
    ("missing", "command", "message"),
    [
        (HEAVY, "detect {clip} --model aerial", "not an exported folder"),
        (HEAVY, "export aerial --to onnx", "needs torch"),
        (("onnxruntime",), "detect {clip} --model {exported}", '".[export]"'),
    ],
)
def test_a_missing_library_is_named(aerial, scene, tmp_path, missing, command, message):
    words = [word.format(clip=scene[0], exported=aerial) for word in command.split()]
    [line] = without(missing, *words, "-o", tmp_path / "new").stderr.splitlines()
    assert message in line
