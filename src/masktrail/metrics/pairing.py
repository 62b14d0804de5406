"""Ground truth beside its predictions, sequence for sequence and frame for frame.

Whatever does not line up is an error, because a score of the part that does would look like any other.
"""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from masktrail.core import Clip, Frame, MasktrailError, Span
from masktrail.formats.files import natural, stem, warn

_PART = "to score part of a video, use --frames"
_LINGERING_FRAMES, _LINGERING_SHARE = 10, 0.1
"""How long a run's tracks may outlive the last row of a truth file before that looks partly labelled."""


def pair_clips(truth: Sequence[Clip], predictions: Sequence[Clip]) -> list[tuple[Clip, Clip]]:
    """Each true clip with the prediction of its name. Two single clips need not share a name."""
    if not (truth and predictions):
        raise MasktrailError("there is no sequence to score")
    if len(truth) == len(predictions) == 1:
        return [(truth[0], predictions[0])]
    names = {clip.name for clip in truth}
    by_name = _by_name(predictions, names)
    truth = _attempted(truth, by_name)
    missing = [clip for clip in truth if clip.name not in by_name]
    extra = [clip for name, clip in by_name.items() if name not in names]
    if missing:
        others = f"; it has {_some(extra)}, which the truth lacks" if extra else ""
        advice = others or "; to score fewer, name only those with --gt"
        raise MasktrailError(f"the prediction lacks {_some(missing)}{advice}")
    if extra and not all(clip.split for clip in truth):
        raise MasktrailError(f"the truth lacks the predicted {_some(extra)}")
    if extra:
        warn(f"the split {truth[0].split} lacks the predicted {_some(extra)}; only the split is scored")
    return [(clip, by_name[clip.name]) for clip in truth]


def _by_name(predictions: Sequence[Clip], true_names: set[str]) -> dict[str, Clip]:
    by_name: dict[str, Clip] = {}
    for clip in predictions:
        # A run is named after its video, which may be just `video.mp4`, so its folder's name also serves.
        folder = clip.origin.parent.name
        in_own_folder = (
            clip.origin.suffix in (".sqlite", ".jsonl") and not clip.still and folder in true_names
        )
        name = folder if in_own_folder and clip.name not in true_names else clip.name
        if by_name.setdefault(name, clip) is not clip:
            raise MasktrailError(f"{by_name[name].origin} and {clip.origin} both predict {name}")
    return by_name


def _attempted(truth: Sequence[Clip], predictions: dict[str, Clip]) -> Sequence[Clip]:
    """Leave out what was skipped on purpose: whole splits, and the stills outside a run's `--frames`."""
    met = [clip for clip in truth if clip.name in predictions]
    if not met or len(met) == len(truth):
        return truth
    run = predictions[met[0].name]
    if run.still and run.span:
        warn(f"{run.origin} was made with --frames {run.span}; scoring {len(met)} of {len(truth)} images")
        return met
    splits = {clip.split for clip in met}
    within = [clip for clip in truth if clip.split in splits]
    if None in splits or len(within) == len(truth):
        return truth
    if len(within) == len(met):
        warn(f"only the split {' and '.join(sorted(map(str, splits)))} is predicted, so only that is scored")
    return within


