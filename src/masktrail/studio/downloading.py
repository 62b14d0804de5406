"""The routes that hand out exported files. They are asked for by format, never by path."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from zipfile import ZipFile

from fastapi import APIRouter
from fastapi.responses import FileResponse
from starlette.background import BackgroundTask

from masktrail.core import MasktrailError
from masktrail.edit import Editor, exporting


def routes(editor: Editor) -> APIRouter:
    router = APIRouter()

    @router.get("/exports")
    def exports() -> list[dict[str, Any]]:
        outdated = exporting.outdated(editor.run)
        made = exporting.exported(editor.run).items()
        return [
            {"format": format, "name": path.name, "outdated": format in outdated} for format, path in made
        ]

    @router.get("/exports/{format}")
    def download(format: str) -> FileResponse:
        if not (path := exporting.exported(editor.run).get(format)):
            raise MasktrailError(f"the run has not been exported as {format!r}")
        if path.is_file():
            return FileResponse(path, filename=path.name)
        scratch = TemporaryDirectory(prefix="masktrail-")
        zipped = Path(scratch.name, f"{path.name}.zip")
        with ZipFile(zipped, "w") as archive:
            for file in sorted(path.rglob("[!.]*")):
                if file.is_file() and file.resolve().is_relative_to(path):
                    archive.write(file, file.relative_to(path))
        return FileResponse(zipped, filename=zipped.name, background=BackgroundTask(scratch.cleanup))

    return router
