"""Flashes a Pi-style image from an installed wheel, and takes it through a kiosk's life in qemu.

Run as root on Debian, from tests/: python -m board WORK_FOLDER
"""

import argparse
import json
import re
import shutil
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import soundfile
import soxr
from matplotlib.image import imread

from board.emulator import RATE_HZ, open_room, powered, wait_for
from board.image import build_image
from edgevoice_export.flash.mirror import host_mirror
from flash.cards import BOOT_OFFSET_BYTES, extract, run
from support import DATA, ROOT

RECORDING = DATA / "svd" / "audio" / "128-a_n.flac"
LOG = "/boot/firmware/edgevoice-install.log"
STARTED = time.monotonic()


def passed(claim, holds=True, evidence=""):
    if not holds:
        sys.exit(f"FAILED: {claim}\n{evidence}")
    print(f"{time.monotonic() - STARTED:6.0f} s  ok  {claim}", flush=True)


def install_wheel(work):
    venv, wheels = work / "venv", work / "wheel"
    shutil.rmtree(wheels, ignore_errors=True)
    run(sys.executable, "-m", "venv", venv)
    pip = [venv / "bin/python", "-m", "pip", "--quiet"]
    run(*pip, "wheel", "--no-deps", "--wheel-dir", wheels, ROOT)
    (wheel,) = wheels.iterdir()
    run(*pip, "install", "--force-reinstall", "--no-deps", wheel)
    run(*pip, "install", f"{wheel}[export]")
    return venv


class Bench:
    def __init__(self, work, scratch, room):
        self.work, self.scratch, self.room = work, scratch, room
        self.card, self.has_screen = work / "kiosk.img", False
        self.venv = install_wheel(work)
        self.expect_from()
        samples, rate = soundfile.read(RECORDING)
        self.voice = soxr.resample(samples, rate, RATE_HZ)

    def edgevoice(self, *words):
        return run(self.venv / "bin/edgevoice", *words, stdout=-1, text=True, cwd=self.scratch).stdout

    def expect_from(self, *model_words):
        self.expected = json.loads(self.edgevoice("screen", RECORDING, "--json", *model_words))

    def flash(self, *words, source=None, site=None):
        """Returns the bundle's name."""
        if site:
            (self.scratch / "kiosk.toml").write_text(f'site = "{site}"\n')
            words += ("--config", "kiosk.toml")
        said = self.edgevoice(
            "flash", source or self.card, "-o", self.card, "--cache", self.work / "cache", *words
        )
        print(said, end="", flush=True)
        return re.search(r"Bundle +(\w+)", said)[1]

    def stick(self, name, folder):
        image = self.scratch / f"{name}.img"
        run("mkfs.vfat", "-C", image, 16384, capture_output=True)
        for path in folder.iterdir():
            run("mcopy", "-i", image, path, "::")
        return image

    @contextmanager
    def boot(self):
        """The firmware is not emulated, so this passes cmdline.txt on in its place."""
        words = ["mtype", "-i", f"{self.card}@@{BOOT_OFFSET_BYTES}", "::cmdline.txt"]
        command_line = run(*words, capture_output=True, text=True).stdout.strip()
        with powered(
            self.card, command_line, self.work / "kernel", self.scratch, self.room, self.has_screen
        ) as guest:
            try:
                yield guest
            except (SystemExit, TimeoutError):
                print(guest.shell(f"cat {LOG}; journalctl -b -n 60 -u 'edgevoice*'"))
                raise

    def screen_a_voice(self, guest, site):
        before = results(guest)
        status = "systemctl show -P StatusText edgevoice"
        wait_for("the kiosk to listen", lambda: guest.shell(status) == "Listening")
        # A loaded emulator drops samples, and the kiosk rightly refuses such a take.
        for _ in range(30):
            time.sleep(5)
            self.room.say(self.voice)
            time.sleep(15)
            if judged := [row for row in results(guest)[len(before) :] if row["decision"] != "unusable"]:
                row = judged[0]
                passed(
                    f"a recording played into the sound card is stored as {row['decision']}, scoring"
                    f" {row['score']:.2f} ({self.expected['score']:.2f} from the file) by {row['model']}",
                    all(row[key] == self.expected[key] for key in ("decision", "model"))
                    and row["site"] == site,
                    row,
                )
                return
        raise TimeoutError("the kiosk gave no verdict")


