"""Intact audio is read in whatever it is wrapped, and damaged audio is not. The vowel is synthetic."""

import struct
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import soundfile
from scipy import signal

import support
import synthetic
from edgevoice import AudioError, read_audio
from edgevoice.audio.folders import recordings_in

RATE = 48000
VOICE = np.round(synthetic.vowel(1.5, RATE) * 32768) / np.float32(32768)
VIDEO = "-map 0 -map 1 -c:v mpeg4"
# By name: how ffmpeg makes it.
LOSSLESS = {
    "plain.flac": "",
    "unknown-length.flac": "-seekable 0",
    "flac.oga": "-c:a flac",
    "flac.mp4": "-c:a flac -strict -2",
    "alac.caf": "-c:a alac",
    "alac-24.caf": "-c:a alac -sample_fmt s32p",
    "unknown-length.caf": "-seekable 0",
    "memo.qta": "-c:a alac -f mov",
    "index-first.m4a": "-c:a alac -movflags faststart",
    "pcm.mka": "-c:a pcm_f32le",
    "video.mkv": f"{VIDEO} -c:a flac",
    "video.avi": f"{VIDEO} -c:a pcm_s16le",
    "a.aiff": "",
    "a.wv": "",
    "a.tta": "",
    "a.voc": "-c:a pcm_s16le",
}
# And the coding with its kbit/s.
LOSSY = {
    "browser.webm": ("-live 1 -b:a 96k -vbr off", "Opus", 96),
    "video.webm": ("-map 0 -map 1 -b:a 48k -vbr off", "Opus", 48),
    "safari.mp4": ("-movflags frag_keyframe+empty_moov -b:a 64k", "AAC", 64),
    "video.mts": (f"{VIDEO} -c:a aac -b:a 64k", "AAC", 68),
    "tagged.aac": ("-write_id3v2 1 -metadata title=a -b:a 64k", "AAC", 68),
    "opus.caf": ("-c:a libopus -b:a 32k -vbr off", "Opus", 32),
    "a.opus": ("-b:a 32k -vbr off", "Opus", 32),
    "a.mp3": ("-b:a 128k", "MP3", 128),
    "no-index.mp3": ("-q:a 4 -write_xing 0 -af adelay=50,apad=pad_dur=2", "MP3", None),
    "low-rate.mp3": ("-ar 24000 -b:a 64k", "MP3", 64),
    "mp3.wav": ("-c:a libmp3lame -b:a 96k", "MP3", 96),
    "yamaha.wav": ("-c:a adpcm_yamaha", "unknown", 192),
    "ima.caf": ("-c:a adpcm_ima_qt", "unknown", 204),
    "a.ac3": ("-b:a 96k", "unknown", 96),
}

ID3V1 = b"TAG" + bytes(125)
ID3V2 = b"ID3\3\0\0\0\0\x10\0" + bytes(2048)
APE_ITEM = struct.pack("<II", 300, 0) + b"Title\0" + b"x" * 300
APE = APE_ITEM.join(
    b"APETAGEX" + struct.pack("<IIII8x", 2000, len(APE_ITEM) + 32, 1, flags) for flags in (5 << 29, 4 << 29)
)


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    folder = tmp_path_factory.mktemp("containers")
    soundfile.write(folder / ".source.wav", VOICE, RATE, "PCM_16")
    command = [support.require_program("ffmpeg"), "-v", "error", "-i", ".source.wav"]
    command += ["-f", "lavfi", "-i", "testsrc=s=32x32:d=1:r=25"]
    for name, options in (LOSSLESS | {name: each[0] for name, each in LOSSY.items()}).items():
        command += [*(options if "-map" in options else f"-map 0 {options}").split(), name]
    subprocess.run(command, check=True, cwd=folder)
    return folder


def altered(made, tmp_path, name, change):
    (tmp_path / name).write_bytes(change((made / name).read_bytes()))
    return tmp_path / name


@pytest.mark.parametrize("name", LOSSLESS)
def test_lossless_sound_comes_back_exactly(made, name):
    samples, rate = read_audio(made / name)
    assert (rate, type(samples)) == (RATE, np.ndarray)
    np.testing.assert_array_equal(samples, VOICE)


