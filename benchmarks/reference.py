"""The peer: transformers' Sam2VideoModel on whole frames at 1024 pixels, with the same weights."""

import statistics
import time

import numpy as np
import torch
from numpy.typing import NDArray
from transformers import Sam2VideoModel, Sam2VideoProcessor

from masktrail.models.sam2 import DEFAULT_MODEL
from masktrail.runtime.pytorch import has_fast_bfloat16

MEMORY_FULL = 7
"""From this frame on, it reads the first frame and the last six."""


def seconds_a_frame(frames: list[NDArray[np.uint8]], masks: list[NDArray[np.bool_]]) -> float:
    """The median over the frames on which memory is full. Decoding and resizing are not counted.

    It runs in bfloat16 where the hardware is fast at that, as masktrail does.
    """
    dtype = torch.bfloat16 if has_fast_bfloat16(torch.device("cpu")) else torch.float32
    model = Sam2VideoModel.from_pretrained(DEFAULT_MODEL, dtype=dtype)
    processor = Sam2VideoProcessor.from_pretrained(DEFAULT_MODEL)
    session = processor.init_video_session(video=frames, dtype=dtype)
    processor.add_inputs_to_inference_session(session, 0, list(range(len(masks))), input_masks=masks)
    seconds = []
    for index in range(len(frames)):
        start = time.perf_counter()
        with torch.inference_mode():
            model(session, frame_idx=index)
        seconds.append(time.perf_counter() - start)
    median = statistics.median(seconds[MEMORY_FULL:])
    print(f"  reference, {len(masks)} objects in {dtype}: {median:.2f} s a frame", flush=True)
    return median
