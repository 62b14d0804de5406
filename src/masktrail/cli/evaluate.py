"""`masktrail eval`: score predictions against ground truth."""

import json
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from masktrail.core import MasktrailError, Span

if TYPE_CHECKING:
    from masktrail.metrics.presentation import Scores

app = typer.Typer(help="Score predictions against ground truth.", no_args_is_help=True, rich_markup_mode=None)

Truth = Annotated[Path, typer.Option("--gt", help="The ground truth, in any readable format.")]
Predictions = Annotated[
    list[Path], typer.Option("--pred", help="A run, or results in any readable format. Repeat to compare.")
]
JsonFile = Annotated[Path | None, typer.Option("--json", help="Write the unrounded scores to this file.")]
ReportFile = Annotated[Path | None, typer.Option("--report", help="Write an HTML page to this file.")]
Frames = Annotated[str | None, typer.Option(metavar="START:STOP[:STEP]", help="Score only these frames.")]
Footage = Annotated[
    Path | None, typer.Option("--video", help="The footage, if the labels do not lead to it.")
]
Format = Annotated[str | None, typer.Option(metavar="FORMAT", help="Only needed if the layout is ambiguous.")]
Classes = Annotated[str, typer.Option(metavar="NAME,...", help="Score only these classes.")]
Agnostic = Annotated[bool, typer.Option("--class-agnostic", help="Let any class match any other.")]
Seen = Annotated[
    str, typer.Option(metavar="NAME,...", help="Classes seen in training, if not those of YouTube-VOS.")
]

_MOST_ROWS = 40


@app.command()
def vos(
    truth: Truth,
    predictions: Predictions,
    json_file: JsonFile = None,
    report: ReportFile = None,
    frames: Frames = None,
    seen: Seen = "",
    video: Footage = None,
    gt_from: Format = None,
    pred_from: Format = None,
) -> None:
    """J and F of followed objects, as in DAVIS and YouTube-VOS."""
    from masktrail.metrics import score_vos

    score = partial(score_vos, seen=_names(seen) or None, parallel=True)
    _evaluate(score, truth, predictions, json_file, report, frames, video, gt_from, pred_from)


def _add_track_command(name: str, summary: str) -> None:
    @app.command(name, help=summary)
    def command(
        truth: Truth,
        predictions: Predictions,
        json_file: JsonFile = None,
        report: ReportFile = None,
        frames: Frames = None,
        classes: Classes = "",
        class_agnostic: Agnostic = False,
        video: Footage = None,
        gt_from: Format = None,
        pred_from: Format = None,
    ) -> None:
        from masktrail.metrics import score_mot, score_vis

        scorers: dict[str, Callable[..., Scores]] = {"vis": score_vis, "mot": score_mot}
        score = partial(scorers[name], classes=_names(classes), class_agnostic=class_agnostic)
        _evaluate(score, truth, predictions, json_file, report, frames, video, gt_from, pred_from)


_add_track_command("vis", "Video AP and AR, and what each type of error costs.")
_add_track_command("mot", "HOTA, DetA, AssA, MOTA, IDF1 and identity switches.")


def _names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",") if name.strip()]


def _evaluate(
    score: Callable[..., "Scores"],
    truth: Path,
    predictions: list[Path],
    json_file: Path | None,
    report: Path | None,
    frames: str | None,
    video: Path | None,
    truth_format: str | None,
    predicted_format: str | None,
) -> None:
    from masktrail.formats import read
    from masktrail.formats.staging import staged
    from masktrail.metrics import pair_clips

    span = Span.parse(frames) if frames else None
    _check_outputs(json_file, report)
    labels = read(truth, truth_format, media=video)
    results = {
        str(path): score(pair_clips(labels, read(path, predicted_format, like=labels)), frames=span)
        for path in predictions
    }
    _show(results)
    with ExitStack() as outputs:
        if json_file:
            each = {name: scores.to_json() for name, scores in results.items()}
            content = each if len(each) > 1 else each.popitem()[1]
            outputs.enter_context(staged(json_file)).write_text(json.dumps(content, indent=2) + "\n")
        if report:
            from masktrail.metrics.report import render_report

            page = render_report(results, str(truth))
            outputs.enter_context(staged(report)).write_text(page, "utf-8", "replace")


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


def _show(results: Mapping[str, "Scores"]) -> None:
    """Plain columns, which keep every digit in a narrow terminal or a pipe. The summary comes last."""
    from masktrail.metrics.presentation import side_by_side

    summary, *details = side_by_side(results)
    method = "; ".join(dict.fromkeys(scores.method for scores in results.values()))
    for title, header, rows, names in [*details, summary._replace(title=f"{method}, in percent")]:
        lines = [
            ["".join(c if c.isprintable() else " " for c in cell) for cell in row] for row in [header, *rows]
        ]
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        print(f"\n{title}")
        for line in lines[: _MOST_ROWS + 1]:
            cells = (f"{cell:{'<' if i < names else '>'}{widths[i]}}" for i, cell in enumerate(line))
            print("  ".join(cells))
        if len(rows) > _MOST_ROWS:
            print(f"... and {len(rows) - _MOST_ROWS} more in --json and --report")
