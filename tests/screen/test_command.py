"""`edgevoice screen` as its users run it. The vowels are synthetic."""

import csv
import io
import json
import os
import shutil
import signal
import subprocess
import sys

import numpy as np
import pytest
import soundfile

import edgevoice
from edgevoice.measures.table import MEASURES
from edgevoice.model import built_in_names
from support import EDGEVOICE, ROOT, run_edgevoice

CLEAR, HOARSE = (ROOT / "examples" / f"synthetic-{name}.flac" for name in ("clear", "hoarse"))
posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals, terminals and file names")


def rows(*words, **options):
    return [
        json.loads(line) for line in run_edgevoice("screen", "--json", *words, **options).stdout.splitlines()
    ]


@pytest.mark.parametrize("name", built_in_names())
def test_json_gives_what_python_gives(name):
    model = edgevoice.load_model(name)
    for row, path in zip(rows(CLEAR, HOARSE, "--model", name), (CLEAR, HOARSE), strict=True):
        expected = model.screen(*edgevoice.read_audio(path))._asdict()
        assert row == {"file": str(path), **expected, "span_s": pytest.approx(expected["span_s"], abs=1e-3)}
        assert row["stage"] and row["measures"] == {}


def test_the_three_forms_agree(tmp_path):
    soundfile.write(tmp_path / "silent.wav", np.zeros(16000), 16000)
    words = (CLEAR, tmp_path / "silent.wav", "--measures")
    voice, silent = rows(*words)
    assert (silent["decision"], silent["score"], silent["reason"]) == ("unusable", None, "silence")
    assert silent["measures"] == dict.fromkeys(MEASURES)
    first, second = csv.DictReader(io.StringIO(run_edgevoice("screen", "--csv", *words).stdout))
    known = {key: value for key, value in voice["measures"].items() if value is not None}
    assert {key: float(first[key]) for key in MEASURES if first[key]} == pytest.approx(known, rel=1e-5)
    assert (float(first["score"]), second["score"], second["message"]) == (
        pytest.approx(voice["score"], rel=1e-5),
        "",
        silent["message"],
    )
    text = run_edgevoice("screen", *words).stdout
    for part in (
        voice["decision"],
        voice["stage"],
        f"{voice['measures']['f0_hz']:.1f} Hz",
        silent["message"],
    ):
        assert part in text


def test_a_bad_input_gets_its_row_and_the_rest_are_screened(tmp_path):
    (tmp_path / "bad.wav").write_text("not audio")
    (tmp_path / "empty").mkdir()
    bad = [tmp_path / name for name in ("bad.wav", "missing.wav", "empty")]
    done = run_edgevoice("screen", "--json", *bad, CLEAR, status=1)
    assert [json.loads(line)["reason"] for line in done.stdout.splitlines()] == ["unreadable"] * 3 + [None]
    assert [line.split(": ")[1] for line in done.stderr.splitlines()[:-1]] == list(map(str, bad))


@pytest.mark.parametrize(
    "words", ["--json --csv", "--channel 0", "--jobs x", "--sex F", "--report a --sex q"]
)
def test_a_wrong_call(words):
    assert not run_edgevoice("screen", CLEAR, *words.split(), status=2).stdout


def test_the_channel_can_be_chosen(tmp_path):
    samples, rate = soundfile.read(CLEAR)
    soundfile.write(path := tmp_path / "a.wav", np.stack([0 * samples, samples], 1), rate)
    assert [rows(path, *words)[0]["reason"] for words in ([], ["--channel", 1])] == [None, "silence"]
    assert "no channel 3" in rows(path, "--channel", 3, status=1)[0]["message"]


@posix
@pytest.mark.parametrize("console", ["utf-8", "cp1252", "ascii"])
def test_odd_names_stay_text(tmp_path, console):
    names = ["=1+1.wav", "Zoë 声.wav", 'a,"b";=c.wav', "two\nlines\x1b[2J.wav", "@x.wav"]
    names += [os.fsdecode(b"caf\xe9.wav")] * (sys.platform == "linux")
    for name in names:
        shutil.copy(CLEAR, tmp_path / name)
    options = {"cwd": tmp_path, "env": {**os.environ, "PYTHONIOENCODING": console}}
    assert [row["file"] for row in rows(*names, **options)] == names
    table = list(csv.reader(io.StringIO(run_edgevoice("screen", "--csv", *names, **options).stdout)))
    safe = ["'=1+1.wav", "Zoë 声.wav", 'a,"b";\'=c.wav', "two\\nlines\\x1b[2J.wav", "'@x.wav"]
    assert [row[0] for row in table[1:6]] == safe
    text = subprocess.run([*EDGEVOICE, "screen", *names], capture_output=True, check=True, **options).stdout
    assert len(text.splitlines()) == len(names) and b"\x1b" not in text


