"""`masktrail batch follow` and `masktrail batch detect`."""

import inspect
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from masktrail.cli import options
from masktrail.cli.detect import _points_and_name as points_and_name
from masktrail.cli.detect import detect
from masktrail.cli.follow import FollowCommand, follow, typed_prompts
from masktrail.cli.progress import by_label, several
from masktrail.core import MasktrailError, Span

if TYPE_CHECKING:
    from masktrail.batch import Outcome

app = typer.Typer(help="Follow or detect in many videos, here or on a Ray cluster.", no_args_is_help=True)
_STATUSES = "done", "resumed", "skipped", "failed"


def _run(
    job: Callable[..., list["Outcome"]],
    videos: Annotated[
        list[str], typer.Argument(metavar="VIDEOS...", help="Files, folders or quoted patterns.")
    ],
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="DIR", help="The folder for the runs and batch.csv.")
    ],
    address: Annotated[
        str | None, typer.Option(metavar="HOST:PORT|auto", help="A Ray cluster.  [default: this machine]")
    ] = None,
    workers: Annotated[
        int | None, typer.Option(metavar="N", help="Videos at a time.  [default: one a core or GPU]")
    ] = None,
    cores: Annotated[
        int | None, typer.Option(metavar="N", help="Cores for each worker.  [default: an even share]")
    ] = None,
    frames: options.Frames = ":",
    formats: options.Formats = None,
    settings: options.Settings = None,
    resume: Annotated[bool, typer.Option("--resume", hidden=True)] = False,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Do finished videos again.")] = False,
    **choices: Any,
) -> None:
    from masktrail.batch import TABLE_FILE, Machines
    from masktrail.formats.columns import in_columns

    try:
        outcomes = job(
            videos,
            output=options.output_of(output, formats, resume, overwrite),
            frames=Span.parse(frames),
            machines=Machines(address, workers, cores),
            report=_report,
            settings=options.settings_of(settings),
            **choices,
        )
    except KeyboardInterrupt:
        typer.echo(
            "Stopped. Finished work is kept: repeat the command, without --overwrite, to go on.", err=True
        )
        raise
    rows = [("video", "status", "run", "frames", "seconds", "objects"), *map(_row, outcomes)]
    notes = [[str(each.video), note] for each in outcomes for note in each.notes]
    statuses = [outcome.status for outcome in outcomes]
    tally = ", ".join(f"{statuses.count(status)} {status}" for status in _STATUSES if status in statuses)
    labels = ["", *(by_label(outcome.objects) for outcome in outcomes)]
    table = [line + more for line, more in zip(in_columns(rows, names=3), labels, strict=True)]
    for line in *table, "", *(in_columns(notes, names=2) if notes else ()):
        typer.echo(line.rstrip())
    typer.echo(f"{several(len(outcomes), 'video')}: {tally}\n  {output / TABLE_FILE}")
    if "failed" in statuses:
        raise typer.Exit(1)


def _report(outcome: "Outcome", count: int, total: int) -> None:
    if outcome.status != "skipped":
        typer.echo(f"[{count}/{total}] {outcome.status}: {str(outcome.video)!r}", err=True)


def _row(outcome: "Outcome") -> tuple[str, ...]:
    if outcome.status == "failed":
        return str(outcome.video), outcome.status, "", "", "", ""
    numbers = str(outcome.frames), f"{outcome.seconds:.1f}", str(sum(outcome.objects.values()))
    return str(outcome.video), outcome.status, outcome.folder.name, *numbers


def _with_options_of(single: Callable[..., None]) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Give a command the options of every batch, and those of the command for a `single` video."""

    def extend(command: Any) -> Any:
        parameters: dict[str, inspect.Parameter] = {}
        for function in single, _run, command:
            for name, parameter in inspect.signature(function).parameters.items():
                if name not in ("job", "choices", "video", "mask", "explain"):
                    parameters[name] = parameter.replace(kind=parameter.KEYWORD_ONLY)
        command.__signature__ = inspect.Signature(list(parameters.values()))
        command.__annotations__ = {name: parameter.annotation for name, parameter in parameters.items()}
        return command

    return extend


@app.command("follow", cls=FollowCommand)
@_with_options_of(follow)
def follow_many(
    context: typer.Context,
    prompts: Annotated[
        Path | None,
        typer.Option(
            "--prompts",
            "--mask",
            metavar="DIR|FILE",
            help="A folder with prompts named after each video, or one file.  [default: beside each video]",
        ),
    ] = None,
    **choices: Any,
) -> None:
    """Follow objects in many videos. --box and --point are the same for all."""
    from masktrail.batch import follow_batch

    typed = typed_prompts(context, choices.pop("box"), choices.pop("point"))
    if typed and prompts:
        raise MasktrailError("choose between --prompts and --box or --point")
    _run(partial(follow_batch, prompts=typed or prompts), **choices)


@app.command("detect")
@_with_options_of(detect)
def detect_many(**choices: Any) -> None:
    """Find, outline and track every object of some classes in many videos."""
    from masktrail.batch import detect_batch
    from masktrail.detect import Line, Zone

    lines = [Line(*points_and_name(text)) for text in choices.pop("line") or ()]
    zones = [Zone(*points_and_name(text)) for text in choices.pop("zone") or ()]
    _run(detect_batch, lines=lines, zones=zones, **choices)