def pair_frames(truth: Clip, prediction: Clip, frames: Span | None = None) -> Iterator[tuple[Frame, Frame]]:
    """Each labelled frame within `frames`, with its prediction.

    Without `frames`, a run that was made for part of its video is scored on that part.
    """
    span, excerpt = (
        frames or Span(),
        None if frames or prediction.still else prediction.span,
    )
    scored = unpredicted = unlabelled = gaps = lingering = 0
    in_gap, first_unlabelled, first_padded = False, None, None
    for wanted, found, padded in aligned(truth, prediction):
        frame = wanted or found
        assert frame is not None
        if wanted and span.stop is not None and wanted.index >= span.stop:
            break
        if frame.index not in span:
            continue
        if wanted is None:
            in_gap, first_unlabelled, unlabelled = True, first_unlabelled or frame, unlabelled + 1
        elif found is None:
            if not excerpt:
                raise MasktrailError(f"{_name(prediction)} lacks {_place(wanted)} of {_name(truth)}; {_PART}")
            unpredicted += 1
        else:
            _check_size(truth, wanted, prediction, found)
            if padded and (wanted.instances or found.instances):
                first_padded = first_padded or (padded, frame.index)
                lingering += padded is truth and span.stop is None and not prediction.open_ended
            gaps += in_gap and scored > 0
            scored, in_gap = scored + 1, False
            yield wanted, found
    # Labels with a gap after most frames are sparse on purpose. A few gaps are lost files.
    if first_unlabelled and 2 * gaps < max(scored, 2):
        raise MasktrailError(
            f"{_name(truth)} lacks {_place(first_unlabelled)} of {_name(prediction)}; {_PART}"
        )
    if not scored:
        chosen = frames or excerpt
        raise MasktrailError(f"{_name(truth)} has no labelled frame" + (f" in {chosen}" if chosen else ""))
    if first_padded and lingering > max(_LINGERING_FRAMES, _LINGERING_SHARE * scored):
        raise MasktrailError(
            f"{_name(truth)} ends before frame {first_padded[1]}, but {_name(prediction)} has objects in "
            f"{lingering} later frames; say how far the labels go with --frames :STOP"
        )
    if first_padded:
        warn(f"{_name(first_padded[0])} ends before frame {first_padded[1]}, and counts as empty from there")
    if unpredicted:
        total = scored + unpredicted
        warn(f"{_name(prediction)} was made with --frames {excerpt}; scoring {scored} of {total} frames")
    if unlabelled and not truth.object_frames:
        warn(f"{_name(truth)} labels only {scored} of {scored + unlabelled} predicted frames; scoring those")


def aligned(truth: Clip, prediction: Clip) -> Iterator[tuple[Frame | None, Frame | None, Clip | None]]:
    """The frames of both clips in step, with None where one lacks a frame.

    An open-ended clip is padded with empty frames, and is then given third. Frames that are named alike pair
    by name, since a folder of masks does not say where in its video each one falls.
    """
    true_frames, found_frames = iter(truth.frames), iter(prediction.frames)
    wanted, found = next(true_frames, None), next(found_frames, None)
    patterns = {frame and frame.name and re.sub(r"\d", "0", stem(frame)) for frame in (wanted, found)}
    by_name = len(patterns) == 1 and None not in patterns and not truth.still

    def key(frame: Frame) -> Any:
        return natural(stem(frame)) if by_name else frame.index

    while wanted or found:
        if wanted and found and key(wanted) == key(found):
            yield wanted, found, None
            wanted, found = next(true_frames, None), next(found_frames, None)
        elif wanted and (found is None or key(wanted) < key(found)):
            ended = found is None and prediction.open_ended
            yield (wanted, Frame(wanted.index), prediction) if ended else (wanted, None, None)
            wanted = next(true_frames, None)
        elif found:
            ended = wanted is None and truth.open_ended
            yield (Frame(found.index), found, truth) if ended else (None, found, None)
            found = next(found_frames, None)


def _check_size(truth: Clip, wanted: Frame, prediction: Clip, found: Frame) -> None:
    if wanted.size and found.size and wanted.size != found.size:
        raise MasktrailError(
            f"{_name(prediction)}: {_place(found)} is {found.size[1]}x{found.size[0]} pixels, "
            f"but {wanted.size[1]}x{wanted.size[0]} in {_name(truth)}"
        )


def _name(clip: Clip) -> str:
    return str(clip.origin) if clip.name in str(clip.origin) else f"{clip.origin} ({clip.name})"


def _place(frame: Frame) -> str:
    return f"frame {frame.index} ({stem(frame)})" if frame.name else f"frame {frame.index}"


def _some(clips: Sequence[Clip]) -> str:
    more = f" and {len(clips) - 1} more" if len(clips) > 1 else ""
    return f"{'image' if clips[0].still else 'sequence'} {clips[0].name} ({clips[0].origin}){more}"
