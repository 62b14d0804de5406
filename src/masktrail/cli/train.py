"""`masktrail train`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from masktrail.cli import options
from masktrail.cli.progress import progress_bar, several


class TrainCommand(typer.core.TyperCommand):
    """Lets one `--data` or `--video` take several paths, as a shell's pattern gives them."""

    def parse_args(self, context: Any, arguments: list[str]) -> list[str]:
        spelled: list[str] = []
        for argument in arguments:
            more = len(spelled) > 1 and spelled[-2] in ("--data", "--video") and not argument.startswith("-")
            spelled += [spelled[-2], argument] if more else [argument]
        return super().parse_args(context, spelled)


def train(
    model: Annotated[str, typer.Argument(metavar="ht-vis|shape-motion|motion", help="What to train.")],
    data: Annotated[
        list[Path], typer.Option(metavar="PATH...", help="Labels in any readable format, or runs.")
    ],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="DIR", help="The folder for the model.")],
    video: Annotated[
        list[Path] | None,
        typer.Option(metavar="PATH...", help="The footage of each --data, if it is not found."),
    ] = None,
    classes: Annotated[
        list[str] | None, typer.Option(metavar="NAME,...", help="Only these; car+van makes one class of two.")
    ] = None,
    labels: Annotated[
        str | None,
        typer.Option(
            metavar="complete|partial", help="Whether every object is labelled.  [default: by the source]"
        ),
    ] = None,
    held_out: Annotated[
        float | None,
        typer.Option(
            metavar="SHARE", help="The videos kept to validate on.  [default: the val split, or 0.15]"
        ),
    ] = None,
    init: Annotated[
        str | None, typer.Option(metavar="MODEL", help="A model to start from, such as aerial.")
    ] = None,
    size: Annotated[str | None, typer.Option(metavar="lite|paper", help="[default: lite]")] = None,
    recipe: Annotated[str, typer.Option(metavar="quick|paper", help="The schedule.")] = "quick",
    settings: Annotated[
        list[str] | None,
        typer.Option(
            "--set", metavar="NAME=VALUE", help="Change a setting of the model or the recipe. Repeatable."
        ),
    ] = None,
    steps: Annotated[
        int | None, typer.Option(metavar="N", help="The steps in all, over every stage.")
    ] = None,
    minutes: Annotated[
        float | None, typer.Option(metavar="M", help="Fit the schedule into this time.")
    ] = None,
    ablation: Annotated[
        bool,
        typer.Option(
            "--ablation", help="Train and score each row of the paper's ablation, with this budget each."
        ),
    ] = False,
    seed: Annotated[int, typer.Option(metavar="N", help="For the weights, the split and the samples.")] = 0,
    device: Annotated[str, typer.Option(metavar="D", help="auto, cpu, cuda or mps.")] = "auto",
    resume: options.Resume = False,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace an existing model.")] = False,
) -> None:
    """Train a model on your own labels."""
    from tqdm import tqdm

    from masktrail import train as training

    sources = training.Sources(data, video or (), classes or (), held_out, labels)
    changes = options.settings_of(settings)
    with progress_bar() as progress:
        asked = training.Options(
            size, recipe, init, changes, steps, minutes, seed, device, resume, overwrite, progress, tqdm.write
        )
        if ablation:
            tqdm.write(_as_table(training.ablate(model, sources, output, asked)))
        elif trained := training.train(model, sources, output, asked):
            scores = "".join(f"; {name} {value:.3f}" for name, value in trained.figures.items())
            tqdm.write(
                f"{trained.parameters / 1e6:.2f} M parameters, {several(trained.steps, 'step')}, "
                f"{trained.seconds / 60:.1f} minutes{scores}\n  {trained.folder}"
            )


def _as_table(rows: dict[str, dict[str, float]]) -> str:
    lines = [["", *figures] for figures in list(rows.values())[:1]]
    for name, figures in rows.items():
        lines.append(
            [name, *(f"{x:,}" if isinstance(x, int) else f"{100 * x:.1f}" for x in figures.values())]
        )
    return "\n".join(f"{name:<12}" + "".join(f"{cell:>12}" for cell in cells) for name, *cells in lines)
