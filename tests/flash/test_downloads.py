import functools
import http.server
import shutil
import threading

import pysequoia
import pytest

from edgevoice_export.flash import FlashError
from edgevoice_export.flash import mirror as mirrors
from edgevoice_export.flash.debian import with_dependencies
from flash.cards import read_files, write_files


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({}, mirrors.PUBLIC_MIRROR),
        (
            {"sources.list": "# deb http://x.example/ sid main\ndeb [a=b] http://a.example/d/ sid main"},
            "http://a.example/d",
        ),
        ({"sources.list": "deb http://ubuntu.example/ubuntu noble main"}, mirrors.PUBLIC_MIRROR),
        ({"sources.list.d/vendor.list": "deb http://vendor.example bookworm main"}, mirrors.PUBLIC_MIRROR),
        (
            {
                "sources.list.d/debian.sources": "URIs: http://s.example\nSuites: bookworm-security\n\n"
                "URIs: http://off.example\nSuites: bookworm\nEnabled: no\n\n"
                "Types: deb\n# a comment\nURIs: http://b.example/debian\nSuites: bookworm bookworm-updates\n"
            },
            "http://b.example/debian",
        ),
    ],
)
def test_the_mirror_is_the_one_that_apt_uses_for_debian(tmp_path, files, expected):
    assert mirrors.host_mirror(write_files(tmp_path, files)) == expected


def test_a_choice_is_settled_by_what_is_needed_anyway():
    relations = {
        "top": "Depends: big | small, middle",
        "middle": "Depends: small, top",
        "big": "",
        "small": "",
    }
    entries = {name: f"Package: {name}\n{text}" for name, text in relations.items()}
    assert with_dependencies(entries, ["top"]) == ["middle", "small", "top"]
    del entries["middle"]
    with pytest.raises(FlashError, match="lacks the package middle"):
        with_dependencies(entries, ["top"])


def test_only_the_release_keys_signature_is_accepted(tmp_path, monkeypatch):
    assert (
        pysequoia.Cert.from_file(str(mirrors.RELEASE_KEY)).fingerprint
        == "41587f7db8c774bccf131416762f67a0b2c39de4"
    )
    key = pysequoia.Tsk.generate("a test")
    message = pysequoia.sign(key.signer(), b"Suite: stable\n", mode=pysequoia.SignatureMode.CLEAR)
    with pytest.raises(FlashError, match="Debian's signature"):
        mirrors.signed_text(message)
    write_files(tmp_path, {"key": str(key.extract_certificate())})
    monkeypatch.setattr(mirrors, "RELEASE_KEY", tmp_path / "key")
    assert mirrors.signed_text(message + b"Suite: appended\n").strip() == b"Suite: stable"
    with pytest.raises(FlashError, match="Debian's signature"):
        mirrors.signed_text(message.replace(b"stable", b"staple"))


def test_a_damaged_download_is_refused_and_a_damaged_cache_is_mended(flash, card, mirror, cache, tmp_path):
    flash(card)
    flashed = read_files(card)
    shutil.rmtree(card / "edgevoice")
    own_cache = shutil.copytree(cache, tmp_path / "cache")
    for path in own_cache.iterdir():
        if path.read_bytes().startswith(b"!<arch>"):
            path.write_bytes(b"rotten")
    served = shutil.copytree(mirror, tmp_path / "mirror")
    deb = served / "pool/libopus_1+b1_all.deb"
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=served)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        words = card, "--cache", own_cache, "--mirror", f"http://127.0.0.1:{server.server_port}/"
        deb.write_bytes(b"rotten")
        assert "does not match its checksum" in flash(*words, status=1)
        deb.unlink()
        assert "use --refresh" in flash(*words, status=1)
        assert not (card / "edgevoice").exists()
        shutil.copy(mirror / "pool" / deb.name, deb)
        flash(*words)
        server.shutdown()
    assert read_files(card) == flashed


def test_a_failure_of_pip_is_one_line(flash, card, tmp_path, monkeypatch):
    monkeypatch.setenv("PIP_FIND_LINKS", str(card))
    said = flash(card, "--cache", tmp_path / "cache", status=1)
    assert said.splitlines()[-1].startswith("edgevoice: pip could not download")
