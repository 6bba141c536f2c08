"""Serves the kiosk's page on loopback, and keeps it up to date over a WebSocket."""

import asyncio
import os
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any, get_args

from aiohttp import web
from aiohttp.typedefs import Handler

from edgevoice.errors import EdgevoiceError
from edgevoice.listen.events import Notice, NumberEntered, Touch, View
from edgevoice.listen.outputs import Output, Wiring
from edgevoice.listen.screens import screen_for
from edgevoice.listen.visit import FULL_VOWEL_S
from edgevoice.listen.words import SENTENCES, load_words

STATIC_FOLDER = Path(__file__).parents[1] / "static"
FILES = {
    "/": ("index.html", "text/html"),
    "/kiosk.css": ("kiosk.css", "text/css"),
    "/kiosk.js": ("kiosk.js", "text/javascript"),
    "/staff.css": ("staff.css", "text/css"),
    "/staff.js": ("staff.js", "text/javascript"),
}
HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'; base-uri 'none'",
    "Cache-Control": "no-store",
    "X-Content-Type-Options": "nosniff",
}
TOUCHES = {touch for kind in get_args(Touch) for touch in get_args(kind)}


class Touchscreen(Output):
    part = "page"
    notices = (View,)
    starts_visits = True

    def __init__(self, wiring: Wiring) -> None:
        config = self._config = wiring.config
        words = load_words(config.page.words)
        self._setup = {
            "words": words.texts,
            "lacking": words.lacking,
            "values": {
                "page.audio_kept": {"days": config.recordings.keep_days},
                "page.stored_days": {"days": config.results.keep_days},
            },
            "has_staff_page": bool(config.staff.pin_hash),
        }
        self._send = wiring.send_command
        self._view = View("away")
        self._wakers: set[asyncio.Event] = set()
        self._files = {
            path: ((STATIC_FOLDER / name).read_bytes(), kind) for path, (name, kind) in FILES.items()
        }
        application = web.Application(middlewares=[self._guard])
        routes = [web.get("/socket", self._socket), *(web.get(path, self._file) for path in FILES)]
        if config.staff.pin_hash:
            from edgevoice.listen.staff import StaffPage

            wiring.outputs.add(staff := StaffPage(wiring, HEADERS))
            routes += staff.routes
        application.add_routes(routes)
        self._loop = asyncio.new_event_loop()
        self._runner = web.AppRunner(application, access_log=None, shutdown_timeout=0.1)
        self._hosts: set[str] = set()
        threading.Thread(target=self._loop.run_forever, name="page", daemon=True).start()
        try:
            port = asyncio.run_coroutine_threadsafe(self._start(config.page.port), self._loop).result()
        except OSError as error:
            cause = os.strerror(error.errno or 0)
            raise EdgevoiceError(f"The page cannot use port {config.page.port}: {cause}.") from None
        self._hosts = {name + ("" if port == 80 else f":{port}") for name in ("127.0.0.1", "localhost")}
        self.url = f"http://127.0.0.1:{port}/"
        wiring.outputs.status("page", f"The page is at {self.url}", url=self.url)
        if words.warning:
            wiring.outputs.status("warning", words.warning)

    def handle(self, notice: Notice) -> None:
        assert isinstance(notice, View)
        self._view = notice
        for waker in tuple(self._wakers):
            self._loop.call_soon_threadsafe(waker.set)

    def close(self) -> None:
        with suppress(TimeoutError):
            asyncio.run_coroutine_threadsafe(self._runner.cleanup(), self._loop).result(2)
        self._loop.call_soon_threadsafe(self._loop.stop)

    async def _start(self, port: int) -> int:
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", port).start()
        return int(self._runner.addresses[0][1])

    @web.middleware
    async def _guard(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        """Keeps out other sites that are open in a browser on this machine, also after DNS rebinding."""
        host, origin = request.headers.get("Host"), request.headers.get("Origin")
        may_lack_origin = origin is None and request.method in ("GET", "HEAD") and request.path != "/socket"
        if host not in self._hosts or not (may_lack_origin or origin == f"http://{host}"):
            raise web.HTTPForbidden
        return await handler(request)

    async def _file(self, request: web.Request) -> web.Response:
        content, kind = self._files[request.path]
        return web.Response(body=content, content_type=kind, charset="utf-8", headers=HEADERS)

    async def _socket(self, request: web.Request) -> web.WebSocketResponse:
        socket = web.WebSocketResponse(max_msg_size=64, compress=False)
        await socket.prepare(request)
        waker = asyncio.Event()
        pushing = asyncio.create_task(self._push(socket, waker))
        self._wakers.add(waker)
        try:
            async for message in socket:
                if message.data in TOUCHES:
                    self._send(message.data)
                elif isinstance(message.data, str) and message.data.startswith("number "):
                    self._send(NumberEntered(message.data.removeprefix("number ")))
        finally:
            self._wakers.discard(waker)
            pushing.cancel()
        return socket

    async def _push(self, socket: web.WebSocketResponse, waker: asyncio.Event) -> None:
        """Sends only the latest view, so nothing piles up behind a slow browser."""
        with suppress(ConnectionError):
            await socket.send_json(self._setup)
            while True:
                await socket.send_json(self._drawing(self._view))
                await waker.wait()
                waker.clear()

    def _drawing(self, view: View) -> dict[str, Any]:
        return screen_for(view, self._config)._asdict() | {
            "phase": view.phase,
            "progress": view.sounding_s / FULL_VOWEL_S,
            "level": view.level,
            "place": {"number": view.sentence + 1, "count": len(SENTENCES)},
            "code": view.code,
            "remaining_s": view.remaining_s,
            "is_begun": view.is_begun,
        }
