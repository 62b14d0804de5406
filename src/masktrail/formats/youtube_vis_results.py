"""YouTube-VIS results: a list of scored tracks. The `youtube_vis` module reads them."""

from collections.abc import Sequence
from pathlib import Path

from masktrail.core import Clip
from masktrail.formats.files import save_json
from masktrail.formats.losses import Losses
from masktrail.formats.numbering import Categories, clip_numbers
from masktrail.formats.youtube_vis import tracks


def write(clips: Sequence[Clip], path: Path, losses: Losses) -> None:
    """The names beside the ids let the file be read without its annotations."""
    categories, results = Categories(clips), []
    for clip, number in zip(clips, clip_numbers(clips), strict=True):
        if clip.number is None:
            losses.note("results name videos and classes by ids, which are made up without --like", clip)
        for entry in tracks(clip, clip.frames, categories, losses):
            names = {"video_name": clip.name, "category_name": categories.names[entry["category_id"]]}
            kept = {key: value for key, value in entry.items() if key not in ("iscrowd", "bboxes", "areas")}
            results.append({"video_id": number} | names | kept)
    save_json(results, path)
