"""COCO's text form of run lengths.

pycocotools offers no way from the text back to the lengths short of painting the whole frame, and it trusts
its input, so the codec is here. From the fourth on, a length is stored as its difference from the one two
before. Each number is split into signed five-bit digits, lowest first. A digit becomes the character
48 + digit, plus 32 if another digit follows.
"""

import numpy as np
from numpy.typing import NDArray

_MOST_DIGITS = 7


def compress(lengths: NDArray[np.int64]) -> str:
    """The text for run lengths."""
    numbers = lengths.copy()
    numbers[3:] -= lengths[1:-2]
    shifted = numbers[:, None] >> 5 * np.arange(_MOST_DIGITS)
    more = (shifted < -16) | (shifted > 15)
    written = np.ones_like(more)
    written[:, 1:] = more[:, :-1]
    return (48 + (shifted & 31) + 32 * more)[written].astype(np.uint8).tobytes().decode()


def decompress(text: str) -> NDArray[np.int64]:
    """The run lengths in a text. Raises ValueError if it is not of this form."""
    codes = np.frombuffer(text.encode(), np.uint8).astype(np.int64) - 48
    if not codes.size or codes.min() < 0 or codes.max() > 63 or codes[-1] > 31:
        raise ValueError("the mask's counts are not COCO run-length text")
    last = np.flatnonzero(codes < 32)
    first = np.concatenate([[0], last[:-1] + 1])
    place = np.arange(codes.size) - np.repeat(first, last - first + 1)
    digits = codes & 31
    digits[last] -= 2 * (digits[last] & 16)
    numbers = np.add.reduceat(digits << 5 * place, first)
    numbers[1::2] = np.cumsum(numbers[1::2])
    numbers[2::2] = np.cumsum(numbers[2::2])
    return numbers