@pytest.mark.parametrize("name", LOSSY)
def test_lossy_sound_comes_back_whole_with_its_real_bit_rate(made, name):
    (samples, rate), (_, coding, kbps) = read_audio(made / name), LOSSY[name]
    assert samples.coding.name == coding
    assert samples.coding.kbps == pytest.approx(kbps, rel=0.08) if kbps else samples.coding.kbps > 32
    heard = signal.resample_poly(np.asarray(samples), RATE, rate)
    assert signal.correlate(heard, VOICE).max() > 0.95 * np.linalg.norm(heard) * np.linalg.norm(VOICE)


def test_a_variable_rate_mp3_with_no_index_keeps_its_end(made):
    """Its first frame is larger than the mean, so a length worked out from that frame is too short."""
    samples, rate = read_audio(made / "no-index.mp3")
    assert len(samples) / rate > 3.5


@pytest.mark.parametrize(
    ("before", "after"),
    [(b"", ID3V1), (ID3V2, b""), (ID3V2 + ID3V2, APE + ID3V1), (b"", bytes(3000))],
    ids=["ID3v1", "ID3v2", "several", "padding"],
)
@pytest.mark.parametrize(
    "name", ["plain.flac", "unknown-length.flac", "memo.qta", "tagged.aac", "a.opus", "a.mp3"]
)
def test_tags_around_a_file_change_nothing(made, tmp_path, name, before, after):
    expected, _ = read_audio(made / name)
    samples, _ = read_audio(altered(made, tmp_path, name, lambda content: before + content + after))
    np.testing.assert_array_equal(samples, expected)
    if after.strip(b"\0") or before:  # padding cannot be told from a frame's own
        assert getattr(samples, "coding", None) == getattr(expected, "coding", None)


def test_a_tagged_flac_needs_no_pyav(made, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "edgevoice.audio.ffmpeg", None)
    path = altered(made, tmp_path, "unknown-length.flac", lambda content: ID3V2 + content + ID3V1)
    np.testing.assert_array_equal(read_audio(path)[0], VOICE)


HARM = {
    "cut": lambda content, middle: content[:middle],
    "hole": lambda content, middle: content[:middle] + content[middle + 700 :],
    "blank": lambda content, middle: content[:middle] + bytes(700) + content[middle + 700 :],
    "cut and tagged": lambda content, middle: content[:middle] + ID3V1,
}


@pytest.mark.parametrize("harm", HARM)
@pytest.mark.parametrize(
    "name",
    ["plain.flac", "unknown-length.flac", "flac.oga", "flac.mp4", "alac.caf", "index-first.m4a", "a.wv"],
)
def test_damage_is_still_called_damage(made, tmp_path, name, harm):
    path = altered(made, tmp_path, name, lambda content: HARM[harm](content, len(content) // 2))
    with pytest.raises(AudioError, match="damaged"):
        read_audio(path)


def test_a_video_with_no_sound_is_not_called_damaged(made, tmp_path):
    command = ["ffmpeg", "-v", "error", "-i", made / "video.mkv", "-an", "-c", "copy", tmp_path / "a.mp4"]
    subprocess.run(command, check=True)
    with pytest.raises(AudioError, match="no sound"):
        read_audio(tmp_path / "a.mp4")


def test_a_change_of_rate_part_way_is_named(made, tmp_path):
    command = ["ffmpeg", "-v", "error", "-i", made / "plain.flac", "-ar", "16000", "-f", "adts", "-"]
    more = subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout
    with pytest.raises(AudioError, match="part way"):
        read_audio(altered(made, tmp_path, "tagged.aac", lambda content: content + more))


def test_a_folder_gives_every_format_that_is_read(made):
    assert {Path(path).name for path in recordings_in(str(made))} == {*LOSSLESS, *LOSSY}


def test_a_folder_names_the_files_that_it_skips(tmp_path):
    (tmp_path / "inner").mkdir()
    for name in ("a.QTA", "notes.txt", "inner/take", "._a.wav", ".DS_Store"):
        (tmp_path / name).touch()
    skipped = []
    assert list(recordings_in(str(tmp_path), skipped)) == [str(tmp_path / "a.QTA")]
    assert skipped == [str(tmp_path / "notes.txt"), str(tmp_path / "inner" / "take")]
