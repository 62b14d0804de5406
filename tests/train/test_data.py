from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from train.scenes import as_run, video

from masktrail.core import Instance, Mask, MasktrailWarning
from masktrail.core.boxes import box_iou
from masktrail.detect import add_masks, labelling
from masktrail.formats import read, write
from masktrail.models.ht_vis import HtVisSettings
from masktrail.models.ht_vis.graphs.network import HtVisNetwork
from masktrail.models.ht_vis.settings import locations
from masktrail.models.shape_motion import ShapeMotionSettings
from masktrail.store import Run
from masktrail.train.data.canvas import placing, turning
from masktrail.train.data.corpus import Corpus
from masktrail.train.data.sources import Sources, read_sources
from masktrail.train.ht_vis.filming import Director, moved_box
from masktrail.train.ht_vis.losses import losses
from masktrail.train.ht_vis.recipes import HtVisRecipe
from masktrail.train.ht_vis.targets import assign, draw_batch
from masktrail.train.shape_motion import filming, recipes

PLAIN = HtVisRecipe(crop=128, light=0, copies=0, zoom=1, view="upright")


def corpus_of(tmp_path, *paths, **options):
    classes, clips, _ = read_sources(Sources(paths, held_out=0, **options), 0, pictures=True)
    return classes, Corpus(clips, tmp_path / "scratch")


def as_follow_run(tmp_path):
    """One of two like discs is labelled."""
    folder = as_run(tmp_path, kept=(1,))
    with Run.open(folder) as run:
        run.update({"job": {"command": "follow"}})
    return folder


def pull_on_unlabelled_discs(classes, corpus):
    """How hard the loss pushes down the scores at the middle of discs that have no label, and elsewhere."""
    director, network, pulls = Director(corpus, PLAIN, 0), HtVisNetwork(HtVisSettings(), len(classes)), []
    kept, fine = [], locations(director.size)[:, 2] == 8
    network.head.register_forward_hook(lambda _, __, output: kept.append(output.logits))
    for seed in range(2):
        batch = draw_batch(director, PLAIN, classes, np.random.default_rng(seed))
        loss = losses(network, {name: torch.from_numpy(value) for name, value in batch.items()}, 0)["class"]
        gradient = torch.autograd.grad(loss, kept[-1])[0][:, fine, classes.index("disc")].numpy()
        red = (batch["pixels"][..., 0] > 200) & (batch["slots"] == 0)
        cover = torch.nn.functional.avg_pool2d(torch.tensor(red * 1.0), 15, 1, 7).numpy()
        twins = (cover[:, 4::8, 4::8] > 0.9).reshape(len(red), -1)
        pulls.append((twins.sum(), gradient[twins].clip(0).sum(), gradient[~twins].clip(0).sum()))
    return np.sum(pulls, 0)


def test_an_unlabelled_twin_is_not_taught_as_background(tmp_path, monkeypatch):
    # A backdrop's streaks of red would be taken for discs below.
    monkeypatch.setattr(Director, "_distortion", lambda *_: placing(np.eye(2) / 6, (0, 0), (0, 0)))
    run = as_follow_run(tmp_path)
    twins, on_twins, elsewhere = pull_on_unlabelled_discs(*corpus_of(tmp_path, run))
    assert twins > 3 and on_twins == 0 and elsewhere > 0
    assert pull_on_unlabelled_discs(*corpus_of(tmp_path, run, labels="complete"))[1] > 0


def test_a_class_that_one_source_never_labels_is_not_background_there(tmp_path):
    classes, corpus = corpus_of(
        tmp_path, as_run(tmp_path, "discs", kept=(1, 2)), as_run(tmp_path, "blocks", kept=(3,))
    )
    assert classes == ["block", "disc"]
    twins, on_twins, _ = pull_on_unlabelled_discs(classes, corpus)
    assert twins > 3 and on_twins == 0


def test_marks_of_completeness_are_stored_and_last_through_conversion(tmp_path):
    folder = as_follow_run(tmp_path)
    with Run.open(folder) as run:
        run.mark_complete([0])
        run.mark_complete([1, 2], (0, 0, 64, 48))
    copy = write(read(folder), "run", tmp_path / "copy")
    with pytest.warns(MasktrailWarning, match="that other objects are unlabelled"):
        beside = write(read(folder), "jsonl", folder / "tracks.jsonl")
    for path in folder, copy, beside:
        examples = corpus_of(tmp_path, path, videos=tmp_path / "run-frames")[1].examples
        known = [each.knows(np.array([[10, 10], [100, 80]])).tolist() for each in examples[:4]]
        assert known == [[True, True], [True, False], [True, False], [False, False]]


