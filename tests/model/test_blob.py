import json
import struct
import zlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import edgevoice
from edgevoice import blob
from edgevoice.model import built_in_names, find_model
from support import run_edgevoice
from synthetic import vowel

BLOB = find_model("gmm-hos").read_bytes()
VOWEL = vowel(0.5)


def resealed(content):
    """With a true length and checksum, as a faulty writer would leave it."""
    checked = struct.pack("<I", len(content)) + content[20:]
    return content[:12] + struct.pack("<I", zlib.crc32(checked)) + checked


def with_array(name, change):
    data = blob.decode(BLOB)
    return blob.encode(data._replace(arrays={**data.arrays, name: change(data.arrays[name])}))


def with_features(**changes):
    data = blob.decode(BLOB)
    return blob.encode(
        data._replace(settings={**data.settings, "features": data.settings["features"] | changes})
    )


def test_the_layout_is_as_documented():
    magic, version, checksum, total_bytes, description_bytes = struct.unpack_from("<8sIIII", BLOB)
    assert (magic, version, checksum, total_bytes) == (
        b"\x89EVM\r\n\x1a\n",
        1,
        zlib.crc32(BLOB[16:]),
        len(BLOB),
    )
    first = json.loads(BLOB[24 : 24 + description_bytes])["arrays"][0]
    assert first == {"name": "weights", "type": "float32", "shape": [2, 16]}
    assert np.frombuffer(BLOB, "<f4", 16, -(-(24 + description_bytes) // 16) * 16).sum() == pytest.approx(1)
    assert blob.encode(blob.decode(BLOB)) == BLOB


@pytest.mark.parametrize(
    ("name", "most_bytes", "source"),
    [("gmm-hos", 12_000, "Saarbruecken"), ("measures", 32_000, "Walden"), ("hmm", 32_000, "Saarbruecken")],
)
def test_built_in_models_are_small_credited_and_name_no_file(name, most_bytes, source):
    facts = json.loads(run_edgevoice("inspect", name, "--json").stdout)
    assert facts["bytes"] <= most_bytes
    assert source in facts["provenance"]["credit"]
    assert b".flac" not in find_model(name).read_bytes()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "truncated"),
        (BLOB[:20], "truncated"),
        (BLOB[:-1], "truncated"),
        (BLOB + b"\0", "altered"),
        (BLOB[:-1] + bytes([BLOB[-1] ^ 1]), "altered"),
        (BLOB[:8] + struct.pack("<I", 3) + BLOB[12:], "too new"),
        (b"RIFF" + BLOB, "not an edgevoice model"),
        (b"PK\3\4", "edgevoice export"),
        (resealed(BLOB[:-4]), "malformed"),
        (with_array("means", lambda means: means * np.nan), "non-finite values in 'means'"),
        (with_array("variances", lambda variances: -variances), "'variances'"),
        (with_array("weights", lambda weights: 2 * weights), "sum to one"),
        (with_array("means", lambda means: means[..., :5]), "shape"),
        (with_features(version=2), "version 2"),
        (with_features(frame_samples=10**9), "frame_samples"),
        (blob.encode(blob.decode(BLOB)._replace(threshold=np.inf)), "non-finite"),
        (blob.encode(blob.decode(BLOB)._replace(method="oracle")), "unknown"),
        (BLOB + bytes(blob.MAX_BYTES), "limit"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_blob_is_refused_by_name(tmp_path, content, cause):
    (tmp_path / "m.evm").write_bytes(content)
    with pytest.raises(edgevoice.ModelError, match=cause):
        edgevoice.load_model(tmp_path / "m.evm")


def test_the_command_line_gives_one_line(tmp_path):
    (tmp_path / "m.evm").write_bytes(BLOB[:100])
    assert len(run_edgevoice("inspect", tmp_path / "m.evm", status=1).stderr.splitlines()) == 1
    assert "gmm-hos" in run_edgevoice("inspect", "nothing", status=1).stderr


@given(st.integers(0, len(BLOB) - 1), st.integers(1, 255))
def test_any_changed_byte_is_noticed(position, flip):
    with pytest.raises(edgevoice.ModelError):
        blob.decode(BLOB[:position] + bytes([BLOB[position] ^ flip]) + BLOB[position + 1 :])


@given(
    st.sampled_from(built_in_names()),
    st.lists(st.tuples(st.floats(0, 1), st.sampled_from(b'019-e"[]{},\xff\x7f')), max_size=3),
)
def test_a_resealed_blob_is_refused_or_gives_a_finite_score(name, changes):
    content = bytearray(find_model(name).read_bytes())
    for share, value in changes:
        content[24 + int(share * (len(content) - 25))] = value
    try:
        score = edgevoice.Model(blob.decode(resealed(bytes(content))), name).score(VOWEL, 25000)
    except edgevoice.EdgevoiceError:
        return
    assert np.isfinite(score)
