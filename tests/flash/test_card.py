"""Flashing a mounted boot partition."""

import email
import hashlib
import json
import os
import shutil
import tomllib
import zipfile

import pytest

from edgevoice.model import find_model
from edgevoice_export.flash.first_boot import HOOK
from edgevoice_export.flash.partition import Folder
from flash.cards import FROM_IMAGER, ISSUE, STOCK, read_files, write_files
from support import run_edgevoice


def packing_list(card):
    return json.loads((card / "edgevoice/bundle.json").read_bytes())


def config(card):
    return tomllib.loads((card / "edgevoice/settings/config.toml").read_text("utf-8"))


def packages(card, folder):
    return {path.name.replace("-", "_").partition("_")[0] for path in (card / "edgevoice" / folder).iterdir()}


def test_the_bundle_is_whole_and_imagers_files_are_untouched(flash, card):
    before = read_files(card)
    flash(card)
    after, bundle = read_files(card), read_files(card / "edgevoice")
    assert before.items() <= after.items()
    assert {name for name in after.keys() - before.keys() if "/" not in name} == {"vendor-data"}
    del bundle["bundle.json"]
    assert packing_list(card)["checksums"] == {n: hashlib.sha256(c).hexdigest() for n, c in bundle.items()}
    assert packages(card, "debs") == {"Packages", "libportaudio2", "libasound", "libjack2", "libopus"}
    # yarl is needed only under markers that hold on the board. PyAV is on offer, and stays off.
    assert packages(card, "wheels") == {
        *("numpy", "cffi", "soundfile", "soxr", "sounddevice", "jinja2", "msgspec"),
        *("aiohttp", "gpiozero", "paho", "yarl"),
    }
    assert bundle[f"settings/{config(card)['model']}"] == find_model(None).read_bytes()


def test_the_boards_software_holds_only_an_aarch64_library(flash, card, tmp_path):
    flash(card)
    (software,) = (card / "edgevoice/software").iterdir()
    with zipfile.ZipFile(software) as archive:
        archive.extractall(tmp_path / "site")
    (library,) = (tmp_path / "site/edgevoice/core/lib").iterdir()
    assert library.read_bytes()[18:20] == (183).to_bytes(2, "little")  # ELF's EM_AARCH64


def test_a_second_run_needs_no_download_and_no_program_and_changes_nothing(
    flash, card, mirror, tmp_path, monkeypatch
):
    copy = shutil.copytree(mirror, tmp_path / "mirror")
    flash(card, "--mirror", copy)
    before = read_files(card)
    shutil.rmtree(copy)
    shutil.rmtree(card / "edgevoice")
    monkeypatch.setattr("subprocess.Popen", None)
    flash(card, "--mirror", copy.as_uri())
    assert read_files(card) == before
    assert "0.0 MB new" in flash(card, "--mirror", copy.as_uri())


def test_whatever_is_not_given_again_is_kept(flash, card, tmp_path):
    shutil.copy(find_model("gmm-hos"), tmp_path / "clínica 1.evm")
    settings = '\ufeff# Our room\r\nsite = "Salle d\'été"\r\n[page]\r\nwords = "fr.toml"\r\nport = 9000\r\n'
    write_files(
        tmp_path,
        {"kiosk.toml": settings, "fr.toml": "version = 1\n", "stick/photo": "", "new.toml": "site = 'B'"},
    )
    flash(
        card,
        "--model",
        tmp_path / "clínica 1.evm",
        "--config",
        tmp_path / "kiosk.toml",
        "--screen",
        "--stick",
        tmp_path / "stick",
    )
    first = read_files(card)
    assert config(card) == {
        "site": "Salle d'été",
        "model": "cl_nica_1.evm",
        "page": {"words": "words.toml", "port": 9000},
    }
    assert b"# Our room" in first["edgevoice/settings/config.toml"]
    assert packing_list(card)["screen_port"] == 9000
    flash(card)
    assert read_files(card) == first

    flash(card, "--config", tmp_path / "new.toml")
    assert config(card) == {"site": "B", "model": "cl_nica_1.evm"}
    flash(card, "--model", "gmm-hos", "--no-screen")
    assert config(card) == {"site": "B", "model": "gmm-hos.evm"}
    assert read_files(card / "edgevoice/settings").keys() == {"config.toml", "gmm-hos.evm"}
    assert "chromium" not in packages(card, "debs")
    assert len(packing_list(card)["sticks"]) == 1
    flash(card, "--forget-sticks")
    assert packing_list(card)["sticks"] == []


def test_onnxruntime_comes_only_with_an_onnx_model(flash, card, tmp_path):
    run_edgevoice("export", "gmm-hos", "-o", tmp_path / "m.evm", "--onnx", tmp_path / "m.onnx")
    flash(card, "--model", tmp_path / "m.onnx")
    flash(card)
    assert config(card)["model"] == "m.onnx"
    assert "onnxruntime" in packages(card, "wheels")
    flash(card, "--model", tmp_path / "m.evm")
    assert "onnxruntime" not in packages(card, "wheels")


