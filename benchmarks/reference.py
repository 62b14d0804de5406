"""The peer: transformers' Sam2VideoModel on whole frames at 1024 pixels, with the same weights."""

import statistics
import time

import numpy as np
import torch
from numpy.typing import NDArray
from transformers import Sam2VideoModel, Sam2VideoProcessor

from masktrail.models.sam2 import DEFAULT_MODEL
from masktrail.runtime.pytorch import has_fast_bfloat16

FRAMES = 12
_MEMORY_FULL = 7


def seconds_a_frame(frames: list[NDArray[np.uint8]], mask: NDArray[np.bool_]) -> dict[str, float]:
    """By dtype, the median over the frames on which memory is full. Decoding and resizing are not counted."""
    dtypes = [torch.float32, torch.bfloat16] if has_fast_bfloat16(torch.device("cpu")) else [torch.float32]
    return {str(dtype).removeprefix("torch."): _time(frames[:FRAMES], mask, dtype) for dtype in dtypes}


def _time(frames: list[NDArray[np.uint8]], mask: NDArray[np.bool_], dtype: torch.dtype) -> float:
    model = Sam2VideoModel.from_pretrained(DEFAULT_MODEL, dtype=dtype)
    processor = Sam2VideoProcessor.from_pretrained(DEFAULT_MODEL)
    session = processor.init_video_session(video=frames, dtype=dtype)
    processor.add_inputs_to_inference_session(session, 0, 1, input_masks=mask)
    seconds = []
    for index in range(len(frames)):
        start = time.perf_counter()
        with torch.inference_mode():
            model(session, frame_idx=index)
        seconds.append(time.perf_counter() - start)
    return statistics.median(seconds[_MEMORY_FULL:])
