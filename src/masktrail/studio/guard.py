"""Who may talk to the server, and what the page may load."""

import re
from secrets import compare_digest

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

# Any port, since a tunnel may come in on another. No other site can have these names resolve to itself.
_LOOPBACK = re.compile(r"(localhost|127(\.[0-9]{1,3}){3}|\[::1\])(:[0-9]+)?", re.IGNORECASE)
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


class Guard:
    """Lets in the studio's own page: by a loopback name or, if there is a `token`, by showing that."""

    def __init__(self, app: ASGIApp, token: str | None) -> None:
        self._app, self._token = app, token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        await (self._answer(Request(scope)) or self._app)(scope, receive, with_headers)

    def _answer(self, request: Request) -> Response | None:
        """What is said in place of the application's answer, if anything."""
        host, origin = request.headers.get("host", ""), request.headers.get("origin")
        is_page = request.scope["path"] == "/" and request.method == "GET"
        if not (self._token or _LOOPBACK.fullmatch(host)):
            return PlainTextResponse("The studio answers only as localhost.", 403)
        # A picture or a link on another site sends no origin, but the browser says where it came from.
        elsewhere = request.headers.get("sec-fetch-site", "none") not in ("none", "same-origin")
        if origin not in (None, f"http://{host}", f"https://{host}") or (elsewhere and not is_page):
            return PlainTextResponse("The studio answers only its own page.", 403)
        if not self._token:
            return None
        # Cookies are shared by all ports of a host, and so by all of its studios.
        cookie = f"masktrail-{(request.scope.get('server') or (0, 0))[1]}"
        if is_page and self._is_token(request.query_params.get("token")):
            response = RedirectResponse("/", 303)
            response.set_cookie(cookie, self._token, httponly=True, samesite="lax")
            return response
        if not self._is_token(request.cookies.get(cookie)):
            return PlainTextResponse("Open the address that the studio printed, with its token.", 403)
        return None

    def _is_token(self, text: str | None) -> bool:
        return bool(text and self._token and compare_digest(text.encode(), self._token.encode()))
