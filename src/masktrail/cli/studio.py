"""`masktrail studio`."""

from typing import Annotated

import typer

from masktrail.cli import options
from masktrail.core.extras import require


def studio(
    output: options.Folder,
    video: Annotated[
        str | None,
        typer.Argument(
            metavar="VIDEO", help="A video, a folder of images or an image.  [default: the run's own]"
        ),
    ] = None,
    port: Annotated[
        int | None,
        typer.Option(metavar="N", min=0, max=65535, help="The port.  [default: 8765, or any that is free]"),
    ] = None,
    no_browser: Annotated[bool, typer.Option("--no-browser", help="Only print the address.")] = False,
    host: Annotated[
        str, typer.Option(metavar="ADDRESS", help="Any but a loopback address gets a token.")
    ] = "127.0.0.1",
    stills: Annotated[
        bool, typer.Option("--stills", help="A new run's images are unrelated photos.")
    ] = False,
    detector: Annotated[
        list[str] | None, typer.Option(metavar="NAME|DIR", help="A further model to detect with. Repeatable.")
    ] = None,
    preset: Annotated[str, typer.Option(metavar="fast|balanced|best", help="As for follow.")] = "balanced",
    model: Annotated[str, typer.Option(metavar="NAME|DIR", help="A SAM 2.1 model.")] = options.SAM,
    device: options.Device = "auto",
) -> None:
    """Label a video, or correct a run, in the browser."""
    require("studio", "fastapi", "uvicorn")
    import webbrowser
    from threading import Thread

    from masktrail.edit import Editor, exporting
    from masktrail.studio import serve

    def announce(url: str) -> None:
        typer.echo(f"The studio is at {url}\nEvery edit is saved in {output} at once. Ctrl-C ends it.")
        if not no_browser:
            # A browser in the terminal would not return until it has had its page.
            Thread(target=webbrowser.open, args=[url], daemon=True).start()

    with Editor(video, output, stills=stills, model=model, preset=preset, device=device) as editor:
        serve(editor, announce, host=host, port=port, detectors=detector or ())
        if outdated := exporting.outdated(editor.run):
            typer.echo(f"Exported before the last edit: {', '.join(path.name for path in outdated.values())}")
