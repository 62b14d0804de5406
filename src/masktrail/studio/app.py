"""The web application: the page's files, and the routes that it calls."""

import mimetypes
import secrets
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from fastapi import Depends, FastAPI, Header, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles
from pydantic import ValidationError

from masktrail.core import MasktrailError
from masktrail.edit import Editor
from masktrail.models.detector import DEFAULT_DETECTOR
from masktrail.studio import changing, downloading, viewing
from masktrail.studio.guard import Guard
from masktrail.studio.jobs import Jobs


def create_app(
    editor: Editor, jobs: Jobs, token: str | None = None, detectors: Sequence[str] = ()
) -> FastAPI:
    """The page can name no path or model of its own: only frames, objects, formats and these `detectors`."""
    serving = secrets.token_hex(8)
    detectors = list(dict.fromkeys([*detectors, DEFAULT_DETECTOR, "aerial"]))

    async def same_server(x_serving: Annotated[str, Header()] = serving) -> None:
        """A page that was left open must not edit another run that has come to its port."""
        if x_serving != serving:
            raise _Restarted

    app = FastAPI(openapi_url=None, dependencies=[Depends(same_server)])
    app.include_router(
        viewing.routes(editor, jobs, {"serving": serving, "detectors": detectors}), prefix="/api"
    )
    app.include_router(changing.routes(editor, jobs, detectors), prefix="/api")
    app.include_router(downloading.routes(editor), prefix="/api")
    # Windows takes this from its registry, where it is often text/plain, which browsers do not run.
    mimetypes.add_type("text/javascript", ".js")
    app.mount("/", StaticFiles(directory=Path(__file__).with_name("static"), html=True))
    for kind in MasktrailError, OSError, RequestValidationError, ValidationError, _Restarted:
        app.add_exception_handler(kind, _refusal)
    app.add_middleware(Guard, token=token)
    return app


class _Restarted(Exception):
    pass


async def _refusal(_: Request, error: Exception) -> JSONResponse:
    if isinstance(error, _Restarted):
        return JSONResponse({"error": "the studio was restarted"}, 409)
    if isinstance(error, RequestValidationError | ValidationError):
        first = error.errors()[0]
        return JSONResponse({"error": f"{first['loc']!a}: {first['msg']}"}, 422)
    return JSONResponse({"error": str(error).encode(errors="replace").decode()}, 400)
