"""Flashing a mounted boot partition."""

import email
import hashlib
import json
import os
import shutil
import signal
import tomllib
import zipfile

import pytest

from edgevoice.listen import pin
from edgevoice_export.flash.bundle import fonts_for
from edgevoice_export.flash.first_boot import ENABLE, HOOK
from edgevoice_export.flash.partition import Folder
from flash.cards import (
    FROM_IMAGER,
    ISSUE,
    STOCK,
    WITHOUT_CLOUD_INIT,
    read_files,
    write_files,
    write_own_model,
)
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
    assert packages(card, "debs") == {"Packages", "alsa", "libportaudio2", "libasound", "libjack2", "libopus"}
    # yarl is needed only under markers that hold on the board. PyAV is on offer, and stays off.
    assert packages(card, "wheels") == {
        *("numpy", "cffi", "soundfile", "soxr", "sounddevice", "jinja2", "msgspec"),
        *("aiohttp", "gpiozero", "paho", "yarl"),
    }
    assert "model" not in config(card)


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
    write_own_model(tmp_path / "clínica 1.evm")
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
        "visit": {"question": True, "reading": False},
    }
    assert b"# Our room" in first["edgevoice/settings/config.toml"]
    assert packing_list(card)["screen_port"] == 9000
    flash(card)
    assert read_files(card) == first

    flash(card, "--config", tmp_path / "new.toml")
    assert config(card) == {
        "site": "B",
        "model": "cl_nica_1.evm",
        "visit": {"question": True, "reading": False},
    }
    flash(card, "--model", "gmm-hos", "--no-screen")
    assert config(card)["model"] == "gmm-hos"
    assert read_files(card / "edgevoice/settings").keys() == {"config.toml"}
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
        ({"cmdline.txt": "quiet init=/usr/lib/raspberrypi-sys-mods/firstboot"}, "Bookworm (Legacy)"),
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
        ("--config", "mqtt.ca_file = 'given'", "must hold PEM certificates"),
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
    assert {"cage", "chromium", "dejavu", "fonts"} <= packages(card, "debs")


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
        WITHOUT_CLOUD_INIT,
    ],
)
def test_the_kernel_starts_the_installer_where_cloud_init_will_not(flash, tmp_path, changes):
    card = write_files(tmp_path, FROM_IMAGER | changes)
    before = (card / "cmdline.txt").read_text().strip()
    flash(card)
    flash(card)
    (line,) = (card / "cmdline.txt").read_text().splitlines()
    assert line.startswith(f"{before} systemd.run=")
    assert line.count("install.pyz") == 1


def test_the_installer_goes_ahead_of_imagers_first_run_script(flash, tmp_path):
    theirs = "systemd.run=/boot/firstrun.sh systemd.run_success_action=reboot"
    card = write_files(tmp_path, STOCK | WITHOUT_CLOUD_INIT | {"cmdline.txt": f"rootwait {theirs}\n"})
    flash(card)
    flash(card)
    assert (card / "cmdline.txt").read_text() == f'rootwait systemd.run="{ENABLE}" {theirs}\n'
    assert not (card / "vendor-data").exists()


def test_hardware_is_turned_on_once_and_off_again(flash, card, tmp_path):
    before = (card / "config.txt").read_bytes()
    flash(card, "--i2s-microphone", "--charge-clock-battery")
    flash(card, "--i2s-microphone")
    added = (card / "config.txt").read_text().removeprefix(before.decode())
    assert [line for line in added.splitlines() if line and not line.startswith("#")] == [
        *("[all]", "dtoverlay=googlevoicehat-soundcard", "[pi5]", "dtparam=rtc_bbat_vchg=3000000", "[all]")
    ]
    write_files(tmp_path, {"c.toml": "gpio.button = 18"})
    assert "takes pin 18" in flash(card, "--config", tmp_path / "c.toml", status=1)
    assert "--bundle-only" in flash(card, "--bundle-only", "--i2s-microphone", status=2)
    flash(card, "--no-i2s-microphone", "--no-charge-clock-battery")
    assert (card / "config.txt").read_bytes() == before


def test_the_card_holds_only_a_hash_of_the_staff_pin(flash, card, tmp_path, monkeypatch):
    typed = iter(["90817263", "90817264", "90817263", "90817263"])
    monkeypatch.setattr("edgevoice_export.commands.flash.getpass", lambda _: next(typed))
    assert "differ" in flash(card, "--staff-pin", status=2)
    assert "digits" in flash(card, "--staff-pin", "12", status=2)
    flash(card, "--staff-pin")
    flash(card, "--config", write_files(tmp_path, {"c.toml": "site = 'A'"}) / "c.toml")
    assert pin.PinLock(config(card)["staff"]["pin_hash"], tmp_path / "guesses").opens("90817263")
    assert not any(b"90817263" in content for content in read_files(card).values())


@pytest.mark.parametrize(
    ("text", "fonts"),
    [
        ("Stimme prüfen, ¿1ª vez? Голос", []),
        ("请说啊", ["fonts-wqy-microhei"]),
        ("あーと言って", ["fonts-vlgothic", "fonts-wqy-microhei"]),
        ("आवाज़", ["fonts-noto-core"]),
    ],
)
def test_the_font_follows_the_translations_letters(text, fonts):
    assert fonts_for([text]) == ["fonts-dejavu-core", *fonts]


@pytest.mark.parametrize(
    "other", ["edgevoice/__init__.py", "edgevoice/pyproject.toml", "edgevoice/a", "__init__.py"]
)
def test_a_bundle_is_never_mixed_into_another_folder(flash, tmp_path, other):
    write_files(tmp_path, {other: ""})
    assert "Give an empty folder" in flash(tmp_path, "--bundle-only", status=1)
    assert read_files(tmp_path).keys() == {other}


def test_a_killed_run_leaves_nothing_once_it_is_repeated(flash, card, cache, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", lambda _: signal.raise_signal(signal.SIGTERM))
        flash(card, status=130)
    assert not [*card.rglob("*.part"), *cache.glob("*.part")]

    names = [f"{folder}.file.0123abcd.part" for folder in ("", "edgevoice/", "edgevoice/debs/")]
    write_files(card, dict.fromkeys([*names, "edgevoice/bundle.json", "film.part"], "{}"))
    os.utime(write_files(cache, {names[0]: ""}) / names[0], (0, 0))
    flash(card)
    assert [*card.rglob("*.part"), *cache.glob("*.part")] == [card / "film.part"]


@pytest.mark.parametrize(
    "text",
    ["mqtt = {password = 'sesame'}", "\ufeff[mqtt]\r\npassword = 'sesame'", "'mqtt.password' = 'sesame'"],
)
def test_a_password_is_taken_out_of_the_settings_however_it_is_written(flash, card, tmp_path, text):
    flash(card, "--config", write_files(tmp_path, {"c.toml": text}) / "c.toml")
    holders = [name for name, content in read_files(card).items() if b"sesame" in content]
    assert holders == ["edgevoice/mqtt-password"]
