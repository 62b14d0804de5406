"""Ground truth beside its predictions, frame for frame. Whatever does not line up is an error."""

from collections.abc import Iterator

from masktrail.core import Clip, Frame, MasktrailError, Span


def pair_frames(truth: Clip, prediction: Clip, frames: Span | None = None) -> Iterator[tuple[Frame, Frame]]:
    """Each labelled frame within `frames`, with its prediction."""
    span = frames or Span()
    predicted = (frame for frame in prediction.frames if frame.index in span)
    for wanted in (frame for frame in truth.frames if frame.index in span):
        found = next(predicted, None)
        if found is None or found.index != wanted.index:
            raise MasktrailError(f"{prediction.origin} lacks frame {wanted.index} of {truth.origin}")
        if wanted.size and found.size and wanted.size != found.size:
            raise MasktrailError(
                f"{prediction.origin} and {truth.origin} differ in size at frame {found.index}"
            )
        yield wanted, found
    if extra := next(predicted, None):
        raise MasktrailError(f"{truth.origin} lacks frame {extra.index} of {prediction.origin}")
