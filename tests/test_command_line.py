import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from edgevoice.cli.main import COMMANDS
from support import EDGEVOICE, ROOT, run_edgevoice

CLEAR, HOARSE = sorted((ROOT / "examples").iterdir())
posix_only = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's devices and limits")


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_explains_itself(command):
    assert run_edgevoice(command, "--help").stdout.startswith(f"usage: edgevoice {command}")


@pytest.mark.parametrize("words", [[], ["diagnose"], ["screen"], ["train", "x", "-o", "y", "--states", "0"]])
def test_a_wrong_call_exits_with_2(words):
    assert "usage:" in run_edgevoice(*words, status=2).stderr


def test_flags_may_stand_between_names():
    assert len(run_edgevoice("screen", CLEAR, "--json", HOARSE).stdout.splitlines()) == 2


def test_a_missing_extra_gets_its_install_command(tmp_path):
    (tmp_path / "joblib.py").write_text("raise ModuleNotFoundError(name='joblib')")
    done = run_edgevoice("train", "--help", env={**os.environ, "PYTHONPATH": str(tmp_path)}, status=1)
    assert 'pip install ".[export]"' in done.stderr


@posix_only
@pytest.mark.parametrize(
    ("redirection", "status", "complaint"), [(">&-", 0, ""), (">/dev/full", 1, "No space")]
)
def test_a_closed_or_full_output_leaves_no_traceback(redirection, status, complaint):
    done = subprocess.run(
        ["sh", "-c", f'"$@" {redirection}', "sh", *EDGEVOICE, "inspect"], capture_output=True, text=True
    )
    assert (done.returncode, len(done.stderr.splitlines())) == (status, status)
    assert complaint in done.stderr


@posix_only
def test_an_export_that_runs_out_of_room_leaves_the_old_files(tmp_path):
    import resource

    old = (ROOT / "edgevoice" / "models" / "hmm.evm").read_bytes()
    (tmp_path / "m.evm").write_bytes(old)
    done = run_edgevoice(
        *("export", "gmm-hos", "-o", tmp_path / "m.evm", "--onnx", tmp_path / "m.onnx"),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000)),
        env={**os.environ, "PYTHONDONTWRITEBYTECODE": "1"},
        status=1,
    )
    assert "m.onnx" in done.stderr
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {"m.evm": old}


@posix_only
def test_ctrl_c_while_workers_start_leaves_no_traceback_and_no_report(synthetic_corpus, tmp_path):
    words = (
        "evaluate",
        synthetic_corpus,
        "--method",
        "hmm-continuous",
        "--jobs",
        "2",
        "--report",
        tmp_path / "r.html",
    )
    process = subprocess.Popen(
        [*EDGEVOICE, *words],
        stderr=subprocess.PIPE,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    )
    children = Path(f"/proc/{process.pid}/task/{process.pid}/children")
    while process.poll() is None and len(children.read_text().split()) < 1:
        time.sleep(0.001)
    os.killpg(process.pid, signal.SIGINT)
    assert (process.communicate(timeout=120)[1], process.returncode) == (b"", 130)
    assert not list(tmp_path.iterdir())
