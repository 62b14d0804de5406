"""The routes that edit the run, and those that start and stop its jobs."""

import warnings
from collections.abc import Sequence
from typing import Annotated, Any

from fastapi import APIRouter, Body
from pydantic import validate_call

from masktrail.core import MasktrailError, MasktrailWarning, Span
from masktrail.edit import Editor, Watch
from masktrail.studio.jobs import Jobs

_OF_MASKS = "prompt", "paint", "delete", "merge", "split", "swap", "undo", "redo"
_OTHERS = "describe", "mark_complete", "unmark"


def routes(editor: Editor, jobs: Jobs, detectors: Sequence[str]) -> APIRouter:
    router = APIRouter()
    edits = {name: validate_call(getattr(editor, name)) for name in (*_OF_MASKS, *_OTHERS)}

    @router.post("/edits/{name}")
    def edit(name: str, arguments: dict[str, Any]) -> dict[str, Any]:
        """Call the `Editor` method of that name. The answer comes once the edit is on the disk."""
        if name not in edits:
            raise MasktrailError(f"there is no edit {name!r}")
        with jobs.editing(masks=name in _OF_MASKS):
            return {"result": edits[name](**arguments)}

    @router.post("/jobs/follow")
    def follow(ids: list[int], index: Annotated[int, Body()], to: Annotated[int, Body()]) -> None:
        jobs.start("follow", lambda watch: editor.follow(ids, index, to, watch))

    @router.post("/jobs/carry")
    def carry() -> None:
        jobs.start("carry", editor.carry)

    @router.post("/jobs/detect")
    def detect(
        frames: Span,
        model: Annotated[str, Body()],
        classes: Annotated[str | None, Body()] = None,
        min_score: Annotated[float | None, Body()] = None,
    ) -> None:
        if model not in detectors:
            raise MasktrailError(
                "that model is not on offer: name it with --detector when starting the studio"
            )

        def work(watch: Watch) -> list[str]:
            found = editor.detect(frames, watch=watch, model=model, classes=classes, min_score=min_score)
            return [f"found {found} new object{'s' * (found != 1)}"]

        jobs.start("detect", work)

    @router.post("/jobs/export")
    def export(format: Annotated[str, Body(embed=True)]) -> None:
        def work(watch: Watch) -> list[str]:
            with warnings.catch_warnings(record=True, action="always", category=MasktrailWarning) as caught:
                path = editor.export(format, watch)
            losses = [str(item.message) for item in caught or () if item.category is MasktrailWarning]
            return [f"wrote {path}", *losses]

        jobs.start("export", work)

    @router.post("/jobs/stop")
    def stop() -> None:
        jobs.stop()

    return router
