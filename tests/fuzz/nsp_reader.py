"""Fuzzes the NSP and WAV readers, which share their chunk code.

pip install atheris
python tests/fuzz/nsp_reader.py -max_total_time=600 -rss_limit_mb=512
"""

import io
import struct
import sys
import tempfile
from pathlib import Path

import atheris
import numpy as np

with atheris.instrument_imports(include=["edgevoice"]):
    from edgevoice.audio import nsp, read, wav
    from edgevoice.errors import AudioError

NSP_HEADER = b"FORMDS16\0\0\0\0HEDR\x20\0\0\0" + bytes(20) + struct.pack("<IIHH", 50000, 8, 1, 1)
SAMPLES = struct.pack("<I", 600) + bytes(range(200)) * 3
WAV_LAYOUT = b"fmt " + struct.pack("<IHHIIHH", 16, 1, 2, 8000, 48000, 6, 24)
SEEDS = [
    NSP_HEADER + b"SDAB" + SAMPLES,
    NSP_HEADER + b"NOTE\1\0\0\0a\0SDA_" + SAMPLES + b"SD_B" + SAMPLES,
    b"RIFF\0\0\0\0WAVE" + WAV_LAYOUT + b"data" + SAMPLES + b"LIST\4\0\0\0INFO",
    b"RF64\0\0\0\0WAVEds64\x10\0\0\0" + bytes(16) + WAV_LAYOUT + b"data\xff\xff\xff\xff" + SAMPLES,
]


def read_one(content):
    stream, size = io.BytesIO(content), len(content)
    for channel in (None, 2):
        try:
            is_nsp = content.startswith(nsp.MAGIC)
            source = nsp.open_nsp(stream, size, channel) if is_nsp else wav.open_wav(stream, size)
            if source:
                samples = read.decode(source, source.columns(channel))[0]
                assert samples.dtype == np.float32 and len(samples) <= size
        except AudioError:
            pass


if __name__ == "__main__":
    np.seterr(all="raise", under="ignore")
    with tempfile.TemporaryDirectory() as corpus:
        for index, seed in enumerate(SEEDS):
            Path(corpus, str(index)).write_bytes(seed)
        atheris.Setup([*sys.argv, corpus], read_one)
        atheris.Fuzz()