def results(guest):
    lines = guest.shell("/usr/local/bin/edgevoice results --json").splitlines()
    return [json.loads(line) for line in lines if line.startswith("{")]


def installer_outcome(guest):
    """Waits for this boot's installer, and returns the log's last line."""
    ended = "systemctl show -P ExecMainExitTimestampMonotonic edgevoice-install"
    wait_for(
        "the installer",
        lambda: guest.shell(ended) not in ("", "0") and guest.shell(ended).isdigit(),
        pause_s=10,
    )
    return guest.shell(f"tail -n 1 {LOG}")


def expect_bundle(guest, bundle):
    outcome = installer_outcome(guest)
    passed(f"the card's log says that bundle {bundle} runs", f"OK: the kiosk runs bundle {bundle}" in outcome)


def check_system(guest):
    guest.shell("cloud-init status --wait")
    said = guest.shell("hostname; id -un technician; ls /etc/imager-ran").split()
    passed("Imager's settings took effect", said == ["clinic", "technician", "/etc/imager-ran"], said)
    passed("the wizard did not start", guest.shell("systemctl is-active userconfig") == "inactive")
    passed("no account has a password", guest.shell("cut -d: -f2 /etc/shadow | grep -c '^[^*!]'") == "0")
    passed("no port is open", not (ports := guest.shell("ss -Hltun")), ports)
    passed("there is no network", guest.shell("ls /sys/class/net") == "lo")
    said = guest.shell(
        "systemd-analyze verify --man=no --recursive-errors=no /etc/systemd/system/edgevoice*.service"
    )
    passed("systemd-analyze verify passes on every unit", not said, said)
    exposure = float(
        re.search(r"exposure level.*: ([\d.]+)", guest.shell("systemd-analyze security edgevoice"))[1]
    )
    passed(f"systemd-analyze security rates the kiosk {exposure}", exposure <= 3.0)


def check_sticks(bench, guest, prepared_folder, codes):
    other_folder = bench.scratch / "other"
    other_folder.mkdir()
    sticks = [bench.stick("blank", other_folder)]
    (other_folder / "edgevoice-stick.json").write_text(json.dumps({"version": 1, "secret": "0" * 64}))
    sticks += [bench.stick("foreign", other_folder), bench.stick("prepared", prepared_folder)]
    before = [stick.read_bytes() for stick in sticks]
    ended = "journalctl -b -o cat -u 'edgevoice-stick@*' | grep -cE '^(Finished|Failed to start)'"
    for number, stick in enumerate(sticks, 1):
        guest.plug_in(stick)
        wait_for(f"the {stick.stem} stick", lambda number=number: guest.shell(ended) == str(number))
        guest.pull_out(stick)
        wait_for("the stick to go", lambda: not guest.shell("ls /sys/block | grep sd"))
    passed(
        "a blank stick and another kiosk's are unchanged", [s.read_bytes() for s in sticks[:2]] == before[:2]
    )
    files = extract(sticks[2], bench.scratch / "received", 0)
    table = b"".join(content for name, content in files.items() if name.endswith(".csv")).decode()
    (store,) = (bench.scratch / "received").rglob("*.db")
    copied = bench.edgevoice("results", "--store", store, "--json")
    passed(
        f"the prepared stick has all {len(codes)} results",
        all(c in table and c in copied for c in codes),
        table,
    )