def test_the_split_is_by_video_and_seeded(tmp_path):
    sources = Sources([as_run(tmp_path, f"v{number}", length=2) for number in range(6)], held_out=0.34)

    def held(seed):
        _, train, held = read_sources(sources, seed, True)
        assert not {clip.name for clip in train} & {clip.name for clip in held} and len(train) == 4
        return tuple(clip.name for clip in held)

    assert held(0) == held(0) and len({held(seed) for seed in range(4)}) > 1


def test_one_video_gives_up_its_end_and_classes_can_be_chosen_or_merged(labels):
    classes, [train], [held] = read_sources(Sources(labels, classes="Discs", held_out=0.25), 0, True)
    assert classes == ["disc"] and [frame.index for frame in held.frames] == [6, 7]
    assert {len(frame.instances) for frame in train.frames} == {2}
    classes, [train], _ = read_sources(Sources(labels, classes="disc+block"), 0, True)
    assert classes == ["disc"] and [item.label for item in train.frames[0].instances] == ["disc"] * 3


def test_masks_for_boxes_are_model_labelled_and_drawn_once(tmp_path, monkeypatch):
    clip, calls = video(tmp_path / "frames", 1, seed=5), []
    [frame] = clip.frames
    boxed = replace(
        clip, frames=[replace(frame, instances=tuple(replace(i, mask=None) for i in frame.instances))]
    )
    monkeypatch.setattr(labelling, "Sam2", lambda *_: None)
    monkeypatch.setattr(
        labelling, "masks_for_boxes", lambda *_: calls.append(1) or [i.mask for i in frame.instances]
    )
    for _ in range(2):
        [found] = add_masks([boxed])[0].frames
        assert found.instances == tuple(replace(item, model_labelled=True) for item in frame.instances)
    assert calls == [1]


@given(st.integers(0, 3), st.booleans(), st.floats(0.3, 3))
def test_a_loose_box_is_kept_exactly_through_right_angles(quarters, mirror, zoom):
    item = Instance(1, (7, 18, 45, 33), Mask.from_crop(np.tri(10, 30, 9, bool), 10, 20, (60, 60)))
    matrix = placing(turning(90 * quarters, zoom, mirror), (0, 0), (5, 9))
    corners = np.reshape(item.box, (2, 2)) @ matrix[:, :2].T + matrix[:, 2]
    assert moved_box(item, matrix) == pytest.approx([*corners.min(0), *corners.max(0)], abs=1e-6)


def test_boxes_go_to_the_level_of_their_size_and_the_smallest_wins():
    places, boxes = (
        locations((512, 512)),
        np.array([[100.0, 100, 130, 120], [90, 90, 140, 130], [50, 60, 360, 370]]),
    )
    owners = assign(places, boxes)
    assert [set(places[owners == row, 2]) for row in (0, 2)] == [{8}, {32}]
    assert owners[(places == (116, 108, 8)).all(1)].tolist() == [0]


@pytest.mark.parametrize("seed", range(6))
def test_simulated_clips_keep_labels_on_their_objects(tmp_path, labels, seed):
    _, corpus = corpus_of(tmp_path, labels)
    director = Director(corpus, HtVisRecipe(crop=128, light=0, copies=2, view="top-down"), 0)
    shots = director.film(np.random.default_rng(seed), 3)
    assert not np.array_equal(shots[0].view.pixels, shots[1].view.pixels)
    for shot, actor in [(each, actor) for each in shots for actor in each.actors if actor.clear]:
        inside = shot.view.slots == actor.slot
        assert np.median(shot.view.pixels[inside], 0).argmax() == (0 if actor.label == "disc" else 2)
        assert box_iou(Mask.from_array(inside).box, actor.box) > 0.45

    director = filming.Director(
        corpus, recipes.ShapeMotionRecipe(crop=160), ShapeMotionSettings(short_side=160)
    )
    pixels, masks = director.film(np.random.default_rng(seed), 3, 2, skip=seed % 2 * 3)
    assert masks[0, 0].any() and masks.sum(1).max() == 1
    hues = {np.median(p[m[0]], 0).argmax() for p, m in zip(pixels, masks, strict=True) if m[0].any()}
    assert hues in ({0}, {2})


def test_the_frame_skip_curriculum_and_the_bootstrapped_share():
    assert [recipes.largest_skip(done) for done in (0, 0.15, 0.25, 0.35, 0.5, 0.95)] == [5, 10, 15, 20, 25, 5]
    assert [recipes.hardest_share(step / 150) for step in (0, 20, 45, 70, 150)] == pytest.approx(
        [1, 1, 0.575, 0.15, 0.15]
    )
