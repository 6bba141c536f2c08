import json
import os
import shutil
import subprocess
import sys
import zipfile

import pytest

import support
from support import ROOT


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    """Built from the source distribution, so that a file missing from either shows."""
    folder = tmp_path_factory.mktemp("wheel")
    hatchling = [sys.executable, "-P", "-m", "hatchling", "build", "-d", folder, "-t"]
    subprocess.run([*hatchling, "sdist"], cwd=ROOT, check=True)
    shutil.unpack_archive(next(folder.glob("*.tar.gz")), folder / "source", filter="data")
    subprocess.run([*hatchling, "wheel"], cwd=next((folder / "source").iterdir()), check=True)
    return next(folder.glob("*.whl"))


def test_a_wheel_screens_outside_the_checkout_and_holds_the_boards_library(wheel, tmp_path):
    zipfile.ZipFile(wheel).extractall(tmp_path)
    assert (tmp_path / "edgevoice/core/lib/linux-neon.so").is_file()
    assert (tmp_path / "edgevoice_export/flash").is_dir()
    # -S leaves out the editable install, so the dependencies' folders are named by hand.
    search_path = os.pathsep.join(
        [str(tmp_path), *(folder for folder in sys.path if "site-packages" in folder)]
    )
    command = [sys.executable, "-S", "-m", "edgevoice", "screen", ROOT / "examples", "--json"]
    printed = subprocess.check_output(command, cwd=tmp_path, env={**os.environ, "PYTHONPATH": search_path})
    assert [json.loads(line)["decision"] for line in printed.splitlines()] == ["normal", "pathological"]


def test_python_m_build_says_what_to_use_instead():
    done = subprocess.run([sys.executable, "-m", "build"], cwd=ROOT, capture_output=True, text=True)
    assert "pyproject-build" in done.stderr


def test_screening_imports_nothing_of_the_workstation():
    imported = support.run_edgevoice(
        "screen", ROOT / "examples", env={**os.environ, "PYTHONPROFILEIMPORTTIME": "1"}
    ).stderr
    assert "soundfile" in imported
    assert not any(
        name in imported for name in ("scipy", "edgevoice_export", "sounddevice", "aiohttp", "onnxruntime")
    )