def whole_life(bench, stock):
    stick = bench.scratch / "stick"
    stick.mkdir()
    first = bench.flash("--stick", stick, source=stock, site="first")
    with bench.boot() as guest:
        busy = "grep -qm1 'half-installed libjack' <(tail -F /var/log/dpkg.log 2>&1)"
        unfinished = guest.shell(f"{busy}; ls /var/lib/dpkg/updates")
    passed("the power was cut while dpkg was installing PortAudio", bool(unfinished))
    with bench.boot() as guest:
        expect_bundle(guest, first)
        bench.screen_a_voice(guest, "first")
        stored = results(guest)
    passed("the power was cut while the kiosk ran")
    with bench.boot() as guest:
        passed("the result survived", wait_for("the store", lambda: results(guest))[: len(stored)] == stored)
        bench.screen_a_voice(guest, "first")
        check_system(guest)
        guest.shut_down()

    bench.edgevoice("export", "gmm-hos", "-o", "other.evm", "--onnx", "other.onnx")
    bench.expect_from("--model", "other.onnx")
    good = bench.flash("--model", "other.onnx", site="second")
    with bench.boot() as guest:
        expect_bundle(guest, good)
        guest.shut_down()

    # The worst kind: its checksums are right and its self-check passes, but its daemon cannot start.
    (unit,) = bench.venv.glob("lib/*/site-packages/edgevoice/listen/edgevoice.service")
    unit.write_text(unit.read_text().replace("edgevoice listen", "edgevoice listen --broken"))
    bench.flash(site="third")
    with bench.boot() as guest:
        passed("the bad bundle was rolled back", f"keeps bundle {good}" in installer_outcome(guest))
        bench.screen_a_voice(guest, "second")
        kept = results(guest)
        passed("the first results are still there", kept[: len(stored)] == stored)
        codes = [row["code"] for row in kept]
        check_sticks(bench, guest, stick, codes)
        guest.shut_down()
    files = extract(bench.card, bench.scratch / "bootfs")
    print(files["edgevoice-install.log"].decode())
    stored_names = [name for name in files if name.endswith((".csv", ".db"))]
    logged = [code for code in codes if code.encode() in files["edgevoice-install.log"]]
    passed("no result is on the boot partition", not stored_names + logged)


def used_card_with_screen(bench, stock):
    """A card that was booted before its first flash, so that cloud-init no longer reads it."""
    run("cp", "--sparse=always", stock, bench.card)
    with bench.boot() as guest:
        wait_for("cloud-init", lambda: guest.shell("id -un technician") == "technician")
        guest.shell("systemctl stop userconfig; cloud-init status --wait")
        guest.shell("sed -i 's/ resize//' /boot/firmware/cmdline.txt")  # as Raspberry Pi OS does
        guest.shut_down()
    bundle, bench.has_screen = bench.flash("--screen"), True
    with bench.boot() as guest:
        expect_bundle(guest, bundle)
        connected = "ss -Htnp state established dport = :8750 | grep chromium"
        wait_for("the browser to open the page", lambda: guest.shell(connected), pause_s=10)
        ports = re.findall(r"(\S+):\d+ ", guest.shell("ss -Hltun"))
        passed(
            "the browser holds the page, which is served on loopback only", set(ports) == {"127.0.0.1"}, ports
        )
        picture = bench.work / "screen.png"
        wait_for("the page to be drawn", lambda: shows_words(guest, picture), 600, 10)
        passed(f"the display shows the page: see {picture}")


def shows_words(guest, picture):
    """Dark ink on light paper, unlike the console or a page that has not been filled in."""
    guest.control("screendump", filename=str(picture), format="png")
    return 0.01 < (imread(picture)[..., :3].mean(axis=2) < 0.5).mean() < 0.5


def main():
    parser = argparse.ArgumentParser("python -m board", description=__doc__)
    parser.add_argument("work", type=Path, help="keeps the root, the downloads and the images (about 3 GB)")
    parser.add_argument(
        "--screen", action="store_true", help="instead, add a browser to a card that has booted"
    )
    call = parser.parse_args()
    work = call.work.resolve()
    work.mkdir(parents=True, exist_ok=True)
    stock = build_image(work, host_mirror())
    with tempfile.TemporaryDirectory() as scratch, open_room(Path(scratch)) as room:
        (used_card_with_screen if call.screen else whole_life)(Bench(work, Path(scratch), room), stock)
    passed("everything")


if __name__ == "__main__":
    main()
