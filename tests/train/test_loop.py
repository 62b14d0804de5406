import json
import socket
import subprocess
import sys
from dataclasses import replace

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from safetensors.torch import load_file
from train.scenes import SMALL, as_run, flags

from masktrail.core import MasktrailError
from masktrail.train import Options, Sources, loop, train
from masktrail.train.ht_vis import task as ht_vis
from masktrail.train.schedule import Schedule
from masktrail.train.task import Recipe, Stage


def same_weights(first, second):
    first, second = (load_file(folder / "model.safetensors") for folder in (first, second))
    return all(torch.equal(first[name], second[name]) for name in first)


def saved_step(folder):
    return torch.load(folder / "checkpoint.pt", weights_only=True)["standing"]["step"]


@pytest.mark.parametrize("kind", ["ht-vis", "shape-motion"])
def test_a_killed_run_resumes_to_the_same_weights(kind, labels, tmp_path, monkeypatch):
    sources, options = Sources(labels, held_out=0), Options(steps=5, settings=SMALL[kind])
    train(kind, sources, tmp_path / "whole", options)

    def kill(_, step, __):
        if step == 3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train(kind, sources, tmp_path / "cut", replace(options, progress=kill))
    assert 0 < saved_step(tmp_path / "cut") < 3 and not same_weights(tmp_path / "whole", tmp_path / "cut")
    assert train(kind, sources, tmp_path / "cut", replace(options, resume=True)).steps == 5
    assert same_weights(tmp_path / "whole", tmp_path / "cut")
    with pytest.raises(MasktrailError, match="not trained with the same seed"):
        train(kind, sources, tmp_path / "cut", replace(options, resume=True, seed=1))


def test_the_best_checkpoint_is_kept_and_not_the_last(labels, tmp_path, monkeypatch):
    scores = iter([0.2, 0.7, 0.4, 0.3, 0.1])
    monkeypatch.setattr(loop, "_STEPS_BETWEEN_VALIDATIONS", 1)
    monkeypatch.setattr(ht_vis, "validate", lambda detector, _: ({"AP": next(scores)}, detector.settings))
    trained = train("ht-vis", Sources(labels), tmp_path, Options(steps=10, settings=SMALL["ht-vis"]))
    assert trained.figures == {"AP": 0.7} and saved_step(tmp_path) == 10
    assert json.loads((tmp_path / "config.json").read_text())["training"]["step"] == 6
    assert list((tmp_path / "tensorboard").glob("events.*"))


def test_a_loss_gone_nan_is_one_line_and_keeps_the_last_good_checkpoint(labels, tmp_path, cli, monkeypatch):
    real = ht_vis.losses

    def spoilt(network, batch, done):
        return {
            name: value * (torch.nan if done >= 0.5 else 1)
            for name, value in real(network, batch, done).items()
        }

    monkeypatch.setattr(ht_vis, "losses", spoilt)
    result = cli("train", "ht-vis", "--data", labels, "-o", tmp_path, "--steps", 6, *flags("ht-vis"))
    assert result.code == 1 and "error: the loss became NaN at step 4; the last good" in result.err
    assert saved_step(tmp_path) > 0
    assert all(value.isfinite().all() for value in load_file(tmp_path / "model.safetensors").values())


def test_a_time_budget_ends_a_run_that_has_no_step_limit(labels, tmp_path):
    trained = train("motion", Sources(labels), tmp_path, Options(minutes=0.01, settings=SMALL["motion"]))
    assert 0 < trained.steps < 2000 and saved_step(tmp_path) == trained.steps


def test_two_processes_train_one_model(labels, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    launch = (
        f"-m accelerate.commands.launch --multi_gpu --num_processes 2 --main_process_port {port} -m masktrail"
    )
    arguments = ["train", "ht-vis", "--data", labels, "--steps", "3", "--device", "cpu", *flags("ht-vis")]
    done = subprocess.run(
        [sys.executable, *launch.split(), *arguments, "-o", tmp_path / "two"], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert done.stdout.count("M parameters, 3 steps") == 1
    assert json.loads(torch.load(tmp_path / "two" / "checkpoint.pt")["job"])["processes"] == 2
    train("ht-vis", Sources(labels), tmp_path / "one", Options(steps=3, settings=SMALL["ht-vis"]))
    assert not same_weights(tmp_path / "one", tmp_path / "two")


@given(st.lists(st.floats(0.05, 5), min_size=1, max_size=3), st.integers(1, 300))
def test_stages_share_the_steps_in_order(shares, steps):
    stages = [Stage(str(place), share, None, (), None) for place, share in enumerate(shares)]
    schedule = Schedule(stages, steps, float("inf"))
    met = [schedule.stage_at(schedule.done(step, 0))[0].name for step in range(steps)]
    assert met == sorted(met) and schedule.done(steps, 0) == 1
    assert all(abs(met.count(each.name) - steps * each.share / sum(shares)) < 1.01 for each in stages)


def test_the_papers_rate_drops_tenfold_at_its_points():
    recipe = Recipe(rate=1.0, stepwise=True, warm_up=0.1)
    rates = [recipe.pace(done, (8 / 12, 10 / 12)) for done in (0, 0.5, 0.7, 0.9)]
    assert rates == pytest.approx([1 / 80, 1, 0.1, 0.01])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("yolo", "unknown model 'yolo'"),
        ("ht-vis --set depht=2", "unknown setting 'depht'"),
        ("ht-vis --set level=6", "level is a whole number from 1 to 5, not '6'"),
        ("ht-vis --set memory", "not of the form NAME=VALUE"),
        ("ht-vis --classes zebra", "unknown class 'zebra'"),
        ("ht-vis --init nowhere", "--init nowhere is neither"),
        ("shape-motion --init aerial", "use it with detect"),
        ("ht-vis --minutes 0", "the minutes are above 0"),
        ("ht-vis --held-out 1", "the held-out share"),
        ("ht-vis --size huge", "unknown size"),
        ("ht-vis --ablation --held-out 0", "needs held-out labels"),
        ("ht-vis --data nowhere", "nowhere does not exist"),
    ],
)
def test_bad_input_gets_one_line_and_makes_nothing(labels, tmp_path, cli, arguments, message):
    result = cli("train", *arguments.split(), "--data", labels, "-o", tmp_path / "model")
    assert result.code == 1 and message in result.err and result.err.count("\n") == 1
    assert not (tmp_path / "model").exists()


def test_no_labels_a_missing_image_and_a_taken_folder_are_refused(tmp_path, cli):
    def error(data):
        return cli(
            "train", "ht-vis", "--data", data, "-o", tmp_path / "model", "--steps", 1, *flags("ht-vis")
        ).err

    assert "has no labelled object" in error(as_run(tmp_path, "empty", kept=()))
    run = as_run(tmp_path)
    (tmp_path / "run-frames" / "00003.png").unlink()
    assert "00003.png" in error(run)
    (tmp_path / "model").mkdir()
    (tmp_path / "model" / "config.json").write_text("mine")
    assert "holds config.json; pass --overwrite" in error(run)
