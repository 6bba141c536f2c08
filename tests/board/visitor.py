"""Runs on the emulated board: starts a visit on the page's socket, answers no, and prints each step."""

import asyncio
import sys

sys.path.insert(0, "/opt/edgevoice/current/libraries")
import aiohttp

ORIGIN = "http://127.0.0.1:8750"
TOUCHES = {"question": "no", "choice": "again"}


async def visit():
    async with (
        aiohttp.ClientSession() as session,
        session.ws_connect(f"{ORIGIN}/socket", origin=ORIGIN) as page,
    ):
        await page.send_str("start")
        last = None
        async for message in page:
            view = message.json()
            phase = view.get("phase")
            if last is None and phase in (None, "away", "idle", "result"):
                continue
            if (step := f"{phase} {view['place']['number']}") != last:
                print(last := step, flush=True)
                if phase in TOUCHES:
                    await page.send_str(TOUCHES[phase])
                if phase in ("result", "idle"):
                    return


asyncio.run(visit())
