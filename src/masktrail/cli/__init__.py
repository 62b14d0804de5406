"""The command line. Each command imports its job when called, so that `--help` answers at once."""

import io
import re
import sys
import warnings

import typer

from masktrail.cli import batch, convert, demo, detect, evaluate, export, follow, studio, train
from masktrail.core import MasktrailError, MasktrailWarning

app = typer.Typer(
    help="Give every object in a video a mask and an identity that lasts.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command()(demo.demo)
app.command(cls=follow.FollowCommand)(follow.follow)
app.command()(detect.detect)
app.command()(studio.studio)
app.command(cls=train.TrainCommand)(train.train)
app.command()(export.export)
app.add_typer(batch.app, name="batch")
app.command()(convert.convert)
app.command()(convert.info)
app.command("eval")(evaluate.evaluate)


def main(arguments: list[str] | None = None) -> None:
    """Run a command. A fault of the input or the surroundings ends in one line and a non-zero exit."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    with warnings.catch_warnings():
        warnings.simplefilter("default", MasktrailWarning)
        warnings.showwarning = lambda message, *_, **__: _say(f"warning: {message}")
        try:
            app(arguments, prog_name="masktrail")
        except MasktrailError as error:
            _say(f"error: {error}")
            sys.exit(1)
        except OSError as error:
            _say(f"error: {error.filename}: {error.strerror}" if error.filename else f"error: {error}")
            sys.exit(1)


def _say(message: str) -> None:
    from tqdm import tqdm

    # A URL that was given where a path belongs comes back in messages, with one slash and any password.
    message = re.sub(r"\b(https?|rtmps?|rtsps?|srt):/(?!/)\S+", r"\1://...", message, flags=re.IGNORECASE)
    tqdm.write(" ".join(message.splitlines()), file=sys.stderr)  # It goes above a progress bar.
