import struct

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from edgevoice import AudioError, read_audio

A, B = np.random.default_rng(0).integers(-32768, 32768, (2, 400), np.int16) >> np.int16([[6], [0]])


def chunk(tag, content, length=None):
    return (
        tag
        + struct.pack("<I", len(content) if length is None else length)
        + content
        + b"\0" * (len(content) % 2)
    )


def header(peaks=(1, 0xFFFF), rate=50000, frames=400, tag=b"HEDR"):
    return chunk(tag, b"Jan 01 00:00:00 2000" + struct.pack(f"<II{len(peaks)}H", rate, frames, *peaks))


def nsp(*chunks, length=0):
    return b"FORMDS16" + struct.pack("<I", length) + b"".join(chunks)


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("nsp") / "a.nsp"

    def read(content, channel=None):
        path.write_bytes(content)
        return read_audio(path, channel)

    return read


TWO_CHANNELS = [
    nsp(header((1, 1)), chunk(b"SDAB", np.stack([A, B], 1).tobytes())),
    nsp(header((1, 1)), chunk(b"SD_B", B.tobytes()), chunk(b"SDA_", A.tobytes())),
    nsp(header((1, 1, *[0xFFFF] * 6), tag=b"HDR8"), chunk(b"SDA_", A.tobytes()), chunk(b"SD_B", B.tobytes())),
]


@pytest.mark.parametrize("content", TWO_CHANNELS, ids=["interleaved", "B first", "HDR8"])
def test_channel_a_is_the_voice_however_loud_b_is(read, content):
    for channel, expected in [(None, A), (1, A), (2, B)]:
        np.testing.assert_array_equal(read(content, channel)[0], expected / 32768)
    with pytest.raises(AudioError, match="no channel 3"):
        read(content, 3)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (nsp(header((0xFFFF, 1)), chunk(b"SDA_", B.tobytes())), "electroglottograph"),
        (nsp(header((1, 1)), chunk(b"SD_B", B.tobytes())), "electroglottograph"),
        (nsp(chunk(b"SDA_", A.tobytes())), "no header"),
        (nsp(header()), "no samples"),
        (nsp(header(rate=0), chunk(b"SDA_", A.tobytes())), "0 Hz"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals_name_the_cause(read, content, cause):
    with pytest.raises(AudioError, match=cause):
        read(content)


def test_padding_after_the_samples_is_left_out(read):
    np.testing.assert_array_equal(
        read(nsp(header(), chunk(b"SDA_", A.tobytes()), b"\x1a" * 999))[0], A / 32768
    )


UINT32 = st.integers(0, 2**32 - 1)


@given(
    st.binary(max_size=9),
    UINT32,
    UINT32,
    st.sampled_from([None, 0, 100, 2**32 - 1]),
    st.integers(8000, 192000),
)
def test_notes_and_false_lengths_change_nothing(read, note, form_length, frames, length, rate):
    parts = header(rate=rate, frames=frames), chunk(b"NOTE", note), chunk(b"SDA_", A.tobytes(), length)
    samples, found_rate = read(nsp(*parts, length=form_length))
    assert found_rate == rate
    np.testing.assert_array_equal(samples, A / 32768)


@settings(max_examples=300)
@given(
    st.sampled_from(TWO_CHANNELS),
    st.dictionaries(st.integers(8, 80), st.integers(0, 255)),
    st.integers(8, 1800),
)
def test_a_damaged_file_gives_a_message_or_no_more_than_it_holds(read, original, changes, length):
    content = bytes(changes.get(index, byte) for index, byte in enumerate(original[:length]))
    try:
        samples, _ = read(content)
    except AudioError as error:
        assert "a.nsp: " in str(error)
    else:
        assert 2 * len(samples) <= len(content)
        assert np.abs(samples).max(initial=0) <= 1
