"""Installing Debian packages. The board's own apt decides which of those on offer it lacks."""

import os
import tempfile
from collections.abc import Sequence
from pathlib import Path

from .system import Board, run

DPKG_STATE = "var/lib/dpkg"


def are_installed(board: Board, names: Sequence[str]) -> bool:
    state = board.root / DPKG_STATE
    statuses = run("dpkg-query", f"--admindir={state}", "-Wf", "${db:Status-Status} ", *names, check=False)
    was_interrupted = any(path.name.isdigit() for path in (state / "updates").iterdir())
    return statuses.split() == ["installed"] * len(names) and not was_interrupted


def lacking(board: Board, names: Sequence[str]) -> list[str]:
    """Asking only for these leaves Raspberry Pi's own builds of the others in place."""
    return [name for name in names if not are_installed(board, [name])]


def _install(board: Board, names: Sequence[str], settings: dict[str, object]) -> None:
    dpkg_options = [f"--root={board.root}", "--force-confdef", "--force-confold"]
    settings = {"Dir": board.root, "DPkg::Lock::Timeout": 600, "Dpkg::Use-Pty": 0, **settings}
    apt = ["apt-get", "--quiet", "--yes", *(f"-o{key}={value}" for key, value in settings.items())]
    apt += [f"-oDPkg::Options::={option}" for option in dpkg_options]
    run(*apt, "update")
    # After a power cut, dpkg finishes what it can and apt unpacks the rest again.
    run("dpkg", *dpkg_options, "--configure", "--pending", check=False)
    for wanted in (["--fix-broken"], names):
        run(*apt, "install", "--no-remove", "--no-install-recommends", *wanted)
    os.sync()


def install_offline(board: Board, names: Sequence[str], debs: Path) -> None:
    """Shows apt the bundle as its only source, and leaves the board's own sources and lists alone."""
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        for folder in ("lists/partial", "empty"):
            (scratch / folder).mkdir(parents=True)
        (scratch / "debs").symlink_to(debs)
        (scratch / "bundle.list").write_text(f"deb [trusted=yes] file:{scratch}/debs ./\n", encoding="utf-8")
        settings: dict[str, object] = {
            "Dir::Etc::SourceList": scratch / "bundle.list",
            "Dir::Etc::SourceParts": scratch / "empty",
            "Dir::State::Lists": scratch / "lists",
            "Dir::Cache::pkgcache": "",
            "Dir::Cache::srcpkgcache": "",
            "APT::Sandbox::User": "root",
        }
        _install(board, names, settings)


def install_online(board: Board, names: Sequence[str]) -> None:
    _install(board, names, {"APT::Update::Error-Mode": "any"})
