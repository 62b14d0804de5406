"""`masktrail follow`."""

import re
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from masktrail.cli import options
from masktrail.cli.progress import progress_bar, show_summary
from masktrail.core import MasktrailError, Span

if TYPE_CHECKING:
    from masktrail.follow import Prompt
    from masktrail.video import Video

_ORDER = "order of boxes and points"


class FollowCommand(typer.core.TyperCommand):
    """Notes how `--box` and `--point` alternate, which numbers the objects and which Typer forgets."""

    def parse_args(self, context: Any, arguments: list[str]) -> list[str]:
        names = (argument.partition("=")[0] for argument in arguments)
        context.meta[_ORDER] = [name for name in names if name in ("--box", "--point")]
        return super().parse_args(context, arguments)


def follow(
    context: typer.Context,
    video: options.Source,
    output: options.Folder,
    mask: Annotated[
        list[str] | None,
        typer.Option(metavar="[FRAME:]PNG|DIR", help="Masks of one or more objects. Repeatable."),
    ] = None,
    box: Annotated[
        list[str] | None,
        typer.Option(metavar="[FRAME:]X0,Y0,X1,Y1", help="A box around one object. Repeatable."),
    ] = None,
    point: Annotated[
        list[str] | None, typer.Option(metavar="[FRAME:]X,Y", help="A click on one object. Repeatable.")
    ] = None,
    prompts: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="A JSON file of prompts, or labels in any readable format."),
    ] = None,
    first: Annotated[
        bool, typer.Option("--first", help="Use only the first prompt for each object.")
    ] = False,
    preset: Annotated[
        str, typer.Option(metavar="fast|balanced|best", help="Speed against detail.")
    ] = "balanced",
    model: options.Model = options.SAM,
    settings: options.Settings = None,
    explain: options.Explain = False,
    frames: options.Frames = ":",
    formats: options.Formats = None,
    device: options.Device = "auto",
    resume: options.Resume = False,
    overwrite: options.Overwrite = False,
) -> None:
    """Follow the objects that you point at. VIDEO may also be a DAVIS or YouTube-VOS split."""
    from masktrail.follow import follow_split, follow_to_run, is_split, stored_prompts
    from masktrail.follow.prompt import first_of_each
    from masktrail.video import open_video

    place = options.output_of(output, formats, resume, overwrite)
    choices: dict[str, Any] = {
        "frames": Span.parse(frames),
        "preset": preset,
        "model": model,
        "settings": options.settings_of(settings),
        "device": device,
    }
    draw = options.explainer(explain, model, "shape-motion", device)
    with progress_bar() as progress:
        if is_split(video) and not (box or point):
            labels = prompts or (mask[0] if mask else None)
            summaries = list(
                follow_split(labels or video, place, media=labels and video, progress=progress, **choices)
            )
        else:
            with closing(open_video(video)) as footage:
                given = _from_files(prompts, mask or [], footage)
                given += typed_prompts(context, box, point, max((item.id for item in given), default=0) + 1)
                given = given or (stored_prompts(output) if resume and place.run_file.exists() else [])
                given = list(first_of_each(given)) if first else given
                summaries = [follow_to_run(footage, given, place, progress=progress, **choices)]
    for summary in summaries:
        show_summary(summary)
        draw(summary.folder)


def _from_files(file: Path | None, masks: list[str], video: "Video") -> list["Prompt"]:
    from masktrail.follow import read_mask_prompts, read_prompts

    prompts = read_prompts(file, video) if file else []
    for text in masks:
        frame, path = (None, text) if Path(text).exists() else _frame_and_rest(text)
        found = read_mask_prompts(path, video, frame)
        # Black-and-white masks all show object 1, but two of them for one frame are two objects.
        taken, last = (
            {(item.frame, item.id) for item in prompts},
            max((item.id for item in prompts), default=0),
        )
        clash = any((item.frame, item.id) in taken for item in found)
        prompts += [replace(item, id=item.id + last) for item in found] if clash else found
    return prompts


def typed_prompts(
    context: typer.Context, boxes: list[str] | None, points: list[str] | None, first_id: int = 1
) -> list["Prompt"]:
    """The boxes and points of a `FollowCommand`, numbered in the order in which they were typed."""
    typed = {"--box": iter(boxes or ()), "--point": iter(points or ())}
    return [
        typed_prompt(id_, name, next(typed[name])) for id_, name in enumerate(context.meta[_ORDER], first_id)
    ]


def typed_prompt(id_: int, option: str, text: str) -> "Prompt":
    from masktrail.follow import Prompt

    frame, rest = _frame_and_rest(text)
    form = "X0,Y0,X1,Y1" if option == "--box" else "X,Y"
    try:
        numbers: Any = tuple(map(float, rest.split(",")))
    except ValueError:
        numbers = ()
    if len(numbers) != len(form.split(",")):
        raise MasktrailError(f"{option} {text!r} is not of the form [FRAME:]{form}")
    return Prompt(id_, frame, box=numbers) if option == "--box" else Prompt(id_, frame, points=[numbers])


def _frame_and_rest(text: str) -> tuple[int | None, str]:
    match = re.fullmatch(r"\s*([0-9]{1,10})\s*:(.*)", text, re.DOTALL)
    return (int(match[1]), match[2]) if match else (None, text)
