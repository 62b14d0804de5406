"""What a labelled set holds."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from masktrail.core import Clip
from masktrail.formats.fields import area


@dataclass
class Tally:
    """An object has an instance in each frame that shows it. Sizes part at COCO's 32x32 and 96x96 pixels."""

    objects: int = 0
    instances: int = 0
    small: int = 0
    medium: int = 0
    large: int = 0
    masks: int = 0
    model_labelled: int = 0
    crowds: int = 0


@dataclass(frozen=True)
class Contents:
    """`frame_sizes` counts frames by `WIDTHxHEIGHT`, and `splits` counts videos or images."""

    videos: int
    images: int
    frames: int
    frame_sizes: dict[str, int]
    splits: dict[str, int]
    total: Tally
    classes: dict[str, Tally]


def summarise(clips: Sequence[Clip]) -> Contents:
    """Count a set's frames and instances. The commonest class comes first."""
    classes: dict[str, Counter[str]] = {}
    sizes: Counter[str] = Counter()
    frames = 0
    for clip in clips:
        seen = set()
        for frame in clip.frames:
            frames += 1
            if frame.size:
                sizes[f"{frame.size[1]}x{frame.size[0]}"] += 1
            for item in frame.instances:
                counts, pixels = (
                    classes.get(item.label) or classes.setdefault(item.label, Counter()),
                    area(item),
                )
                counts["objects"] += item.id not in seen
                counts["instances"] += 1
                counts["small" if pixels < 32**2 else "medium" if pixels < 96**2 else "large"] += 1
                counts["masks"] += item.mask is not None
                counts["model_labelled"] += item.model_labelled
                counts["crowds"] += item.crowd
                seen.add(item.id)
    images = sum(clip.still for clip in clips)
    ranked = sorted(classes.items(), key=lambda each: (-each[1]["instances"], each[0]))
    return Contents(
        videos=len(clips) - images,
        images=images,
        frames=frames,
        frame_sizes=dict(sizes.most_common()),
        splits=dict(Counter(clip.split for clip in clips if clip.split)),
        total=Tally(**sum(classes.values(), Counter[str]())),
        classes={label: Tally(**counts) for label, counts in ranked},
    )
