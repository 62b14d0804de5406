"""The routes that change nothing."""

import json
from dataclasses import asdict
from typing import Annotated, Any

import cv2
from fastapi import APIRouter, Query, Response

from masktrail.core import Instance
from masktrail.edit import Editor, exporting
from masktrail.edit.previews import halved
from masktrail.studio.jobs import Jobs

# Full colour resolution, so that an object of a few pixels keeps its own colour.
_JPEG = [cv2.IMWRITE_JPEG_QUALITY, 95, cv2.IMWRITE_JPEG_SAMPLING_FACTOR, cv2.IMWRITE_JPEG_SAMPLING_FACTOR_444]


def routes(editor: Editor, jobs: Jobs, about: dict[str, Any]) -> APIRouter:
    router, run, video = APIRouter(), editor.run, editor.video

    @router.get("/run")
    def describe_run() -> Response:
        stored = run.indices()
        return _json(
            **about,
            name=video.name,
            length=video.length,
            fps=video.fps,
            stills=editor.stills,
            brokeOff=video.broke_off,
            first=int(stored[0]) if len(stored) else 0,
            formats=exporting.FORMATS,
            training=exporting.training_command(run),
        )

    @router.get("/state")
    def state(since: int = -1) -> Response:
        """The job, and all that has changed after the revision `since`."""
        # First the job: if it is reported finished, its last frame is in the rest.
        job = jobs.latest and asdict(jobs.latest)
        with run.lock:
            changes = _changes(editor, since) if run.revision != since else {}
            return _json(job=job, modelReady=editor.segmenter.ready, revision=run.revision, **changes)

    @router.get("/frames/{index}")
    def frame(index: int, glance: bool = False, nearby: bool = False) -> Response:
        """A frame's objects. The options are as for `Reel.glance`, and the answer says what came of them."""
        jobs.note_use()
        picture = video.glance(index, nearby=nearby) if glance else video.picture(index)
        preview = picture.size != video.size and not editor.stills
        with run.lock:
            prompts = run.prompts(picture.index)
            return _json(
                index=picture.index,
                time=picture.time,
                name=picture.name,
                size=video.size if preview else picture.size,
                preview=preview,
                revision=run.revision,
                instances=[
                    _shown(item, prompts.get(item.id, {})) for item in editor.frame(picture.index).instances
                ],
                regions=(run.complete_regions or {}).get(picture.index, []),
            )

    @router.get("/frames/{index}/picture")
    def picture(
        index: int, halvings: Annotated[int, Query(ge=0, le=4)] = 0, preview: bool = False
    ) -> Response:
        small = video.previews.picture(index) if preview else None
        pixels = (small or video.picture(index)).pixels
        for _ in range(0 if small else halvings):
            pixels = halved(pixels)
        _, jpeg = cv2.imencode(".jpg", cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR), _JPEG)
        return Response(jpeg.tobytes(), media_type="image/jpeg")

    @router.post("/frames/{index}/prepare")
    def prepare(index: int) -> None:
        editor.segmenter.prepare(video.picture(index))

    @router.get("/doubts")
    def doubts(
        index: int, ids: Annotated[tuple[int, ...], Query()] = (), backwards: bool = False
    ) -> Response:
        found = editor.overview.next_doubts(index, ids, backwards=backwards)
        return _json(doubts=[doubt._asdict() for doubt in found])

    return router


def _changes(editor: Editor, since: int) -> dict[str, Any]:
    run = editor.run
    undo, redo = run.next_step(redo=False), run.next_step(redo=True)
    return {
        "ids": run.ids(),
        "tracks": [vars(track) for track in editor.overview.tracks(since)],
        "completeness": editor.overview.completeness(),
        "unchecked": run.unchecked,
        "corrected": sorted({correction.id for correction in run.corrections()}),
        "undo": undo and undo.title,
        "redo": redo and redo.title,
    }


def _shown(item: Instance, prompt: dict[str, Any]) -> dict[str, Any]:
    return {
        "id": item.id,
        "box": item.box,
        "score": item.score,
        "modelLabelled": item.model_labelled,
        "edges": item.mask and item.mask.edges.tolist(),
        "points": prompt.get("points", []),
        "negativePoints": prompt.get("negative_points", []),
    }


def _json(**content: Any) -> Response:
    """FastAPI's own conversion visits every number of a mask in Python."""
    return Response(json.dumps(content, separators=(",", ":")), media_type="application/json")
