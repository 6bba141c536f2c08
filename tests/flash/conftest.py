"""A Debian mirror and a folder of wheels, both tiny and local, and `flash` pointed at them."""

import hashlib
import lzma
import os

import pytest

from edgevoice.cli.main import main
from edgevoice.core import library
from edgevoice_export.flash import wheels
from edgevoice_export.flash.board import install, services, system
from flash.cards import FROM_IMAGER, run, write_files
from support import require_program

DEBS = {
    "libportaudio2": "Depends: libasound (>= 1), libjack2 | libjack-api\n",
    "libasound": "",
    "libjack2": "Pre-Depends: libopus:any\nProvides: libjack-api\n",
    "libopus": "Multi-Arch: allowed\n",
    "alsa-utils": "",
    "cage": "",
    "chromium": "Depends: a-font\n",
    "dejavu": "Provides: a-font (= 1)\n",
    "fonts-dejavu-core": "",
    "fonts-noto-core": "",
    "unrelated": "",
}
BROWSER_BYTES = 3_000_000
WHEELS = {
    **dict.fromkeys(["numpy", "cffi", "soundfile", "soxr", "sounddevice", "jinja2", "msgspec"], ""),
    **dict.fromkeys(["av", "gpiozero", "paho_mqtt", "onnxruntime", "yarl"], ""),
    "aiohttp": 'Requires-Dist: yarl; platform_machine == "aarch64" and python_version == "3.13"\n',
}
# The kiosk "crashes" when its configuration holds that word.
SYSTEMCTL = """#!/bin/sh
echo "$*" >> "$ROOT/systemctl.log"
if [ "$1" = show ]; then
    grep -q crashes "$ROOT/etc/edgevoice/config.toml" && echo ActiveState=failed || echo ActiveState=active
fi
"""
SWAPOFF = '#!/bin/sh\necho "$*" >> "$ROOT/swapoff.log"\n'
FOLDERS = (
    "var/lib/dpkg/updates var/lib/dpkg/info var/cache/apt/archives/partial var/log/apt etc/apt/preferences.d"
)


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

    # Only the tests of reading want its encoder.
    monkeypatch.setattr("edgevoice_export.flash.settings.checked_languages", lambda _: ())

    def call(*words, status=0):
        found = main(["flash", "--mirror", str(mirror), "--cache", str(cache), *map(str, words)])
        said = "".join(capsys.readouterr())
        assert found == status, said
        return said

    return call


@pytest.fixture
def card(tmp_path):
    return write_files(tmp_path / "root/boot/firmware", FROM_IMAGER)


@pytest.fixture
def board(card, tmp_path, monkeypatch):
    for program in ("apt-get", "systemd-sysusers"):
        require_program(program)
    root = tmp_path / "root"
    for folder in FOLDERS.split():
        (root / folder).mkdir(parents=True)
    write_files(root, {"var/lib/dpkg/status": "", "apt.conf": f'Dir "{root}";\n'})
    programs = write_files(
        tmp_path / "bin",
        {"systemctl": SYSTEMCTL, "swapoff": SWAPOFF, "udevadm": "#!/bin/sh", "journalctl": "#!/bin/sh"},
    )
    for program in programs.iterdir():
        program.chmod(0o755)
    monkeypatch.setenv("PATH", f"{programs}:{os.environ['PATH']}:/usr/sbin:/sbin")
    monkeypatch.setenv("ROOT", str(root))
    monkeypatch.setenv("APT_CONFIG", str(root / "apt.conf"))
    monkeypatch.setenv("DPKG_FORCE", "not-root")
    monkeypatch.setenv("XDG_STATE_HOME", str(root / "var/lib"))
    monkeypatch.setattr(services, "SETTLE_S", 0)
    monkeypatch.setattr(os, "sync", lambda: None)
    # The release has to run on this processor.
    names = [f"linux-{name}.so" for name in library.supported_instruction_sets()]
    monkeypatch.setattr(wheels, "BOARD_LIBRARIES", names)
    return system.Board(root)


@pytest.fixture
def quickly(monkeypatch):
    """Skips the slow steps that other tests cover."""
    monkeypatch.setattr(install, "self_check", lambda _: "not checked")
    monkeypatch.setattr(install, "_log_output", lambda *_: None)
    monkeypatch.setattr("compileall.compile_dir", lambda *_, **__: True)


@pytest.fixture
def update(flash, card, board, tmp_path):
    def apply(site, *words):
        flash(card, "--config", write_files(tmp_path, {"c.toml": f"site = '{site}'\n"}) / "c.toml", *words)
        return install.install(board, card / "edgevoice")

    return apply
