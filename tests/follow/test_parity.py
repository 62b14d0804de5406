"""With the whole frame as its window, the engine is SAM 2.1."""

import cv2
import pytest
import torch
from transformers import Sam2VideoModel, Sam2VideoProcessor

from masktrail.core import Mask
from masktrail.follow import FollowSession, Prompt, presets
from masktrail.follow import session as session_module
from masktrail.models.sam2 import DEFAULT_MODEL, Sam2
from masktrail.runtime import open_runtime
from masktrail.video.scene import draw_scene

WHOLE_FRAME = presets.Preset(
    tokens=(4096, 4096),
    detail=1,
    margin=100,
    stretch=100,
    pooled_background=False,
    aided=False,
)


@pytest.fixture(scope="module")
def clip():
    """Four frames, one object's first mask, and transformers' masks of it."""
    pictures, truth = zip(*list(draw_scene(length=24))[6:10], strict=True)
    first = truth[0].instances[0].mask
    model, processor = (
        Sam2VideoModel.from_pretrained(DEFAULT_MODEL),
        Sam2VideoProcessor.from_pretrained(DEFAULT_MODEL),
    )
    state = processor.init_video_session(video=[picture.pixels for picture in pictures])
    processor.add_inputs_to_inference_session(state, 0, 1, input_masks=first.to_array())
    with torch.inference_mode():
        logits = [model(state, frame_idx=index).pred_masks[0, 0].numpy() for index in range(len(pictures))]
    # Both sides' logits are enlarged alike, so that only the networks are compared.
    enlarged = [cv2.resize(item, first.size[::-1], interpolation=cv2.INTER_CUBIC) for item in logits]
    return pictures, first, [Mask.from_array(item > 0) for item in enlarged]


@pytest.mark.parametrize("device", ["cpu", "torch-cpu"])
def test_the_whole_frame_in_float32_agrees_with_transformers(clip, device, monkeypatch):
    pictures, first, expected = clip
    monkeypatch.setitem(presets.PRESETS, "whole", WHOLE_FRAME)
    monkeypatch.setattr(
        session_module, "Sam2", lambda model, _: Sam2(model, open_runtime(device, exact=True))
    )
    session = FollowSession(preset="whole")
    session.step(pictures[0], [Prompt(1, mask=first)])
    for picture, mask in zip(pictures[1:], expected[1:], strict=True):
        assert session.step(picture).instances[0].mask.iou(mask) >= 0.98
