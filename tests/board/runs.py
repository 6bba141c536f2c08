"""Three lives of a kiosk. Each takes a workbench and a card as Raspberry Pi Imager leaves it."""

from pathlib import Path

from board import checks
from board.emulator import wait_for
from board.workbench import LOG, install_revision, passed
from flash.cards import extract

RELEASED = "9961573"
PASSWORD = "correct-horse"
MQTT = f'[mqtt]\nhost = "{checks.BROKER}"\ntls = false\nusername = "kiosk"\npassword = "{PASSWORD}"\n'


def _folder(bench, name):
    (bench.scratch / name).mkdir()
    return bench.scratch / name


def default_visit(bench, stock):
    first = bench.flash(source=stock, config='site = "first"')
    with bench.boot() as guest:
        guest.shell("fallocate -l 8M /var/swap; chmod 600 /var/swap; mkswap /var/swap; swapon /var/swap")
        had_swap = "/var/swap" in guest.shell("cat /proc/swaps")
        checks.runs_bundle(guest, first)
        passed("swap on the card was switched off", had_swap and "/var" not in guest.shell("cat /proc/swaps"))
        checks.log_has_reports(guest)
        checks.screens_a_voice(bench, guest, "first")
        checks.is_closed(guest)
        checks.sets_the_date(guest)


def hard_life(bench, stock):
    """Power cuts, an update for a whole fleet, a bad update, and sticks."""
    stick, fleet = _folder(bench, "stick"), _folder(bench, "fleet")
    first = bench.flash("--stick", stick, source=stock, config='site = "first"')
    bench.edgevoice("export", "gmm-hos", "-o", "other.evm", "--onnx", "other.onnx")
    good = bench.flash("--model", "other.onnx", source=fleet, config=MQTT)
    copied_fleet = bench.copy_to_card(fleet)
    with bench.boot() as guest:
        busy = "grep -qm1 'half-installed libjack' <(tail -F /var/log/dpkg.log 2>&1)"
        unfinished = guest.shell(f"{busy}; ls /var/lib/dpkg/updates")
    passed("the power was cut while dpkg was installing PortAudio", bool(unfinished))
    with bench.boot() as guest:
        checks.runs_bundle(guest, first)
        checks.screens_a_voice(bench, guest, "first")
        said = guest.shell(f"python3 {copied_fleet}/edgevoice/install.pyz")
        passed("a bundle for any board was installed by hand", f"runs bundle {good}" in said, said)
        checks.reaches_the_broker(guest, PASSWORD)
        stored = checks.results(guest)
    passed("the power was cut while the kiosk ran")

    # The worst kind: its checksums are right and its self-check passes, but its daemon cannot start.
    (unit,) = bench.venv.glob("lib/*/site-packages/edgevoice/listen/edgevoice.service")
    sound_unit = unit.read_text()
    unit.write_text(sound_unit.replace("edgevoice listen", "edgevoice listen --broken"))
    try:
        bench.flash("--model", "measures", config='site = "third"')
    finally:
        unit.write_text(sound_unit)
    with bench.boot() as guest:
        passed("the bad bundle was rolled back", f"keeps bundle {good}" in checks.installer_outcome(guest))
        failures = guest.shell(f"systemctl start edgevoice-install; grep -c FAILED {LOG}")
        passed("it is not tried again", failures == "1", failures)
        checks.screens_a_voice(bench, guest, "first", "--model", "other.onnx")
        kept = checks.results(guest)
        passed("the first results are still there", kept[: len(stored)] == stored)
        codes = [row["code"] for row in kept]
        checks.serves_sticks(bench, guest, stick, codes)
        guest.shut_down()
    files = extract(bench.card, bench.scratch / "bootfs")
    stored_names = [name for name in files if name.endswith((".csv", ".db"))]
    logged = [code for code in codes if code.encode() in files["edgevoice-install.log"]]
    passed("no result is on the boot partition", not stored_names + logged)


def screen(bench, stock):
    # An emulated board needs longer for each step than a person does.
    config = 'site = "hall"\n[visit]\nsilence_s = 60\n'
    bundle = bench.flash("--screen", "--staff-pin", "246810", source=stock, config=config)
    visitor, bench.has_screen = bench.copy_to_card(Path(__file__).with_name("visitor.py")), True
    with bench.boot() as guest:
        checks.runs_bundle(guest, bundle)
        checks.shows_the_page(bench, guest)
        checks.is_closed(guest)
        guest.shell(
            "systemctl stop edgevoice-screen"
        )  # drawn in an emulator, the page starves the sound card
        checks.scores_a_reading(bench, guest, "hall", visitor)


def upgrade(bench, stock):
    stick, current = _folder(bench, "stick"), bench.venv
    bench.venv = install_revision(RELEASED, bench.work)
    released = bench.flash("--stick", stick, source=stock, config='site = "old"\n[visit]\nresult_s = 5\n')
    vowel = bench.copy_to_card(checks.VOWEL)
    with bench.boot() as guest:
        checks.runs_bundle(guest, released)
        # That version's small buffer overflows in an emulator, so its verdict comes from a replay.
        store = "--config /etc/edgevoice/config.toml --store /var/lib/edgevoice/results.db"
        guest.shell(f"/usr/local/bin/edgevoice listen {store} --input {vowel}")
        guest.shell("chown --reference=/var/lib/edgevoice/ /var/lib/edgevoice/results.db*")
        stored = checks.results(guest)
        passed("the released version has stored a verdict", any(row["score"] for row in stored), stored)
        guest.shell("sed -i s/old/edited/ /etc/edgevoice/config.toml")
        guest.shut_down()
    bench.venv = current
    bundle = bench.flash()
    with bench.boot() as guest:
        checks.runs_bundle(guest, bundle)
        settings = guest.shell("cat /etc/edgevoice/config.toml").split()
        passed(
            "the settings are the board's own",
            " ".join(settings) == 'site = "edited" [visit] result_s = 5',
            settings,
        )
        checks.screens_a_voice(bench, guest, "edited")
        kept = wait_for("the store", lambda: checks.results(guest))
        passed(
            f"the {len(stored)} results of the released version are whole",
            len(kept) > len(stored)
            and all(old.items() <= new.items() for old, new in zip(stored, kept, strict=False)),
            (stored, kept),
        )
        checks.serves_sticks(bench, guest, stick, [row["code"] for row in kept])
