"""When its microphone goes, PulseAudio moves a stream to another source and tells the program nothing."""

import json
import os
import shutil
import subprocess
import threading
from typing import Any


def _listing(kind: str) -> Any:
    try:
        done = subprocess.run(["pactl", "--format=json", "list", kind], capture_output=True, timeout=10)
        return json.loads(done.stdout.decode(errors="replace"))
    except (OSError, ValueError, subprocess.TimeoutExpired):
        return []


def _own_source() -> int | None:
    for stream in _listing("source-outputs"):
        if stream["properties"].get("application.process.id") == str(os.getpid()):
            return int(stream["source"])
    return None


class SourceWatch:
    """Make it once the stream is open. It does nothing unless that stream goes through PulseAudio."""

    def __init__(self) -> None:
        self.has_moved = False
        self.name: str | None = None
        self._process: subprocess.Popen[bytes] | None = None
        self._source = _own_source() if shutil.which("pactl") else None
        if self._source is None:
            return
        self.name = next((s["name"] for s in _listing("sources") if s["index"] == self._source), None)
        self._process = subprocess.Popen(
            ["pactl", "subscribe"],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | {"LC_ALL": "C"},
        )
        threading.Thread(target=self._watch, args=[self._process.stdout], name="pulse", daemon=True).start()

    def close(self) -> None:
        if self._process:
            self._process.kill()
            self._process.wait()

    def _watch(self, lines: Any) -> None:
        self._check()
        with lines:
            for line in lines:
                if b"'change' on source-output" in line or b"'remove' on source #" in line:
                    self._check()

    def _check(self) -> None:
        if _own_source() not in (self._source, None):
            self.has_moved = True
