"""Fuzzes the model reader and the scorers, resealing each input so that it gets past the checksum."""

import struct
import sys
import tempfile
import zlib
from pathlib import Path

import atheris
import numpy as np

with atheris.instrument_imports(include=["edgevoice"]):
    from edgevoice import blob
    from edgevoice.errors import EdgevoiceError
    from edgevoice.model import Model, find_model
    from edgevoice.scorers import gmm_hos, hmm, measures  # noqa: F401

SEEDS = [*Path(__file__).parents[1].glob("model/released/*.evm"), find_model(None)]
VOWEL = (np.arange(10000) / 200 % 1 + np.random.default_rng(0).normal(-0.5, 0.02, 10000)).astype(np.float32)


def load_and_score(content):
    checked = struct.pack("<I", len(content)) + content[20:]
    for candidate in content[12:], struct.pack("<I", zlib.crc32(checked)) + checked:
        try:
            model = Model(blob.decode(content[:12] + candidate), "fuzzed")
            assert np.isfinite(model.score(VOWEL, 25000))
        except EdgevoiceError:
            pass


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as corpus:
        for index, seed in enumerate(SEEDS):
            Path(corpus, str(index)).write_bytes(seed.read_bytes())
        atheris.Setup([*sys.argv, corpus], load_and_score)
        atheris.Fuzz()
