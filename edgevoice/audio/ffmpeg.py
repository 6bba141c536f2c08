"""What phones and browsers record, decoded by ffmpeg where it is installed."""

import os
import re
import shlex
import shutil
import struct
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO

import numpy as np

from edgevoice.audio.lossy import LOSSY_COMMENT, Coding
from edgevoice.audio.source import BLOCK_SAMPLES, Blocks, Source
from edgevoice.errors import AudioError
from edgevoice.limits import check_audio

AU_HEADER = struct.Struct(">4xI8xII")  # where the samples start, the rate and the channel count
LOSSLESS = ("pcm_s16", "pcm_s24", "pcm_s32", "pcm_f", "alac", "flac", "wmalossless")
CODING_NAMES = {"aac (LC)": "AAC", "opus": "Opus"}
MP4_INDEX_BYTES = 1 << 19


def open_with_ffmpeg(path: Path, demuxer: str, cleanup: ExitStack) -> Source:
    """The caller names the demuxer, so a playlist in disguise cannot make ffmpeg open anything else."""
    program = shutil.which("ffmpeg")
    if program is None:
        raise AudioError(f"This format needs ffmpeg. Install it, or convert the file: {_conversion(path)}")
    command = [
        *(program, "-nostdin", "-hide_banner", "-nostats", "-xerror", "-protocol_whitelist", "file"),
        *("-f", demuxer, "-i", f"file:{path.resolve()}", "-map", "0:a:0", "-map_metadata", "-1"),
        *("-c:a", "pcm_f32be", "-f", "au", "pipe:1"),
    ]
    unread = [cleanup.enter_context(_decoding(command))]
    source = unread[0]

    def blocks() -> Blocks:
        return (unread.pop() if unread else cleanup.enter_context(_decoding(command))).blocks()

    return source._replace(blocks=blocks)


def _conversion(path: Path) -> str:
    target = path.with_suffix(".converted.wav" if path.suffix.lower() == ".wav" else ".wav")
    comment = [] if _is_apple_lossless(path) else ["-metadata", f"comment={LOSSY_COMMENT}"]
    words = ["ffmpeg", "-i", str(path.absolute()), *comment, str(target.absolute())]
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)


def _is_apple_lossless(path: Path) -> bool:
    """An M4A names its coding in its index, which is at one end of the file."""
    with path.open("rb") as stream:
        head = stream.read(MP4_INDEX_BYTES)
        stream.seek(max(0, path.stat().st_size - MP4_INDEX_BYTES))
        return re.search(rb"stsd.{12}alac", head + stream.read(), re.DOTALL) is not None


@contextmanager
def _decoding(command: list[str]) -> Iterator[Source]:
    """One run of ffmpeg, whose blocks can be read once."""
    with (
        tempfile.TemporaryFile("a+b") as log,
        subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=log) as process,
    ):
        try:
            yield _output_of(process, log)
        finally:
            process.kill()


def _output_of(process: "subprocess.Popen[bytes]", log: IO[bytes]) -> Source:
    output = process.stdout
    assert output is not None
    damaged = AudioError("The file is damaged, is cut short or has no sound: ffmpeg cannot decode it.")
    header = output.read(AU_HEADER.size)
    if len(header) < AU_HEADER.size:
        raise damaged
    start, rate, channels = AU_HEADER.unpack(header)
    output.read(start - AU_HEADER.size)

    log.seek(0)
    described = log.read(1 << 20).decode("ascii", "replace")
    if claimed := re.search(r"^  Duration: (\d+):(\d+):(\d+)", described, re.MULTILINE):
        check_audio((int(claimed[1]) * 3600 + int(claimed[2]) * 60 + int(claimed[3])) * rate, rate)
    mapping = re.search(r"^  Stream #0:\d+ -> #0:0 \((\w+)", described, re.MULTILINE)
    is_lossless = mapping and mapping[1].startswith(LOSSLESS)
    sound = re.search(
        r"^  Stream #0:.*?: Audio: (aac \(LC\)|opus)?(?:.*, (\d+) kb/s)?", described, re.MULTILINE
    )
    name, kbps = sound.groups("0") if sound else ("", "0")
    coding = Coding(CODING_NAMES.get(name, "unknown"), int(kbps) / channels)

    def blocks() -> Blocks:
        while content := output.read(BLOCK_SAMPLES // channels * channels * 4):
            yield np.frombuffer(content, ">f4", len(content) // (4 * channels) * channels).reshape(
                -1, channels
            )
        if process.wait():
            raise damaged

    return Source(rate, channels, blocks, None, lossy=not is_lossless, coding=lambda: coding)
