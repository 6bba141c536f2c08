"""The board's Python packages: edgevoice made from this installation, and what it needs fetched by pip."""

import io
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Iterable, Iterator
from importlib import metadata
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

import edgevoice
import edgevoice_export
from edgevoice_export.flash import FlashError
from edgevoice_export.flash.board.packing_list import sha256
from edgevoice_export.flash.cache import Cache, Package

BOARD_LIBRARIES = ["linux-neon.so"]
# A kiosk decodes no phone recordings, downloads nothing and prints no barcodes. `pip -e` adds the last.
OFF_THE_BOARD = {"av", "huggingface-hub", "platformdirs", "python-barcode", "editables"}
BOARD_PYTHON, BOARD_GLIBC_MINOR = "3.13", 41
BOARD_MARKERS = {
    "implementation_name": "cpython",
    "os_name": "posix",
    "platform_machine": "aarch64",
    "platform_python_implementation": "CPython",
    "platform_system": "Linux",
    "python_full_version": f"{BOARD_PYTHON}.5",
    "python_version": BOARD_PYTHON,
    "sys_platform": "linux",
}
PLATFORMS = [*(f"manylinux_2_{minor}" for minor in range(BOARD_GLIBC_MINOR, 16, -1)), "manylinux2014"]


def folder_files(folder: Path, prefix: str) -> dict[str, bytes]:
    return {
        f"{prefix}/{path.relative_to(folder).as_posix()}": path.read_bytes()
        for path in folder.rglob("*")
        if path.is_file() and path.suffix != ".pyc" and not path.name.startswith(".")
    }


def zipped(files: dict[str, bytes]) -> bytes:
    """The same files always give the same bytes, so that the board can tell that nothing changed."""
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        for name in sorted(files):
            entry = zipfile.ZipInfo(name)
            entry.create_system, entry.external_attr = 3, 0o100644 << 16
            archive.writestr(entry, files[name], zipfile.ZIP_DEFLATED)
    return stream.getvalue()


def own_software() -> bytes:
    """This installation as a zip file, with the board's C library in place of this computer's."""
    files: dict[str, bytes] = {}
    for package in (edgevoice, edgevoice_export):
        files |= folder_files(Path(str(package.__file__)).parent, package.__name__)
    libraries = {f"edgevoice/core/lib/{name}" for name in BOARD_LIBRARIES}
    if not libraries <= files.keys():
        raise FlashError("This installation of edgevoice lacks the board's library. Install it again.")
    return zipped({name: files[name] for name in files if "/core/lib/" not in name or name in libraries})


def _on_the_board(requirements: Iterable[str] | None, extras: Iterable[str] = ()) -> Iterator[Requirement]:
    for requirement in map(Requirement, requirements or []):
        marker, requirement.marker = requirement.marker, None
        if not marker or any(marker.evaluate({**BOARD_MARKERS, "extra": name}) for name in ("", *extras)):
            yield requirement


def own_requirements(extras: Iterable[str]) -> list[str]:
    needs = _on_the_board(metadata.requires("edgevoice"), extras)
    return sorted({str(need) for need in needs if canonicalize_name(need.name) not in OFF_THE_BOARD})


def _pip_download(requirements: list[str], folder: str) -> None:
    words = [sys.executable, "-m", "pip", "download", "--quiet", "--no-input", "--disable-pip-version-check"]
    words += ["--only-binary=:all:", f"--python-version={BOARD_PYTHON}", "--implementation=cp"]
    words += [f"--platform={platform}_aarch64" for platform in PLATFORMS]
    done = subprocess.run([*words, "--dest", folder, *requirements], capture_output=True, errors="replace")
    if done.returncode:
        reason = done.stderr.strip().rpartition("\n")[2]
        raise FlashError(f"pip could not download the board's wheels. Check the network. It said: {reason}")


def _unmet(wheels: list[Path]) -> list[str]:
    """pip judges markers by this computer, so it skips what only Linux or the board's Python needs."""
    needs: list[Requirement] = []
    for wheel in wheels:
        with zipfile.ZipFile(wheel) as archive:
            folder = next(path for path in zipfile.Path(archive).iterdir() if path.suffix == ".dist-info")
            needs += _on_the_board(metadata.PathDistribution(folder).requires)
    present = {canonicalize_name(wheel.name.partition("-")[0]) for wheel in wheels}
    return [str(need) for need in needs if canonicalize_name(need.name) not in present]


def fetch_wheels(requirements: list[str], cache: Cache) -> list[Package]:
    def download(wanted: list[str]) -> list[Package]:
        with tempfile.TemporaryDirectory() as folder:
            _pip_download(wanted, folder)
            wheels = sorted(Path(folder).glob("*.whl"))
            if unmet := _unmet(wheels):
                return download([*wanted, *unmet])
            packages = []
            for wheel in wheels:
                cache.add(content := wheel.read_bytes())
                packages.append(Package(wheel.name, len(content), sha256(content)))
            return packages

    return cache.remembered(requirements, lambda: download(requirements), must_hold=True)
