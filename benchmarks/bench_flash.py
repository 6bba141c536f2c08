"""`edgevoice flash` as a whole command, with its downloads cached. The first run needs a network."""

import lzma
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.timing import Row, duration_text, fastest_s, race

BOOT_FILES = {"config.txt": "", "cmdline.txt": "rootwait resize\n", "kernel8.img": ""}
BOOT_MEBIBYTES, ROOT_MEBIBYTES = 256, 256


def _run(*words: object, given: bytes | None = None) -> None:
    subprocess.run(list(map(str, words)), input=given, check=True, capture_output=True)


def _flash(*words: object) -> None:
    _run(sys.executable, "-m", "edgevoice", "flash", *words)


def _new_card(card: Path) -> Path:
    shutil.rmtree(card, ignore_errors=True)
    card.mkdir()
    for name, text in BOOT_FILES.items():
        (card / name).write_text(text, "ascii")
    return card


def _packed_image(card: Path) -> Path:
    """Its second partition repeats a shared library of Python's, and so packs as programs do."""
    image, root_sector = card.with_name("pi.img"), (4 + BOOT_MEBIBYTES) << 11
    program = max(Path(lzma.__file__).parent.glob("lib-dynload/*"), key=lambda path: path.stat().st_size)
    with image.open("wb") as stream:
        stream.seek(root_sector * 512)
        stream.write(program.read_bytes() * ((ROOT_MEBIBYTES << 20) // program.stat().st_size))
    _run(
        "sfdisk",
        "--no-tell-kernel",
        image,
        given=f"8192,{BOOT_MEBIBYTES << 11},c\n{root_sector},,83\n".encode(),
    )
    _run("mkfs.vfat", "-F32", "-s1", "--offset=8192", image, BOOT_MEBIBYTES << 10)
    _run("mcopy", "-i", f"{image}@@4M", *card.iterdir(), "::")
    _run("xz", "-0", image)
    return image.with_suffix(".img.xz")


def rows() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as scratch:
        card = Path(scratch, "bootfs")
        for name, words in {"a new card": [], "a new card with `--screen`": ["--screen"]}.items():
            _flash(_new_card(card), *words)
            (new_s,) = fastest_s(partial(lambda words: _flash(_new_card(card), *words), words))
            yield Row(f"`flash`, {name}", duration_text(new_s))
        (again_s,) = fastest_s(partial(_flash, card))
        yield Row("`flash`, that card again", duration_text(again_s))
        packed = _packed_image(_new_card(card))
        ours = partial(_flash, packed, "-o", Path(scratch, "out.img"))
        peer = partial(_run, "xz", "--decompress", "--keep", "--force", "--threads=1", packed)
        yield race("`flash`, a 0.5 GB .img.xz", ours, "xz, unpacking alone", peer)
