"""The board's installer on a scratch root, with the real apt and dpkg, and a stand-in for systemctl."""

import itertools
import os
import shutil
import subprocess
import sys

import numpy as np
import pytest
import soundfile

from edgevoice import machine
from edgevoice_export.flash.board import clock, install, self_check, services, stick, system
from edgevoice_export.flash.board.packing_list import PackingList, sha256
from flash.cards import read_files, run, write_files
from support import require_library, require_program, run_edgevoice
from synthetic import in_room, vowel


class PowerCut(BaseException):
    pass


def running_site(board):
    return (board.root / "etc/edgevoice/config.toml").read_text().split("'")[1]


def log(card):
    return (card / "edgevoice-install.log").read_text()


def installed(board):
    return {path.name for path in board.root.glob("usr/share/*")}


def replace_in_bundle(card, name, content):
    """As if a faulty release had been flashed: the checksum is right."""
    bundle = card / "edgevoice"
    (bundle / name).write_bytes(content)
    packing_list = PackingList.load(bundle)
    packing_list.checksums[name] = sha256(content)
    (bundle / "bundle.json").write_bytes(packing_list._replace(given=["config", "model"]).encode())


def test_first_boot_as_the_board_runs_it(flash, card, board):
    require_library("portaudio")  # the installer's self-check loads it
    flash(card)
    alone = [sys.executable, "-IS"]  # with only the standard library
    run(*alone, card / "edgevoice/install.pyz", "--root", board.root, "--enable")
    assert "start --no-block edgevoice-install.service" in (board.root / "systemctl.log").read_text()
    at_boot = [*alone, board.home / "install.pyz", "--root", board.root, "--at-boot"]
    run(*at_boot)
    assert " works: " in log(card)
    assert "Sound devices:" in log(card) and "Speed of this board:" in log(card)
    assert "OK: the kiosk runs bundle" in log(card).splitlines()[-1]
    assert installed(board) == {"alsa-utils", "libportaudio2", "libasound", "libjack2", "libopus"}
    assert (board.root / "etc/systemd/system/multi-user.target.wants/edgevoice.service").is_file()
    assert "gpio:" in (board.root / "etc/group").read_text()
    assert os.access(board.root / "usr/local/bin/edgevoice", os.X_OK)
    before = read_files(board.root)
    run(*at_boot)
    assert read_files(board.root) == before


@pytest.mark.parametrize("model", ["measures", "gmm-hos", "hmm"])
def test_the_self_check_wants_a_verdict(model, monkeypatch):
    assert "test vowel scores" in self_check.check_model(model)
    monkeypatch.setattr("edgevoice.demo_voice.demo_vowel", lambda rate: np.zeros(2 * rate))
    with pytest.raises(ValueError, match="refused the test vowel"):
        self_check.check_model(model)


def test_it_installs_only_what_the_board_lacks(update, board, quickly):
    newer = "Package: libasound\nStatus: install ok installed\nVersion: 2+rpt1\nArchitecture: all\n"
    write_files(board.root / "var/lib/dpkg", {"status": newer, "info/libasound.list": ""})
    assert update("A")
    assert installed(board) == {"alsa-utils", "libportaudio2", "libjack2", "libopus"}


def test_a_package_left_half_installed_is_finished(update, board, quickly):
    half = (
        "Package: libportaudio2\nStatus: install reinstreq half-installed\nVersion: 1+b1\nArchitecture: all\n"
    )
    write_files(board.root / "var/lib/dpkg", {"status": half})
    assert update("A")
    assert (board.root / "var/lib/dpkg/status").read_text().count("install ok installed") == 5


def test_an_update_keeps_results_and_edits_and_removes_the_old_release(update, flash, card, board, quickly):
    assert update("A")
    write_files(board.root, {"var/lib/edgevoice/results.db": "results"})
    config = board.root / "etc/edgevoice/config.toml"
    config.write_text(config.read_text().replace("'A'", "'edited'"))
    flash(card, "--screen")
    assert install.install(board, card / "edgevoice")
    assert running_site(board) == "edited"
    assert update("B")
    assert running_site(board) == "B"
    assert (board.root / "var/lib/edgevoice/results.db").read_text() == "results"
    assert len([*board.home.glob("releases/*"), *board.home.glob("libraries/*")]) == 2


