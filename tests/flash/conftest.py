"""A Debian mirror and a folder of wheels, both tiny and local, and `flash` pointed at them."""

import hashlib
import lzma
import os

import pytest

from edgevoice.cli.main import main
from edgevoice_export.flash import wheels
from flash.cards import FROM_IMAGER, run, write_files
from support import require_program

DEBS = {
    "libportaudio2": "Depends: libasound (>= 1), libjack2 | libjack-api\n",
    "libasound": "",
    "libjack2": "Pre-Depends: libopus:any\nProvides: libjack-api\n",
    "libopus": "Multi-Arch: allowed\n",
    "cage": "",
    "chromium": "Depends: a-font\n",
    "dejavu": "Provides: a-font (= 1)\n",
    "unrelated": "",
}
BROWSER_BYTES = 3_000_000
WHEELS = {
    **dict.fromkeys(["numpy", "cffi", "soundfile", "soxr", "sounddevice", "jinja2", "msgspec"], ""),
    **dict.fromkeys(["av", "gpiozero", "paho_mqtt", "onnxruntime", "yarl"], ""),
    "aiohttp": 'Requires-Dist: yarl; platform_machine == "aarch64" and python_version == "3.13"\n',
}


@pytest.fixture(scope="session")
def mirror(tmp_path_factory):
    require_program("dpkg-deb")
    folder, index = tmp_path_factory.mktemp("mirror"), ""
    (folder / "pool").mkdir()
    for name, relations in DEBS.items():
        control = f"Package: {name}\nVersion: 1+b1\nArchitecture: all\n{relations}"
        control += "Maintainer: none\nDescription: a test\n"
        content = "x" * (BROWSER_BYTES if name == "chromium" else 1)
        tree = write_files(
            tmp_path_factory.mktemp(name), {"DEBIAN/control": control, f"usr/share/{name}": content}
        )
        path = f"pool/{name}_1+b1_all.deb"
        run("dpkg-deb", "--root-owner-group", "-Znone", "--build", tree, folder / path, capture_output=True)
        deb = (folder / path).read_bytes()
        index += f"{control}Filename: {path}\nSize: {len(deb)}\nSHA256: {hashlib.sha256(deb).hexdigest()}\n\n"
    packed, name = lzma.compress(index.encode()), "main/binary-arm64/Packages.xz"
    release = f"SHA256:\n {hashlib.sha256(packed).hexdigest()} {len(packed)} {name}\n"
    write_files(folder / "dists/trixie", {"Release": release, name: ""})
    (folder / "dists/trixie" / name).write_bytes(packed)
    return folder


@pytest.fixture(scope="session")
def wheel_folder(tmp_path_factory):
    folder, tag = tmp_path_factory.mktemp("wheels"), "cp313-cp313-manylinux_2_28_aarch64"
    for name, needs in WHEELS.items():
        files = {
            f"stands_for_{name}.py": "",
            f"{name}-99.dist-info/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: 99\n{needs}",
            f"{name}-99.dist-info/WHEEL": f"Wheel-Version: 1.0\nTag: {tag}\n",
        }
        (folder / f"{name}-99-{tag}.whl").write_bytes(
            wheels.zipped({k: v.encode() for k, v in files.items()})
        )
    return folder


@pytest.fixture(scope="session")
def cache(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


@pytest.fixture
def flash(mirror, wheel_folder, cache, monkeypatch, capsys):
    """Runs the command, checks its exit status, and returns all that it printed."""
    for name in [name for name in os.environ if name.startswith("PIP_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(wheel_folder))

    def call(*words, status=0):
        found = main(["flash", "--mirror", str(mirror), "--cache", str(cache), *map(str, words)])
        said = "".join(capsys.readouterr())
        assert found == status, said
        return said

    return call


@pytest.fixture
def card(tmp_path):
    return write_files(tmp_path / "root/boot/firmware", FROM_IMAGER)
