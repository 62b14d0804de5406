from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from metrics.scenes import SIZE, clip, thing
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from masktrail.core import Instance, Mask, MasktrailError, MasktrailWarning
from masktrail.metrics import score_vis
from masktrail.metrics.comparison import compare


def car(id, x=0, width=20, score=0.5, **fields):
    return thing(id, x, width, label="car", score=score, **fields)


BUS = thing(9, 100, label="bus")
ERRORS = {
    "Cls": [[thing(1, label="bus", score=0.5)]] * 4,
    "Dupe": [[car(1), car(2, 1, score=0.4)]] * 4,
    "Spat": [[car(1, width=6)]] * 4,
    "Temp": [[car(1)], [], [], []],
    "Both": [[car(1), thing(2, width=6, label="bus")]] * 4,
    "Bkg": [[car(1), car(2, 50)]] * 4,
    "Miss": [[]] * 4,
}


@pytest.mark.parametrize("error", ERRORS)
def test_each_error_type(error):
    prediction = clip(*([*frame, BUS] for frame in ERRORS[error]))
    analysis = score_vis([(clip(*[[car(1), BUS]] * 4), prediction)]).errors
    assert {name: count for name, count in analysis.counts.items() if count} == {error: 1}
    assert analysis.ap50 + analysis.costs[error] == pytest.approx(1)


def test_no_predictions_score_0():
    assert set(score_vis([(clip([car(1)]), clip([]))]).summary.values()) == {0}


def test_predictions_in_an_ignored_region_are_not_errors():
    region = thing(2, 100, 100, label="ignored region", crowd=True)
    scores = score_vis([(clip([car(1), region]), clip([car(1), car(2, 120, score=0.9)]))])
    assert scores.summary["AP"] == 1
    assert not any(scores.errors.counts.values())


def test_boxes_are_scored_if_a_side_has_no_masks():
    boxes, masks = clip([car(1, masks=False)]), clip([car(1)])
    assert score_vis([(boxes, masks)]).method == "Video AP on boxes"
    with pytest.warns(MasktrailWarning, match="scoring boxes, since object 1 in frame 0"):
        assert score_vis([(masks, boxes)]).summary["AP"] == 1


def test_max_tracks_lifts_the_benchmarks_limit():
    crowded = clip(*([car(id)] for id in range(1, 201)))
    with pytest.warns(MasktrailWarning, match="200 tracks"):
        assert score_vis([(crowded, crowded)]).summary["AR100"] == 0.5
    scores = score_vis([(crowded, crowded)], max_tracks=200)
    assert (scores.summary["AP"], scores.summary["AR200"], scores.errors.counts["Miss"]) == (1, 1, 0)


def test_several_classes_against_a_truth_without_any_are_pointed_out():
    with pytest.warns(MasktrailWarning, match="bus, car all count"):
        assert score_vis([(labelled("object", "object"), labelled("car", "bus"))]).summary["AP"] == 1


def labelled(*labels):
    return clip([thing(place + 1, 40 * place, label=label) for place, label in enumerate(labels)])


CLASSES = {
    "case and gaps": (["Car", "traffic_light"], ["CAR", "traffic light"], {}, 1),
    "synonyms": (["pedestrian"], ["person"], {}, 1),
    "synonyms that the truth tells apart": (["pedestrian", "person"], ["person", "person"], {}, 0.25),
    "truth without classes": (["object", "object"], ["car", "car"], {}, 1),
    "prediction without classes": (["car", "bus"], ["object", "object"], {}, 1),
    "filter": (["car", "bus"], ["car", "car"], {"classes": ["Bus"]}, 0),
    "filter beside a side without classes": (["object"], ["car", "bus"], {"classes": ["car"]}, 1),
    "the first synonym": (["pedestrian", "people"], ["person"], {"classes": ["person"]}, 1),
    "joined": (["van", "car", "bus"], ["car", "truck"], {"classes": ["car+van+truck"]}, 1),
    "filter, but nothing found": (["object"], [], {"classes": ["car"]}, 0),
    "agnostic": (["van", "bus"], ["car", "car"], {"class_agnostic": True}, 1),
    "filter, then agnostic": (
        ["van", "bus"],
        ["car"],
        {"classes": ["car", "van"], "class_agnostic": True},
        1,
    ),
}


@pytest.mark.parametrize(("truth", "prediction", "options", "ap"), CLASSES.values(), ids=CLASSES)
def test_class_names(truth, prediction, options, ap):
    assert score_vis([(labelled(*truth), labelled(*prediction))], **options).summary["AP"] == pytest.approx(
        ap
    )


def test_classes_that_the_truth_lacks_do_not_dilute_the_error_costs():
    with pytest.warns(MasktrailWarning, match="no class kite"):
        scores = score_vis([(labelled("car"), labelled("car", "kite"))])
    assert scores.summary["AP"] == scores.errors.ap50 == 1


@pytest.mark.parametrize(("classes", "message"), [([], "--class-agnostic"), (["cra"], "has the class cra")])
def test_classes_that_cannot_match_are_refused(classes, message):
    with pytest.raises(MasktrailError, match=message):
        score_vis([(labelled("van"), labelled("car"))], classes=classes)


@given(st.integers(0, 2**32))
def test_ragged_masks_overlap_as_their_pixels_do(seed):
    truth, found = np.random.default_rng(seed).random((2, 3, 6, 7)) < [[[0]], [[0.3]], [[0.9]]]
    clips = [
        clip(
            [Instance(id, mask.box, mask) for id, mask in enumerate(map(Mask.from_array, side), 1)], size=None
        )
        for side in (truth, found)
    ]
    comparison, shared = compare([tuple(clips)], None, (), False), np.zeros((3, 3))
    shared[comparison.rows, comparison.columns] = comparison.shared
    assert (shared == (truth[:, None] & found).sum(axis=(2, 3))).all()


def coco(images):
    dataset = COCO()
    items = [(image, item) for image, instances in enumerate(images) for item in instances]
    annotations = [
        {"id": number, "image_id": image, "category_id": int(item.label), "score": item.score}
        | {"iscrowd": int(item.crowd), "area": item.mask.area, "segmentation": item.mask.to_rle()}
        for number, (image, item) in enumerate(items, 1)
    ]
    listed = [{"id": image, "height": SIZE[0], "width": SIZE[1]} for image in range(len(images))]
    dataset.dataset = {"images": listed, "categories": [{"id": 1}, {"id": 2}], "annotations": annotations}
    dataset.createIndex()
    return dataset


rectangles = st.builds(
    thing,
    st.just(1),
    st.integers(0, 12),
    st.integers(10, 20),
    label=st.sampled_from("12"),
    score=st.sampled_from([0.2, 0.5, 0.9]),
)
images = st.lists(rectangles, min_size=1, max_size=12).map(
    lambda items: [replace(item, id=id) for id, item in enumerate(items, 1)]
)


@given(st.lists(st.tuples(images, images), min_size=1, max_size=3), st.integers(0, 30))
def test_stills_score_as_in_pycocotools(pairs, x):
    pairs = [([*truth, thing(99, x, 60, label="1", crowd=True)], found) for truth, found in pairs]
    peer = COCOeval(*map(coco, zip(*pairs, strict=True)), "segm")
    peer.evaluate()
    peer.accumulate()
    peer.summarize()
    ours = score_vis(
        [(clip(truth, categories={1: "1", 2: "2"}, still=True), clip(found)) for truth, found in pairs]
    )
    np.testing.assert_allclose(list(ours.summary.values()), peer.stats[[0, 1, 2, 6, 7, 8]], atol=1e-9)
