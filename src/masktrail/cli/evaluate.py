"""`masktrail eval`: score predictions against ground truth."""

import json
import warnings
from collections.abc import Callable
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from masktrail.core import Clip, MasktrailError, MasktrailWarning, Span


class Kind(StrEnum):
    VOS = "vos"
    VIS = "vis"
    MOT = "mot"


_OWN_OPTIONS = {
    Kind.VOS: {"seen"},
    Kind.VIS: {"classes", "class_agnostic", "max_tracks"},
    Kind.MOT: {"classes", "class_agnostic"},
}

Format = Annotated[str | None, typer.Option(metavar="FORMAT", help="Only needed if the layout is ambiguous.")]


def evaluate(
    kind: Annotated[Kind, typer.Argument(show_default=False)],
    truth: Annotated[
        Path, typer.Option("--gt", metavar="PATH", help="The ground truth, in any readable format.")
    ],
    predictions: Annotated[
        list[Path],
        typer.Option(
            "--pred", metavar="PATH", help="A run, or results in any readable format. Repeat to compare."
        ),
    ],
    json_file: Annotated[
        Path | None, typer.Option("--json", metavar="FILE", help="Write the unrounded scores here.")
    ] = None,
    report: Annotated[Path | None, typer.Option(metavar="FILE.html", help="Write a page of charts.")] = None,
    frames: Annotated[str, typer.Option(metavar="START:STOP[:STEP]", help="Score only these frames.")] = "",
    classes: Annotated[
        str,
        typer.Option(metavar="NAME,...", help="vis, mot: score only these. car+van makes one class of two."),
    ] = "",
    class_agnostic: Annotated[
        bool, typer.Option("--class-agnostic", help="vis, mot: let any class match any other.")
    ] = False,
    max_tracks: Annotated[
        int | None,
        typer.Option(
            min=100, metavar="N", help="vis: how many of a video's best tracks count.  [default: 100]"
        ),
    ] = None,
    seen: Annotated[
        str, typer.Option(metavar="NAME,...", help="vos: the training classes, if not YouTube-VOS's.")
    ] = "",
    video: Annotated[
        Path | None, typer.Option(metavar="PATH", help="The footage, if the labels do not lead to it.")
    ] = None,
    gt_from: Format = None,
    pred_from: Format = None,
) -> None:
    """Score predictions against ground truth.

    \b
    vos  J and F of followed objects, as in DAVIS and YouTube-VOS
    vis  video AP and AR, and what each type of error costs
    mot  HOTA, DetA, AssA, MOTA, IDF1 and identity switches
    """
    from masktrail import metrics
    from masktrail.formats.staging import staged
    from masktrail.metrics.presentation import as_plain_text

    span = Span.parse(frames) if frames else None
    options = _options_for(
        kind, classes=_names(classes), class_agnostic=class_agnostic, max_tracks=max_tracks, seen=_names(seen)
    )
    _check_outputs(json_file, report)
    score: Callable[..., metrics.Scores] = getattr(metrics, f"score_{kind}")
    with warnings.catch_warnings(record=True) as caught:
        labels = _read(truth, gt_from, "--gt-from", media=video)
        pairs = {
            str(path): metrics.pair_clips(labels, _read(path, pred_from, "--pred-from", like=labels))
            for path in predictions
        }
        _check_comparable(pairs, span)
        results = {name: score(each, frames=span, **options) for name, each in pairs.items()}
    notes = list(dict.fromkeys(str(warning.message) for warning in caught))
    print(as_plain_text(results))
    for note in notes:
        warnings.warn(note, MasktrailWarning, stacklevel=1)
    if json_file:
        by_name = {name: scores.to_json() for name, scores in results.items()}
        content = by_name if len(by_name) > 1 else by_name.popitem()[1]
        with staged(json_file) as file:
            file.write_text(json.dumps(content, indent=2) + "\n")
    if report:
        from masktrail.metrics.report import render_report

        page = render_report(results, f"{truth}, frames {span}" if span else str(truth), notes)
        with staged(report) as file:
            file.write_text(page, "utf-8", "replace")


def _read(source: Path, format: str | None, option: str, **context: Any) -> list[Clip]:
    """Messages name `--from`, which here is one `option` for each side."""
    from masktrail.formats import read

    try:
        return read(source, format, **context)
    except MasktrailError as error:
        raise MasktrailError(str(error).replace(" --from", f" {option}")) from error


def _names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",") if name.strip()]


def _options_for(kind: Kind, **options: Any) -> dict[str, Any]:
    given = {name: value for name, value in options.items() if value}
    if foreign := given.keys() - _OWN_OPTIONS[kind]:
        raise MasktrailError(f"`eval {kind}` does not take --{min(foreign).replace('_', '-')}")
    return given | {"parallel": True} if kind == Kind.VOS else given


def _check_comparable(pairs: dict[str, list[tuple[Clip, Clip]]], frames: Span | None) -> None:
    """Figures that stand side by side must be of the same footage."""
    covered = {
        name: [(truth.name, frames or prediction.span) for truth, prediction in each]
        for name, each in pairs.items()
    }
    first, *others = covered
    for other in others:
        if covered[other] != covered[first]:
            raise MasktrailError(
                f"{first} and {other} cover different parts of the truth; narrow it with --frames or --gt"
            )


def _check_outputs(json_file: Path | None, report: Path | None) -> None:
    """An output replaces only an earlier one, so that a slip of the keyboard cannot cost a file of labels."""
    if json_file and report and json_file.resolve() == report.resolve():
        raise MasktrailError(f"--json and --report both name {report}")
    marks = (
        (json_file, (b'"overall": {', b'"summary": {', b'"combined": {')),
        (report, (b'content="masktrail"',)),
    )
    for path, signs in marks:
        if path and path.exists():
            if not path.is_file():
                raise MasktrailError(f"{path} is not a file")
            with path.open("rb") as file:
                start = file.read(4096)
            if start.strip() and not any(sign in start for sign in signs):
                raise MasktrailError(f"{path} exists and does not hold earlier scores; choose another name")
