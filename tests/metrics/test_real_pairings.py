"""A run that holds the labels themselves scores 100, whatever format the labels come in."""

import json
from dataclasses import replace

import pytest

from masktrail.core import Frame
from masktrail.formats import read, write
from masktrail.video import image_files, open_video

DETECTOR_NAMES = {"pedestrian": "person", "motor": "motorcycle"}


@pytest.fixture
def score(cli, tmp_path):
    def run(kind, truth, *options):
        file = tmp_path / "scores.json"
        result = cli("eval", kind, "--gt", truth, "--pred", tmp_path / "run", "--json", file, *options)
        assert result.code == 0, result.err
        return next(iter(json.loads(file.read_text()).values()))

    return run


@pytest.mark.parametrize(
    ("labels", "footage", "label", "kind", "figure"),
    [
        ("davis/Annotations/480p/kite-surf", "davis/JPEGImages/480p/kite-surf", "object", "vos", "J&F-Mean"),
        ("drone-targets/truck4.txt", "drone-targets/truck4.mp4", "object", "vos", "J-Mean"),
        ("drone-targets/truck4.txt", "drone-targets/truck4.mp4", "truck", "vis", "AP"),
        ("pets09/gt.txt", "pets09/video.avi", "person", "mot", "HOTA"),
    ],
)
def test_a_video(data, score, tmp_path, labels, footage, label, kind, figure):
    [truth] = read(data / labels, media=data / footage)
    frames = [
        replace(frame, instances=tuple(replace(each, label=label) for each in frame.instances))
        for frame in truth.frames
    ]
    write(replace(truth, name="video", frames=frames), "run", tmp_path / "run")
    assert score(kind, data / labels)[figure] == pytest.approx(1)


@pytest.mark.parametrize(
    ("labels", "images"),
    [("aerial-cars", "aerial-cars/images/val"), ("visdrone-stills", "visdrone-stills/images")],
)
def test_a_folder_of_stills(data, score, tmp_path, labels, images):
    by_image, frames = {clip.media: clip for clip in read(data / labels)}, []
    for index, image in enumerate(image_files(data / images)):
        [frame] = by_image[image].frames
        instances = tuple(
            replace(each, id=1000 * index + each.id, label=DETECTOR_NAMES.get(each.label, each.label))
            for each in frame.instances
            if not each.crowd
        )
        frames.append(Frame(index, instances, frame.size or open_video(image).size, name=image.name))
    write(replace(by_image[image], frames=frames, media=data / images, still=False), "run", tmp_path / "run")
    assert score("vis", data / labels)["AP"] == pytest.approx(1)
