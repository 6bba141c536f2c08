"""Flashing an image, checked with mtools and fsck.vfat."""

import lzma
import random

import pytest

from flash.cards import BOOT_OFFSET_BYTES, extract, make_image, read_files, run
from support import require_program


def build(path, card, boot_mebibytes=34, fat_bits=32):
    for program in ("sfdisk", "mkfs.vfat", "mcopy", "fsck.vfat"):
        require_program(program)
    root_offset_bytes = make_image(path, card, boot_mebibytes, 4, fat_bits)
    with path.open("r+b") as stream:
        stream.seek(root_offset_bytes)
        stream.write(random.Random(0).randbytes(1_500_000))
    return root_offset_bytes


def check_file_system(image, root_offset_bytes):
    partition = image.with_suffix(".fat")
    partition.write_bytes(image.read_bytes()[BOOT_OFFSET_BYTES:root_offset_bytes])
    said = run("fsck.vfat", "-n", partition, capture_output=True, text=True).stdout
    assert len(said.splitlines()) == 2, said  # its name and its totals


@pytest.mark.parametrize(("name", "boot_mebibytes", "fat_bits"), [("pi.img", 34, 32), ("pi.img.xz", 16, 16)])
def test_an_image_gets_what_a_card_gets_and_nothing_else_changes(
    flash, card, tmp_path, name, boot_mebibytes, fat_bits
):
    source, output = tmp_path / name, tmp_path / "pi-edgevoice.img"
    root_offset_bytes = build(source, card, boot_mebibytes, fat_bits)
    stock = source.read_bytes()
    given = lzma.compress(stock, preset=0) if name.endswith(".xz") else stock
    source.write_bytes(given)
    flash(source, "--dry-run")
    assert not output.exists()
    flash(source)
    flash(card)
    flashed = output.read_bytes()
    assert source.read_bytes() == given
    assert flashed[:BOOT_OFFSET_BYTES] == stock[:BOOT_OFFSET_BYTES]
    assert flashed[root_offset_bytes:] == stock[root_offset_bytes:]
    assert extract(output, tmp_path / "first") == read_files(card)
    check_file_system(output, root_offset_bytes)

    assert "exists" in flash(source, status=1)
    for target in ([output, "-o", output], [card]):
        flash(*target, "--model", "gmm-hos")
    assert extract(output, tmp_path / "second") == read_files(card)
    check_file_system(output, root_offset_bytes)


def test_free_space_is_what_mtools_finds(flash, card, tmp_path):
    (card / "kernel8.img").write_bytes(bytes(34_000_000))
    build(image := tmp_path / "pi.img", card)
    listing = run("mdir", "-i", f"{image}@@{BOOT_OFFSET_BYTES}", capture_output=True, text=True).stdout
    free_bytes = int("".join(filter(str.isdigit, listing.strip().splitlines()[-1])))
    assert f"only {free_bytes / 1e6:.1f} MB is free" in flash(image, status=1)
    assert not (tmp_path / "pi-edgevoice.img").exists()


@pytest.mark.parametrize(
    ("name", "spoil", "named"),
    [
        ("empty.img", lambda image: b"", "not a disk image"),
        ("short.img", lambda image: image[: 10 << 20], "cut short"),
        ("nearly.img", lambda image: image[:-512], "cut short"),
        ("blank.img", lambda image: image[:512] + bytes(len(image)), "not FAT"),
        ("plain.img.xz", lambda image: image[:4096], "damaged"),
        ("short.img.xz", lambda image: lzma.compress(image, preset=0)[:-500_000], "cut short"),
    ],
)
def test_a_damaged_image_is_refused_and_leaves_no_file(flash, card, tmp_path, name, spoil, named):
    build(source := tmp_path / name, card, 16, 16)
    source.write_bytes(spoil(source.read_bytes()))
    assert named in flash(source, status=1)
    assert {path.name for path in tmp_path.iterdir()} == {name, "root"}
