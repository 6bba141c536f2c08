"""What is checked on a board that is running."""

import json
import re
import time

import soundfile
import soxr
from matplotlib.image import imread

from board.emulator import RATE_HZ, wait_for
from board.workbench import LOG, passed
from flash.cards import extract
from support import DATA

VOWEL = DATA / "svd/audio/128-a_n.flac"
READER = [DATA / f"rated/audio/BL01{part}.flac" for part in ("", "-blue", "-hard", "-away")]
# A loaded emulator drops samples, and the kiosk rightly refuses such a take.
MOST_TRIES = 30
BROKER = "192.0.2.1"  # an address for documentation, which the board gives to its own loopback


def results(guest):
    lines = guest.shell("/usr/local/bin/edgevoice results --json").splitlines()
    return [json.loads(line) for line in lines if line.startswith("{")]


def installer_outcome(guest):
    """Waits for this boot's installer, and returns the log's last line."""
    ended = "systemctl show -P ExecMainExitTimestampMonotonic edgevoice-install"
    wait_for("the installer", lambda: re.fullmatch(r"[1-9]\d*", guest.shell(ended)), pause_s=15)
    return guest.shell(f"tail -n 1 {LOG}")


def runs_bundle(guest, bundle):
    outcome = installer_outcome(guest)
    passed(f"the card's log says that bundle {bundle} runs", f"OK: the kiosk runs bundle {bundle}" in outcome)


def log_has_reports(guest):
    print(log := guest.shell(f"cat {LOG}"))
    devices, _, speed = log.partition("Sound devices:")[2].partition("Speed of this board:")
    passed("the log lists the sound card and the timings", "HDA" in devices and " ms" in speed)
    passed("the log shows the microphone's gain", re.search(r"mixer.*\b70 ?%", devices))


def _say(bench, path, pause_s):
    samples, rate = soundfile.read(path)
    bench.room.say(soxr.resample(samples, rate, RATE_HZ))
    time.sleep(len(samples) / rate + pause_s)


def _stores_as_from_file(guest, visit, expected, site, tasks=None):
    count = len(results(guest))
    status = "systemctl show -P StatusText edgevoice"
    wait_for("the kiosk to listen", lambda: guest.shell(status) == "Listening")
    for _ in range(MOST_TRIES):
        visit()
        for row in results(guest)[count:]:
            if row["decision"] != "unusable" and tasks in (None, row.get("tasks")):
                passed(
                    f"a recording played into the sound card is stored as {row['decision']}, scoring"
                    f" {row['score']:.2f} ({expected['score']:.2f} from the file) by {row['model']}",
                    all(row[key] == expected[key] for key in ("decision", "model")) and row["site"] == site,
                    row,
                )
                return row
    raise TimeoutError("the kiosk gave no verdict")


def screens_a_voice(bench, guest, site, *model_words):
    def visit():
        time.sleep(5)
        _say(bench, VOWEL, 13)

    return _stores_as_from_file(guest, visit, bench.screen_file(VOWEL, *model_words), site)


def scores_a_reading(bench, guest, site, visitor):
    def visit():
        guest.shell(f": >/run/steps; setsid -f python3 {visitor} >>/run/steps 2>&1")
        while True:
            phase, number = wait_for("a step", lambda: guest.shell("tail -n 1 /run/steps"), 600).split()
            if phase in ("result", "idle"):
                return
            time.sleep(3)
            if phase in ("listening", "reading"):
                _say(bench, READER[int(number) if phase == "reading" else 0], 8)

    expected = bench.screen_file(READER[0], "--speech", *READER[1:])
    row = _stores_as_from_file(guest, visit, expected, site, "vowel+speech")
    passed("the answer to the question is stored", row["lasting_change"] is False, row)


def shows_the_page(bench, guest):
    connected = "ss -Htnp state established dport = :8750 | grep chromium"
    wait_for("the browser to open the page", lambda: guest.shell(connected), pause_s=10)
    ports = re.findall(r"(\S+):\d+ ", guest.shell("ss -Hltun"))
    passed("the browser holds the page, which is served on loopback only", set(ports) == {"127.0.0.1"}, ports)
    picture = bench.work / "screen.png"

    def has_words():
        """Dark ink on light paper, unlike the console or a page that has not been filled in."""
        guest.control("screendump", filename=str(picture), format="png")
        return 0.01 < (imread(picture)[..., :3].mean(axis=2) < 0.5).mean() < 0.5

    wait_for("the page to be drawn", has_words, 1200, 10)
    passed(f"the display shows the page: see {picture}")