def test_each_kind_of_bad_bundle_leaves_the_good_one_running(update, card, board):
    require_library("portaudio")
    assert update("good")
    good = read_files(card)

    def refused(named):
        assert named in log(card)
        assert "keeps bundle" in log(card).splitlines()[-1]
        assert running_site(board) == "good"
        for name, content in good.items():
            (card / name).write_bytes(content)

    replace_in_bundle(card, "settings/config.toml", b"model = 'absent.evm'")
    assert not install.apply_card(board)
    refused("absent.evm: no such model file")
    replace_in_bundle(card, "install.pyz", b"raise RuntimeError('a faulty installer')")
    assert not install.apply_card(board)
    refused("a faulty installer")
    replace_in_bundle(card, "settings/config.toml", b"site = 'new'")
    next(card.glob("edgevoice/wheels/*")).write_bytes(b"cut short")
    assert not install.apply_card(board)
    refused("does not match its checksum")
    (card / "edgevoice/bundle.json").write_text("{")
    assert not install.apply_card(board)
    refused("bundle.json is damaged")
    assert not update("crashes")
    refused("did not stay up")
    assert (board.root / "systemctl.log").read_text().endswith("start --no-block edgevoice.service\n")


def test_a_failed_first_install_leaves_nothing_enabled(update, card, board, quickly):
    assert not update("crashes")
    assert "not installed" in log(card)
    assert not list(board.root.glob("etc/systemd/system/*.wants/edgevoice.service"))
    assert update("good")


def test_the_power_can_fail_at_any_step_of_an_update(
    update, flash, card, board, quickly, tmp_path, monkeypatch
):
    assert update("old")
    flash(card, "--config", write_files(tmp_path, {"c.toml": "site = 'new'"}) / "c.toml")
    saved = shutil.copytree(board.home, tmp_path / "saved", symlinks=True)
    for step in itertools.count():
        flushes = itertools.count()

        def flush(_, flushes=flushes, step=step):
            if next(flushes) == step:
                raise PowerCut

        monkeypatch.setattr(system, "flush", flush)
        try:
            assert install.install(board, card / "edgevoice")
            break
        except PowerCut:
            assert running_site(board) in ("old", "new")
            assert (board.home / "current/libraries/stands_for_numpy.py").exists()
        assert install.install(board, card / "edgevoice")
        assert running_site(board) == "new"
        shutil.rmtree(board.home)
        shutil.copytree(saved, board.home, symlinks=True)
    assert step >= 8


def test_an_install_by_hand_outlasts_the_older_bundle_on_the_card(update, flash, board, quickly, tmp_path):
    write_files(board.root, {"etc/edgevoice/config.toml": "site = 'by hand'"})
    assert update("card")
    assert next(board.root.glob("etc/edgevoice.before-*/config.toml")).read_text() == "site = 'by hand'"
    folder = write_files(tmp_path / "my files", {"c.toml": "site = 'copied'"})
    flash(folder, "--bundle-only", "--config", folder / "c.toml")
    assert install.install(board, folder / "edgevoice")
    assert install.apply_card(board)
    assert running_site(board) == "copied"


def test_the_page_is_on_only_once_there_is_a_browser(update, card, board, quickly, tmp_path, monkeypatch):
    def enabled():
        return {path.stem for path in board.root.glob("etc/systemd/system/*.wants/*")} - {
            "edgevoice-install",
            "edgevoice-set-date",
        }

    assert update("A", "--screen")
    debs = shutil.copytree(card / "edgevoice/debs", tmp_path / "debs")
    page = board.root / services.PAGE_DROP_IN
    assert enabled() == {"edgevoice", "edgevoice-screen"}
    assert page.read_text().endswith("config.toml --ui 8750\n")
    assert update("A", "--no-screen")
    assert (enabled(), page.exists()) == ({"edgevoice"}, False)

    run("dpkg", f"--root={board.root}", "--purge", "chromium")
    monkeypatch.setattr("edgevoice_export.flash.partition.Folder.free_bytes", lambda _: 20_000_000)
    assert update("A", "--screen")
    assert "runs headless" in log(card)
    assert (enabled(), page.exists()) == ({"edgevoice", "edgevoice-browser"}, False)
    assert not install.fetch_browser(board)
    write_files(board.root, {"etc/apt/sources.list": f"deb [trusted=yes] file:{debs} ./\n"})
    assert install.fetch_browser(board)
    assert (enabled(), page.exists()) == ({"edgevoice", "edgevoice-screen"}, True)