def test_a_stick_keeps_its_secret_and_the_card_never_has_it(flash, card, tmp_path):
    stick = write_files(tmp_path / "stick", {"photo": ""})
    flash(card, "--stick", stick)
    before = read_files(stick)
    flash(card, "--stick", stick)
    assert read_files(stick) == before
    secret = json.loads(before["edgevoice-stick.json"])["secret"].encode()
    assert not any(secret in content for content in read_files(card).values())
    assert "boot partition" in flash(card, "--stick", card, status=1)


def test_a_dry_run_writes_nothing(flash, card, tmp_path):
    stick = write_files(tmp_path / "stick", {"photo": ""})
    before = read_files(tmp_path)
    assert "write  edgevoice/bundle.json" in flash(card, "--dry-run", "--stick", stick)
    assert read_files(tmp_path) == before


@pytest.mark.parametrize(
    ("changes", "named"),
    [
        ({"config.txt": None}, "not a Raspberry Pi's boot partition"),
        ({"issue.txt": ISSUE.format("2025-05-13", 2), "user-data": None}, "Bookworm (2025-05-13)"),
        ({"issue.txt": ISSUE.format("2023-05-03", 2)}, "Bullseye"),
        ({"issue.txt": ISSUE.format("2025-10-01", 2), "user-data": None}, "without cloud-init"),
        ({"issue.txt": ISSUE.format("2026-06-18", 4)}, "desktop"),
        ({"kernel7.img": ""}, "32-bit"),
        ({"kernel8.img": None, "kernel_2712.img": None, "issue.txt": None, "vmlinuz": ""}, "Ubuntu"),
        ({"edgevoice/bundle.json": '{"version": 2}'}, "newer edgevoice"),
    ],
)
def test_other_systems_are_refused_by_name(flash, tmp_path, changes, named):
    before = read_files(write_files(tmp_path, STOCK | changes))
    assert named in flash(tmp_path, status=1)
    assert read_files(tmp_path) == before


def test_what_is_neither_file_nor_folder_is_never_opened(flash, tmp_path):
    if not hasattr(os, "mkfifo"):
        pytest.skip("needs named pipes")
    os.mkfifo(tmp_path / "card")  # opening it would hang
    write_files(tmp_path, {"pi.img": ""})
    assert "is a device" in flash(tmp_path / "card", status=1)
    assert "is a device" in flash(tmp_path / "pi.img", "-o", tmp_path / "card", status=1)


@pytest.mark.parametrize(
    ("option", "text", "named"),
    [
        ("--model", "not a model", "given"),
        ("--config", "sitte = 'A'", "did you mean 'site'"),
        ("--config", "model = 'absent.evm'", "absent.evm"),
        ("--config", "store = '/boot/firmware/results.db'", "the store must be in"),
        ("--config", "page.words = 'absent.toml'", "absent.toml"),
    ],
)
def test_a_bad_model_or_configuration_writes_nothing(flash, card, tmp_path, option, text, named):
    before = read_files(card)
    write_files(tmp_path, {"given": text})
    assert named in flash(card, option, tmp_path / "given", status=1)
    assert read_files(card) == before


def test_the_fit_is_checked_first_and_the_browser_gives_way(flash, card, monkeypatch):
    before = read_files(card)
    monkeypatch.setattr(Folder, "free_bytes", lambda _: 1_000_000)
    assert "only 1.0 MB is free" in flash(card, status=1)
    assert read_files(card) == before
    monkeypatch.setattr(Folder, "free_bytes", lambda _: 20_000_000)
    assert "runs headless until it has met a network" in flash(card, "--screen")
    assert "chromium" not in packages(card, "debs")
    monkeypatch.setattr(Folder, "free_bytes", lambda _: 200_000_000)
    flash(card)
    assert {"cage", "chromium", "dejavu"} <= packages(card, "debs")


def test_someone_elses_vendor_data_is_kept_through_every_run(flash, card):
    theirs = "#cloud-config\n# été\nntp: {enabled: true}\n"
    write_files(card, {"vendor-data": theirs})
    flash(card)
    merged = (card / "vendor-data").read_bytes()
    parts = email.message_from_bytes(merged).get_payload()
    assert [part.get_payload(decode=True).decode() for part in parts] == [theirs, HOOK]
    flash(card)
    assert (card / "vendor-data").read_bytes() == merged


@pytest.mark.parametrize(
    "changes",
    [
        {"cmdline.txt": FROM_IMAGER["cmdline.txt"].replace(" resize", "")},
        {"user-data": "#cloud-config\nvendor_data: {enabled: false}\n"},
    ],
)
def test_the_kernel_starts_the_installer_where_cloud_init_will_not(flash, card, changes):
    before = (write_files(card, changes) / "cmdline.txt").read_text().strip()
    flash(card)
    flash(card)
    (line,) = (card / "cmdline.txt").read_text().splitlines()
    assert line.startswith(f"{before} systemd.run=")
    assert line.count("install.pyz") == 1