def _exposure(guest):
    return float(
        re.search(r"exposure level.*: ([\d.]+)", guest.shell("systemd-analyze security edgevoice"))[1]
    )


def is_closed(guest):
    if guest.shell("ls /boot/firmware | grep user-data"):
        guest.shell("cloud-init status --wait")
        said = guest.shell("hostname; id -un technician; ls /etc/imager-ran").split()
        passed("Imager's settings took effect", said == ["clinic", "technician", "/etc/imager-ran"], said)
    passed("the wizard is not running", "activ" not in guest.shell("systemctl is-active userconfig")[:5])
    passed("no account has a password", guest.shell("cut -d: -f2 /etc/shadow | grep -c '^[^*!]'") == "0")
    passed(
        "no port is open beyond loopback", not (ports := guest.shell("ss -Hltun | grep -v 127.0.0.1")), ports
    )
    allowed = guest.shell("systemctl show -P IPAddressAllow edgevoice").split()
    passed("the kiosk may reach only loopback", set(allowed) == {"127.0.0.0/8", "::1/128"}, allowed)
    units = "/etc/systemd/system/edgevoice*.{service,path}"
    said = guest.shell(f"systemd-analyze verify --man=no --recursive-errors=no {units}")
    passed("systemd-analyze verify passes on every unit", not said, said)
    passed(f"systemd-analyze security rates the kiosk {(exposure := _exposure(guest))}", exposure <= 3.0)


def sets_the_date(guest):
    wanted_s = int(time.time()) + 86400
    guest.shell(f"cd /run/edgevoice; echo {wanted_s} >new; chown --reference=. new; mv new set-date")
    wait_for("the date unit", lambda: guest.shell("ls /run | grep edgevoice-clock-set"), 300)
    time.sleep(3)
    clocks = guest.shell("date +%s; cat /sys/class/rtc/rtc0/since_epoch").split()
    passed("the date unit set both clocks", all(0 <= int(now_s) - wanted_s < 300 for now_s in clocks), clocks)


def reaches_the_broker(guest, password):
    accept = f"import socket; print(socket.create_server(('{BROKER}', 1883)).accept()[0].recv(4096))"
    heard = guest.shell(f'ip address add {BROKER}/32 dev lo; timeout 600 python3 -c "{accept}"')
    passed("the kiosk brought its password to the broker's address", password in heard, heard)
    holders = guest.shell(f"grep -rl {password} /boot/firmware/fleet/ /etc/edgevoice/")
    passed("the password is neither on the card nor in the settings", not holders, holders)
    passed(f"with MQTT, systemd-analyze security rates the kiosk {_exposure(guest)}")


def serves_sticks(bench, guest, prepared_folder, codes):
    other_folder = bench.scratch / "other"
    other_folder.mkdir()
    sticks = [bench.stick("blank", other_folder)]
    (other_folder / "edgevoice-stick.json").write_text(json.dumps({"version": 1, "secret": "0" * 64}))
    sticks += [bench.stick("foreign", other_folder), bench.stick("prepared", prepared_folder)]
    before, states = [stick.read_bytes() for stick in sticks], []
    ended = "journalctl -b -o cat -u 'edgevoice-stick@*' | grep -cE '^(Finished|Failed to start)'"
    for number, stick in enumerate(sticks, 1):
        guest.plug_in(stick)
        wait_for(f"the {stick.stem} stick", lambda number=number: guest.shell(ended) == str(number))
        states.append(json.loads(guest.shell("cat /run/edgevoice-stick.json"))["state"])
        guest.pull_out(stick)
        wait_for("the stick to go", lambda: not guest.shell("ls /sys/block | grep sd"))
    after = [stick.read_bytes() for stick in sticks]
    passed("a blank stick and another kiosk's are unchanged", after[:2] == before[:2])
    passed("the staff page was told of each", states == ["refused", "refused", "done"], states)
    files = extract(sticks[2], bench.scratch / "received", 0)
    table = b"".join(content for name, content in files.items() if name.endswith(".csv")).decode()
    (store,) = (bench.scratch / "received").rglob("*.db")
    copied = bench.edgevoice("results", "--store", store, "--json")
    passed(
        f"the prepared stick has all {len(codes)} results",
        all(c in table and c in copied for c in codes),
        table,
    )
    passed("it has the health summary", any(name.endswith(".health.json") for name in files), list(files))
