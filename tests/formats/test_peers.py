"""Our COCO and YOLO output, as the field's own loaders see it."""

import numpy as np
import pytest
import supervision
from formats.labelled import contents, image_folder, street
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from masktrail.core import Mask
from masktrail.formats import read, write

pytestmark = pytest.mark.filterwarnings("ignore")


@pytest.fixture
def clip(tmp_path):
    return street(media=image_folder(tmp_path / "frames"))


def seen_by_supervision(dataset, clip):
    """Each of our instances beside the class, box and mask that supervision has for it."""
    assert len(dataset) == len(clip.frames)
    for path, frame in zip(sorted(dataset.image_paths), clip.frames, strict=True):
        found = dataset.annotations[path]
        assert len(found) == len(frame.instances)
        for place, item in enumerate(frame.instances):
            assert dataset.classes[found.class_id[place]] == item.label
            yield item, found.xyxy[place], None if found.mask is None else Mask.from_array(found.mask[place])


def test_pycocotools_loads_our_coco(clip, tmp_path):
    coco = COCO(write(clip, "coco", tmp_path / "labels.json"))
    found = [
        [
            (
                entry["track_id"],
                coco.cats[entry["category_id"]]["name"],
                Mask.from_array(coco.annToMask(entry)),
            )
            for entry in coco.imgToAnns[image]
        ]
        for image in coco.getImgIds()
    ]
    assert found == contents([clip], "id", "label", "mask")
    assert all((clip.media / image["file_name"]).is_file() for image in coco.imgs.values())


@pytest.mark.parametrize("kind", ["segm", "bbox"])
def test_pycocotools_scores_our_results_as_perfect(clip, kind, tmp_path):
    truth = COCO(write(clip, "coco", tmp_path / "labels.json"))
    scoring = COCOeval(truth, truth.loadRes(str(write(clip, "coco-results", tmp_path / "found.json"))), kind)
    scoring.evaluate()
    scoring.accumulate()
    scoring.summarize()
    assert scoring.stats[0] == pytest.approx(1)


def test_supervision_loads_our_coco(clip, tmp_path):
    out = write(clip, "coco", tmp_path / "out")
    dataset = supervision.DetectionDataset.from_coco(str(out / "images"), str(out / "coco.json"))
    for item, box, mask in seen_by_supervision(dataset, clip):
        assert (tuple(box), mask) == (item.box, item.mask)


@pytest.mark.parametrize("format", ["yolo", "yolo-boxes"])
def test_supervision_loads_our_yolo(clip, format, tmp_path):
    out = write(clip, format, tmp_path / "out")
    paths = (str(out / part) for part in ("images/train", "labels/train", "data.yaml"))
    for item, box, mask in seen_by_supervision(supervision.DetectionDataset.from_yolo(*paths), clip):
        assert box == pytest.approx(item.box, abs=0.53 if mask else 1e-4)
        # It draws the cut between two parts as a line.
        assert mask is None or ((item.mask - mask).area == 0 and mask.iou(item.mask) > 0.95)


def test_we_read_real_coco_as_pycocotools_does(data):
    file = data / "coco-100" / "annotations" / "instances_val2017.json"
    coco = COCO(file)
    for clip in read(file):
        [frame] = clip.frames
        for item, entry in zip(frame.instances, coco.imgToAnns[clip.number], strict=True):
            assert np.array_equal(item.mask.to_array(), coco.annToMask(entry))
