"""The encoder against the reference implementation, and how its weights get here."""

import json
import os
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest

from edgevoice.speech import encoder, encoder_source
from encoder_reference import KEPT_FRAMES, REFERENCE, gliding_buzz
from support import ROOT, require_encoder, run_edgevoice

SCREEN = "screen", ROOT / "examples" / "synthetic-clear.flac", "--model", "reading"


def test_the_input_is_the_reference_implementations():
    np.testing.assert_allclose(
        encoder.log_mel(gliding_buzz())[KEPT_FRAMES], np.load(REFERENCE)["mel"], atol=1e-4
    )


def test_the_output_is_the_reference_implementations():
    mel = encoder.log_mel(gliding_buzz())
    output = encoder.Encoder(require_encoder()).encode(mel, np.arange(len(mel) // 2)[KEPT_FRAMES])
    np.testing.assert_allclose(output, np.load(REFERENCE)["output"], rtol=0, atol=1e-3)


@pytest.fixture
def safetensors():
    """A file laid out as the hub's is, with only the arrays that we use."""
    table, body = {}, b""
    for name, array in encoder.named_weights(require_encoder()).items():
        offsets = [len(body), len(body) + 4 * array.size]
        table[f"model.encoder.{name}"] = {"dtype": "F32", "shape": array.shape, "data_offsets": offsets}
        body += array.astype("<f4").tobytes()
    header = json.dumps(table).encode()
    return len(header).to_bytes(8, "little") + header + body


@pytest.fixture
def new_machine(tmp_path):
    """An environment with empty caches, whose hub refuses every connection."""
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        kept = {
            key: value for key, value in os.environ.items() if not key.startswith(("HF_", "EDGEVOICE_ENC"))
        }
        homes = dict.fromkeys(("HOME", "XDG_CACHE_HOME", "HF_HOME"), str(tmp_path / "home"))
        yield (
            kept
            | homes
            | {"HF_ENDPOINT": f"http://127.0.0.1:{deaf.getsockname()[1]}", "NO_PROXY": "127.0.0.1"}
        )


def test_with_no_network_one_line_says_what_to_do_and_the_default_needs_none(new_machine):
    (line,) = run_edgevoice(*SCREEN, status=1, env=new_machine).stderr.splitlines()
    assert "--encoder" in line and "huggingface.co/openai/whisper-tiny" in line
    assert "no hoarseness" in run_edgevoice(*SCREEN[:2], env=new_machine).stdout


def test_it_is_downloaded_once(new_machine, safetensors):
    downloads = []

    class Hub(BaseHTTPRequestHandler):
        def do_HEAD(self):
            self.send_response(200)
            headers = {
                "Content-Length": len(safetensors),
                "ETag": '"1"',
                "X-Repo-Commit": encoder_source.REVISION,
            }
            for name, value in headers.items():
                self.send_header(name, str(value))
            self.end_headers()

        def do_GET(self):
            if not self.path.endswith(".safetensors"):
                return self.send_error(404)
            downloads.append(self.path)
            self.do_HEAD()
            return self.wfile.write(safetensors)

    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as hub:
        threading.Thread(target=hub.serve_forever, daemon=True).start()
        first = run_edgevoice(
            *SCREEN, env=new_machine | {"HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}"}
        )
        hub.shutdown()
    assert downloads == [f"/openai/whisper-tiny/resolve/{encoder_source.REVISION}/model.safetensors"]
    assert "Fetching the speech encoder" in first.stderr
    again = run_edgevoice(*SCREEN, env=new_machine)
    assert (again.stdout, again.stderr) == (first.stdout, "")


def test_a_folder_serves_in_place_of_the_hub_and_an_export_needs_neither(new_machine, safetensors, tmp_path):
    (tmp_path / "model.safetensors").write_bytes(safetensors)
    exported = tmp_path / "reading.evm"
    run_edgevoice("export", "reading", "-o", exported, "--encoder", tmp_path, env=new_machine)
    assert exported.stat().st_size <= 6e6
    elsewhere = new_machine | dict.fromkeys(("HOME", "XDG_CACHE_HOME"), str(tmp_path / "other"))
    from_file = run_edgevoice(*SCREEN[:3], exported, "--json", env=elsewhere).stdout
    assert from_file == run_edgevoice(*SCREEN, "--json", "--encoder", tmp_path, env=elsewhere).stdout


@pytest.mark.parametrize(
    "spoil",
    [
        lambda own: own[:-4] + b"\0\0\x80\x3f",
        lambda own: own[: len(own) // 2],
        lambda own: b"version https://git-lfs",
        lambda own: b"",
    ],
    ids=["altered", "truncated", "a pointer", "empty"],
)
def test_other_weights_are_refused(safetensors, tmp_path, spoil):
    (tmp_path / "model.safetensors").write_bytes(spoil(safetensors))
    with pytest.raises(encoder_source.EncoderError, match="checksum does not match"):
        encoder_source.encoder_weights(tmp_path)
