"""The staff page: the kiosk's state, its checks and its few adjustments, behind a PIN."""

import asyncio
import datetime
import json
import os
import queue
import secrets
import time
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from aiohttp import web

from edgevoice.errors import EdgevoiceError
from edgevoice.files import write_atomically
from edgevoice.listen import doctor
from edgevoice.listen.events import Block, Notice, ToneAsked
from edgevoice.listen.outputs import Output, Wiring
from edgevoice.listen.pin import PinLock
from edgevoice.listen.sound import mixer
from edgevoice.listen.sound.check import Finding
from edgevoice.pages import render
from edgevoice.results.database import StoreError
from edgevoice.wording import LABELS

FOLDER = Path(__file__).with_name("static")
GUESSES_FILE_NAME = "pin-guesses"
# One of the installer's units sets the date that we leave for it, and another serves the stick.
DATE_UNIT = Path("/etc/systemd/system/edgevoice-set-date.path")
DATE_REQUEST_NAME = "set-date"
STICK_STATE = Path("/run/edgevoice-stick.json")
SESSION_S, CHECK_S, GAIN_STEP_PERCENT = 120, 8, 5
YEARS = range(2026, 2100)
COOKIE = "staff"

Form = Mapping[str, Any]


class StaffPage(Output):
    """It shows counts, and never a result. While it records for a check, no visit hears the microphone."""

    part = "staff page"
    notices = ()

    def __init__(self, wiring: Wiring, headers: Mapping[str, str]) -> None:
        self._wiring, self._config, self._headers = wiring, wiring.config, headers
        guesses_file = self._config.store_path.with_name(GUESSES_FILE_NAME)
        self._lock = PinLock(str(self._config.staff.pin_hash), guesses_file)
        self._token, self._expires_at = "", 0.0
        self._one_at_a_time = asyncio.Lock()
        self._recording: queue.SimpleQueue[Block] | None = None
        self._notice, self._findings = "", list[Finding]()
        self._actions: dict[str, Callable[[Form], str]] = {
            "check": self._check,
            "tone": self._play_tone,
            "gain": self._change_gain,
            "date": self._set_date,
        }
        self.routes = [web.get("/staff", self._show), web.post("/staff", self._act)]

    def handle(self, notice: Notice) -> None:
        """It is given none."""

    def withholds(self, block: Block) -> bool:
        if (recording := self._recording) is not None:
            recording.put(block)
        return recording is not None

    def _is_open(self, request: web.Request) -> bool:
        given = request.cookies.get(COOKIE, "").encode(errors="replace")
        if time.monotonic() > self._expires_at or not secrets.compare_digest(given, self._token.encode()):
            return False
        self._expires_at = time.monotonic() + SESSION_S
        return True

    async def _show(self, request: web.Request) -> web.Response:
        notice, self._notice = self._notice, ""
        if self._is_open(request):
            page = await asyncio.to_thread(self._overview, notice)
        else:
            page = render(FOLDER / "pin.html", notice=notice, wait_s=self._lock.wait_s)
        return web.Response(text=page, content_type="text/html", headers=self._headers)

    async def _act(self, request: web.Request) -> web.Response:
        form, response = await request.post(), web.Response(status=303, headers={"Location": "/staff"})
        action = str(form.get("action"))
        async with self._one_at_a_time:
            if action == "leave":
                self._expires_at, self._findings = 0, []
                response.headers["Location"] = "/"
            elif action == "open":
                self._notice = await _in_thread(self._open, form)
                if not self._notice:
                    response.set_cookie(COOKIE, self._token, path="/staff", httponly=True, samesite="Strict")
            elif action in self._actions and self._is_open(request):
                self._notice = await _in_thread(self._actions[action], form)
        return response

    def _open(self, form: Form) -> str:
        if not self._lock.opens(str(form.get("pin"))):
            return "That did not open the page."
        self._token, self._expires_at, self._findings = (
            secrets.token_hex(16),
            time.monotonic() + SESSION_S,
            [],
        )
        return ""

    def _overview(self, notice: str) -> str:
        health, today, stick = self._wiring.health, None, None
        with suppress(StoreError):
            today = health.store.day_counts()
        with suppress(OSError, ValueError):
            stick = json.loads(STICK_STATE.read_bytes())["state"]
        return render(
            FOLDER / "staff.html",
            notice=notice,
            health=health.summary(),
            today=today,
            labels=LABELS,
            stick=stick,
            findings=self._findings,
            gain_percent=mixer.gain_percent(self._config) if health.card is not None else None,
            now=datetime.datetime.now().astimezone(),
            years=YEARS if DATE_UNIT.exists() else None,
            has_broker=bool(self._config.mqtt.host),
            session_s=SESSION_S,
            check_s=CHECK_S,
            quiet_s=doctor.QUIET_S,
        )

    def _check(self, _: Form) -> str:
        blocks = self._recording = queue.SimpleQueue()

        def read(timeout_s: float) -> Block | None:
            with suppress(queue.Empty):
                return blocks.get(timeout=timeout_s)
            return None

        try:
            name = self._wiring.health.summary()["microphone"]
            heard = doctor.record(read, CHECK_S) if name else None
        finally:
            self._recording = None
        model, self._findings = doctor.check_setup(self._config)
        self._findings += doctor.check_blocks(heard, name or "The microphone", model)
        count = sum(finding.status != "ok" for finding in self._findings)
        return f"The checks found {count} to look at." if count else "All checks passed."

    def _play_tone(self, _: Form) -> str:
        if not self._config.speaker.tones:
            return "Tones are turned off in the settings."
        self._wiring.outputs.send(ToneAsked())
        return "The test tone is three rising notes. If you heard none, check the speaker."

    def _change_gain(self, form: Form) -> str:
        step = GAIN_STEP_PERCENT if form.get("way") == "up" else -GAIN_STEP_PERCENT
        percent = min(max(mixer.gain_percent(self._config) + step, 0), 100)
        if (card := self._wiring.health.card) is None:
            return "This microphone's gain is set in the computer's sound settings."
        done = mixer.prepare_microphone(card, percent)
        mixer.remember_gain(self._config, percent)
        return done

    def _set_date(self, form: Form) -> str:
        try:
            year, month, day, hour, minute = (
                int(form[part]) for part in ("year", "month", "day", "hour", "minute")
            )
            moment = datetime.datetime(YEARS[YEARS.index(year)], month, day, hour, minute)
        except (KeyError, TypeError, ValueError, OverflowError):
            return "There is no such date."
        request = Path(os.environ.get("RUNTIME_DIRECTORY", "/run/edgevoice"), DATE_REQUEST_NAME)
        write_atomically(request, b"%d" % moment.timestamp())
        for _ in range(50):
            time.sleep(0.1)
            if abs(time.time() - moment.timestamp()) < 60 and not request.exists():
                return "The date is set."
        request.unlink(missing_ok=True)  # or a stale time would be set later
        return "The date could not be set."


def _in_thread(action: Callable[[Form], str], form: Form) -> Awaitable[str]:
    """Off the page's loop, which also serves the visitors. A fault becomes the notice."""

    def guarded() -> str:
        try:
            return action(form)
        except (EdgevoiceError, OSError) as error:
            return f"That failed: {getattr(error, 'strerror', None) or error}"

    return asyncio.to_thread(guarded)