def test_only_a_prepared_stick_is_served(update, flash, card, board, quickly, tmp_path):
    ours, theirs, blank = (
        write_files(tmp_path / name, {"photo": ""}) for name in ("ours", "theirs", "blank")
    )
    flash(theirs, "--bundle-only", "--stick", theirs)
    assert update("A", "--stick", ours)
    assert [stick.is_prepared(board, folder) for folder in (ours, theirs, blank)] == [True, False, False]
    # Neither what the card knows of the secret nor a boot partition with the secret will do.
    (known,) = PackingList.load(card / "edgevoice").sticks
    for text in (f'{{"secret": "{known}"}}', '{"secret": 1}', "[]", "\0"):
        assert not stick.is_prepared(board, write_files(blank, {stick.KEY_NAME: text}))
    shutil.copy(ours / stick.KEY_NAME, card)
    assert not stick.is_prepared(board, card)

    soundfile.write(tmp_path / "a.wav", in_room(vowel(), 25000, 1.5), 25000)
    run_edgevoice("listen", "--input", tmp_path / "a.wav")
    write_files(board.root, {"var/lib/edgevoice/health.json": "{}"})
    first, second = stick.copy_results(board, ours), stick.copy_results(board, ours)
    copies = ours / "edgevoice-results"
    assert read_files(copies).keys() == {
        f"{stem}.{kind}" for stem in (first, second) for kind in ("csv", "db", "health.json")
    }
    assert len(read_files(copies)) == 6
    stored = run_edgevoice("results", "--json").stdout
    assert stored == run_edgevoice("results", "--store", copies / f"{first}.db", "--json").stdout != ""
    assert len((copies / f"{first}.csv").read_text().splitlines()) == 2

    assert update("A", "--forget-sticks")
    assert not stick.is_prepared(board, ours)


def test_systemd_accepts_every_installed_unit(update, board, quickly):
    require_program("systemd-analyze")
    assert update("A", "--screen")
    units = board.root / "etc/systemd/system"
    shutil.copy(board.home / "current/units/edgevoice-browser.service", units)
    for program in ("usr/bin/python3", "usr/bin/cage", "bin/kill", "bin/sync"):
        (write_files(board.root, {program: ""}) / program).chmod(0o755)
    names = [path.name.replace("@", "@sda1") for path in [*units.glob("*.service"), *units.glob("*.path")]]
    assert len(names) == 7
    words = ["systemd-analyze", "verify", f"--root={board.root}", "--recursive-errors=no", *names]
    done = subprocess.run(words, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    run("systemd-analyze", "security", "--offline=true", "--threshold=30", units / "edgevoice.service")


@pytest.mark.parametrize(
    ("request_text", "set_to"),
    [
        ("1800000000\n", [1_800_000_000]),
        *((text, []) for text in ("", "0", "-5", "1e9", "9" * 5000, "٣" * 10)),
    ],
)
def test_only_a_plausible_date_is_set(tmp_path, monkeypatch, request_text, set_to):
    times = []
    monkeypatch.setattr("time.clock_settime", lambda _, utc_s: times.append(utc_s))
    write_files(tmp_path, {clock.REQUEST: request_text, "sys/firmware/devicetree/base": ""})
    assert clock.set_date(system.Board(tmp_path)) == machine.clock_is_set(tmp_path) == bool(set_to)
    assert times == set_to
    assert not (tmp_path / clock.REQUEST).exists()


def test_swap_that_can_reach_the_card_is_switched_off(update, board, quickly, tmp_path):
    swaps = "Filename Type\n/var/swap file\n/dev/zram0 partition\n/dev/zram1 partition\n"
    backing = {"sys/block/zram0/backing_dev": "/dev/loop0\n", "sys/block/zram1/backing_dev": "none\n"}
    write_files(board.root, {"proc/swaps": swaps, **backing})
    assert update("A")
    assert (board.root / "swapoff.log").read_text().split() == ["/var/swap", "/dev/zram0"]
    assert "[Main]\nMechanism=zram\n" in next(board.root.glob("etc/rpi/swap.conf.d/*.conf")).read_text()


def test_another_release_of_the_system_gets_no_package(update, card, board, quickly):
    write_files(board.root, {"etc/os-release": "ID=debian\nVERSION_CODENAME=bookworm\n"})
    assert not update("A")
    assert "this system is Bookworm" in log(card)
    assert not installed(board)