@posix
def test_a_folder_is_searched_in_counting_order(tmp_path):
    names = ["take2.WAV", "take10.flac", "b/a.nsp"]
    (tmp_path / "b").mkdir()
    for name in [*names, "._take2.WAV", "notes.txt"]:
        shutil.copy(CLEAR, tmp_path / name)
    (tmp_path / "b" / "loop").symlink_to(tmp_path)
    os.mkfifo(tmp_path / "never written.wav")
    assert [row["file"] for row in rows(".", cwd=tmp_path)] == [f"./{name}" for name in names]


def test_a_batch_ends_by_counting_its_verdicts_refusals_and_skipped_files(tmp_path):
    for source, name in (CLEAR, "a.flac"), (CLEAR, "b.flac"), (HOARSE, "c.flac"), (CLEAR, "d.xyz"):
        shutil.copy(source, tmp_path / name)
    soundfile.write(tmp_path / "silent.wav", np.zeros(16000), 16000)
    (tmp_path / "bad.wav").write_text("not audio")
    assert (
        run_edgevoice("screen", "--csv", tmp_path, status=1)
        .stderr.splitlines()[-1]
        .startswith(
            "2 no hoarseness picked up, 1 should be checked, 1 could not assess, 1 unreadable, "
            "1 skipped as not audio (.xyz)."
        )
    )


def test_a_name_after_two_dashes_is_never_an_option(tmp_path):
    shutil.copy(CLEAR, tmp_path / "-a.flac")
    assert [row["file"] for row in rows(CLEAR, "--", "-a.flac", cwd=tmp_path)] == [str(CLEAR), "-a.flac"]
    assert rows("--", "-a.flac", cwd=tmp_path)[0]["decision"] == "normal"


@pytest.mark.parametrize(
    ("words", "status"),
    [("inspect NAME", 1), ("inspect a NAME", 2), ("listen --config NAME", 1), ("results --store NAME", 1)],
)
def test_no_message_prints_a_names_control_characters(words, status):
    complaint = run_edgevoice(*words.replace("NAME", "a\x1b[2Jb").split(), status=status).stderr
    assert "a\\x1b[2Jb" in complaint and "\x1b" not in complaint


def test_workers_give_the_same_rows_in_the_same_order():
    words = [CLEAR, HOARSE, "missing.wav"] * 40
    assert rows(*words, "--jobs", 3, status=1) == rows(*words, "--jobs", 1, status=1)


def start_long_batch(*words, **streams):
    command = [*EDGEVOICE, "screen", "--jobs", "2", *words, *[CLEAR.name] * 20000]
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **streams}
    return subprocess.Popen(command, cwd=CLEAR.parent, start_new_session=True, **streams)


@posix
@pytest.mark.parametrize(("ending", "status"), [("Ctrl-C", 130), ("closed pipe", 141), ("killed", -9)])
def test_a_batch_that_is_stopped_leaves_nothing_behind(tmp_path, ending, status):
    with start_long_batch(*["--report", tmp_path / "r.html"] * (ending != "killed")) as process:
        assert process.stdout.readline()
        if ending == "Ctrl-C":
            os.killpg(process.pid, signal.SIGINT)
        elif ending == "killed":
            process.kill()
        else:
            process.stdout.close()
        # The pipes end only once every worker has gone.
        assert (process.communicate(timeout=60)[1], process.returncode) == (b"", status)
    assert not list(tmp_path.iterdir())


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
def test_a_full_disk_is_one_line():
    with open("/dev/full", "w") as full:  # noqa: PTH123
        done = subprocess.run([*EDGEVOICE, "screen", CLEAR], stdout=full, stderr=subprocess.PIPE)
    assert (done.returncode, done.stderr) == (1, b"edgevoice: No space left on device\n")
    assert run_edgevoice("screen", CLEAR, "--report", "/dev/full", status=1).stderr.count("\n") == 1


@posix
def test_a_terminal_shows_progress():
    terminal, its_end = os.openpty()
    with start_long_batch(stdout=subprocess.DEVNULL, stderr=its_end) as process:
        os.close(its_end)
        shown = os.read(terminal, 100)
        process.send_signal(signal.SIGINT)
        try:
            process.wait(60)
        finally:
            process.kill()
    os.close(terminal)
    assert b" of 20,000 files" in shown


def test_one_file_imports_nothing_heavy():
    script = "import sys; from edgevoice.cli.main import main; main(sys.argv[1:]); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script, "screen", CLEAR], text=True).split()
    assert not {"scipy", "multiprocessing", "edgevoice.report", "edgevoice_export"} & set(loaded)
