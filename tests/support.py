"""What many tests need: the command line, real recordings and system programs."""

import ctypes.util
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
DATA = Path(os.environ.get("EDGEVOICE_DATA", ROOT.parent / "shared" / "data"))
EDGEVOICE = [sys.executable, "-m", "edgevoice"]


def missing(reason):
    """Skips the test, except where everything must be present."""
    if os.environ.get("EDGEVOICE_NO_SKIPS"):
        pytest.fail(reason)
    pytest.skip(reason)


def require_data():
    if not (DATA / "svd").is_dir():
        missing("needs the real recordings: set EDGEVOICE_DATA")
    return DATA


def reader_paths(speaker):
    """A rated person's vowel, and then three of their sentences."""
    from edgevoice_export.corpus.manifest import read_corpus

    (entry,) = (own for own in read_corpus(require_data() / "rated/manifest.csv") if own.speaker == speaker)
    return [entry.path, *(own.path for own in entry.speech[::2])]


def require_encoder():
    """The speech encoder's weights. The first call on a machine downloads them."""
    from edgevoice.errors import EncoderError
    from edgevoice.speech.encoder_source import encoder_weights

    try:
        return encoder_weights()
    except EncoderError as error:
        missing(f"needs the speech encoder: {error}")


def require_program(name):
    return shutil.which(name) or missing(f"needs the program {name}")


def require_library(name):
    return ctypes.util.find_library(name) or missing(f"needs the library lib{name}")


def run_edgevoice(*words, status=0, **options):
    """Runs the real command, and checks its exit status and that it shows no traceback."""
    done = subprocess.run(
        [*EDGEVOICE, *map(str, words)], capture_output=True, encoding="utf-8", timeout=600, **options
    )
    assert "Traceback" not in done.stderr, done.stderr
    assert done.returncode == status, done.stderr
    return done
