"""Files as people bring them give the samples that independent decoders give, or a message."""

import contextlib
import io
import os
import socket
import struct
import subprocess
import sys
import threading
import warnings

import av
import numpy as np
import pytest
import soundfile
from scipy import signal
from scipy.io import wavfile

import support
import synthetic
from edgevoice import AudioError, limits, read_audio
from edgevoice.audio import read
from edgevoice.audio.ffmpeg import open_with_ffmpeg
from edgevoice.audio.formats import NEEDS_PYAV, open_source
from edgevoice.audio.samples import as_audio
from edgevoice.audio.wav import LOSSY_COMMENT
from edgevoice.take.recording import voice_of

RATE = 16000
VOICE = np.round(synthetic.vowel(1.0, RATE) * 32768) / np.float32(32768)


@pytest.fixture
def wav(tmp_path):
    soundfile.write(tmp_path / "voice.wav", VOICE, RATE, "PCM_16")
    return tmp_path / "voice.wav"


def ffmpeg(*words):
    command = [support.require_program("ffmpeg"), "-v", "error", *map(str, words)]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout


def assert_is_voice(path, **options):
    samples, rate = read_audio(path, **options)
    assert (rate, type(samples), samples.dtype) == (RATE, np.ndarray, np.float32)
    np.testing.assert_array_equal(samples, VOICE)


@pytest.mark.parametrize("container", ["WAV", "WAVEX", "RF64", "W64", "AIFF", "CAF", "AU", "FLAC", "NIST"])
def test_each_channel_matches_libsndfile_across_blocks(tmp_path, container):
    frames = np.random.default_rng(0).uniform(-1, 1, (100_001, 3))
    for subtype in ("PCM_U8", "PCM_16", "PCM_24", "PCM_32", "FLOAT", "DOUBLE", "ULAW"):
        if soundfile.check_format(container, subtype):
            soundfile.write(tmp_path / "a", frames, RATE, subtype, format=container)
            expected, _ = soundfile.read(tmp_path / "a", dtype="float32")
            for channel in (1, 3):
                np.testing.assert_array_equal(
                    read_audio(tmp_path / "a", channel)[0], expected[:, channel - 1]
                )


def test_other_projects_files_match_scipy_or_are_refused_by_name(data):
    refused = ("1234Hz", "36bit", "45bit", "53bit", ".raw", ".egg", "LICENSE")
    twins = {".nsp": ".wav", ".sph": ".wav"}
    paths = sorted((data / "formats").glob("*/*"))
    assert len(paths) > 25
    for path in paths:
        if any(part in path.name for part in refused):
            with pytest.raises(AudioError, match=path.name):
                read_audio(path)
            continue
        if "ulaw" in path.name:  # SciPy does not decode it
            expected, rate = soundfile.read(path)
        else:
            with warnings.catch_warnings(action="ignore"):
                rate, stored = wavfile.read(path.with_suffix(twins.get(path.suffix, path.suffix)))
            scale = 1 if stored.dtype.kind == "f" else 2.0 ** (8 * stored.itemsize - 1)
            expected = stored / scale - (stored.dtype.kind == "u")
        for column, channel in enumerate(expected.reshape(len(expected), -1).T):
            samples, found_rate = read_audio(path, column + 1)
            assert found_rate == rate
            np.testing.assert_allclose(samples, channel, atol=1e-7, err_msg=path.name)


@pytest.mark.parametrize("claim", [0, 1, 1000, 20_001, 40_000, 0x7FFF0000, 0x7FFFFFFF, 0xFFFFFFFF])
@pytest.mark.parametrize("tail", [b"", b"LIST\x10\0\0\0INFOISFT\4\0\0\0abc\0"])
def test_a_wrong_wav_length_loses_nothing(wav, claim, tail):
    content = bytearray(wav.read_bytes())
    struct.pack_into("<I", content, 4, min(claim + 36, 0xFFFFFFFF))
    struct.pack_into("<I", content, 40, claim)
    wav.write_bytes(content + tail)
    assert_is_voice(wav)
    np.testing.assert_array_equal(read_live(wav)[0], VOICE)


@pytest.mark.parametrize(
    "tail", [b"bext\0\4\0\0" + b"x" * 1024, b"ID3\4\0" + b"x" * 900, b"TAG" + b"x" * 125, b"\0\0"]
)
def test_tags_after_the_samples_are_not_sound(wav, tail):
    wav.write_bytes(wav.read_bytes() + tail)
    assert_is_voice(wav)
    np.testing.assert_array_equal(read_live(wav)[0], VOICE)


def test_a_wav_cut_inside_a_sample_gives_what_is_there(wav):
    wav.write_bytes(wav.read_bytes()[: 44 + 2001])
    np.testing.assert_array_equal(read_audio(wav)[0], VOICE[:1000])


@pytest.mark.parametrize("options", ["wav", "wav -rf64 always", "flac", "aiff", "au", "matroska -c:a flac"])
def test_files_that_were_written_to_a_pipe(wav, options):
    wav.write_bytes(ffmpeg("-i", wav, "-f", *options.split(), "-"))
    assert_is_voice(wav)


@pytest.mark.skipif(os.name != "posix", reason="needs named pipes")
@pytest.mark.parametrize("container", ["WAV", "FLAC"])
def test_reading_from_a_pipe(wav, tmp_path, container):
    soundfile.write(wav, VOICE, RATE, "PCM_16", format=container)
    os.mkfifo(tmp_path / "pipe")
    threading.Thread(target=(tmp_path / "pipe").write_bytes, args=[wav.read_bytes()], daemon=True).start()
    assert_is_voice(tmp_path / "pipe")


@pytest.mark.parametrize("name", ["a.wav", "a.raw", "a.mp3", "a.m4a", "a.nsp", "a", "Zoë 声.flac"])
def test_the_name_does_not_matter(tmp_path, name):
    soundfile.write(tmp_path / name, VOICE, RATE, "PCM_16", format="FLAC")
    assert_is_voice(tmp_path / name)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.wav", b"", "empty"),
        ("a.au", b"text, which libsndfile would take for headerless samples" * 999, "not audio"),
        ("a.wav", b"RIFF\0\0\0\0WAVEfmt \x10\0\0\0\1", "header"),
        ("a.m4a", b"#EXTM3U\n#EXTINF:1,\nvoice.wav\n", "not audio"),
        ("a.m4a", b"ffconcat version 1.0\nfile voice.wav\n", "not audio"),
    ],
    ids=["empty", "text", "half a header", "playlist", "script"],
)
def test_what_is_not_audio_is_refused(wav, name, content, cause):
    wav.with_name(name).write_bytes(content)
    with pytest.raises(AudioError, match=f"{name}: .*{cause}"):
        read_audio(wav.with_name(name))


def test_a_flac_with_a_hole_is_refused(wav):
    soundfile.write(wav, VOICE, RATE, format="FLAC")
    content = wav.read_bytes()
    wav.write_bytes(content[:6000] + content[6100:])
    with pytest.raises(AudioError, match="damaged"):
        read_audio(wav)


def test_missing_files_and_channels(wav):
    for path, channel, cause in [(wav.with_name("x"), None, "No such"), (wav, 2, "l 2"), (wav, 0, "l 0")]:
        with pytest.raises(AudioError, match=cause):
            read_audio(path, channel)


def test_a_phones_formats_through_ffmpeg(wav, monkeypatch):
    monkeypatch.chdir(wav.parent)
    ffmpeg("-i", wav, "-c:a", "alac", "lossless.m4a")
    assert_is_voice(wav.with_name("lossless.m4a").rename("-i it's.m4a"))
    for name in ("a.m4a", "a.3gp"):
        ffmpeg("-i", wav, "-c:a", "aac", name)
        samples, rate = read_audio(name)
        assert rate == RATE
        assert np.corrcoef(samples[: len(VOICE)], VOICE)[0, 1] > 0.99


def test_without_pyav_a_phones_file_gets_one_line_and_the_rest_are_read(wav):
    for suffix in (".m4a", ".mp3", ".flac"):
        ffmpeg("-i", wav, "-ar", "44100", "-b:a", "192k", wav.with_suffix(suffix))
    script = "import sys; sys.modules['av'] = None; from edgevoice.cli.main import main; main()"
    command = [sys.executable, "-c", script, "screen", wav.parent]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.stdout.count("score") == 3
    assert f"voice.m4a: {NEEDS_PYAV}\n" in done.stderr and "Traceback" not in done.stderr


def test_a_phones_file_needs_no_other_program(wav, monkeypatch):
    ffmpeg("-i", wav, "-c:a", "alac", wav.with_suffix(".m4a"))
    monkeypatch.setenv("PATH", "")
    assert_is_voice(wav.with_suffix(".m4a"))


@pytest.mark.parametrize(
    "disguise", [b"", b"\0\0\0\x08ftyp\n", b"#!AMR\n", b"\x1a\x45\xdf\xa3\n", b"\xff\xf1\n"]
)
@pytest.mark.parametrize(
    "playlist",
    [
        "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{}\n#EXT-X-ENDLIST\n",
        "ffconcat version 1.0\nfile {}\n",
    ],
    ids=["hls", "concat"],
)
def test_a_disguised_playlist_opens_no_other_file_or_address(wav, monkeypatch, disguise, playlist):
    monkeypatch.chdir(wav.parent)
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        for target in (wav.name, f"http://127.0.0.1:{server.getsockname()[1]}/voice.wav"):
            wav.with_name("memo.m4a").write_bytes(disguise + playlist.format(target).encode())
            with contextlib.suppress(AudioError):  # any bytes after AMR's mark decode to something
                assert len(read_audio("memo.m4a")[0]) < len(VOICE) / 4
        with pytest.raises(BlockingIOError):
            server.accept()


def test_ffmpeg_itself_is_kept_from_opening_a_playlists_entry(wav, monkeypatch):
    monkeypatch.chdir(wav.parent)
    playlist = b"ffconcat version 1.0\nfile voice.wav\n"
    with av.open(io.BytesIO(playlist), format="concat") as unguarded:
        assert sum(frame.samples for frame in unguarded.decode(audio=0)) == len(VOICE)
    with pytest.raises(AudioError):
        open_with_ffmpeg(io.BytesIO(playlist), "concat")


def read_live(path):
    """What `listen --input` gets of the file when it comes through a pipe."""
    reader, writer = os.pipe()

    def send():
        with os.fdopen(writer, "wb") as pipe:
            pipe.write(path.read_bytes())

    threading.Thread(target=send, daemon=True).start()
    with contextlib.ExitStack() as cleanup:
        cleanup.callback(os.close, reader)
        source = open_source(reader, None, cleanup, live=True)
        frames = np.concatenate(list(source.blocks()))
    return voice_of(as_audio(frames[:, 0], source.rate)), source.coding


@pytest.mark.parametrize(
    ("name", "options", "lossy"),
    [
        ("a.wav", "-c:a pcm_u8", True),
        ("a.wav", f"-metadata comment={LOSSY_COMMENT}", True),
        ("a.wav", "-c:a pcm_mulaw", True),
        ("a.wav", "-c:a pcm_s24le -ac 3 -rf64 always", False),
        ("a.m4a", "-c:a alac", False),
        ("a.mp3", "-ar 44100 -b:a 192k", True),
    ],
)
def test_a_live_pipe_gives_the_samples_and_coding_of_its_file(wav, name, options, lossy):
    ffmpeg("-i", wav, *options.split(), path := wav.with_name(name))
    samples, coding = read_live(path)
    expected, _ = read_audio(path, 1)
    np.testing.assert_array_equal(samples, expected)
    assert coding == getattr(expected, "coding", None) and bool(coding) == lossy


TIME_S = np.arange(len(VOICE)) / RATE
NOT_VOICES = {
    "dead": 0 * TIME_S,
    "offset": 0 * TIME_S + 0.6,
    "hum": 0.8 * np.sin(2 * np.pi * 50 * TIME_S),
    "hiss": np.random.default_rng(0).normal(0, 0.15, len(VOICE)),
    "electroglottograph": 0.9 * signal.sawtooth(2 * np.pi * 120 * TIME_S, 0.2),
    "crosstalk": VOICE / 10,
}


@pytest.mark.parametrize("other", NOT_VOICES)
@pytest.mark.parametrize("container", ["WAV", "FLAC"])
def test_the_voices_channel_is_chosen(wav, other, container):
    for channels in ([NOT_VOICES[other], VOICE], [VOICE, NOT_VOICES[other]]):
        soundfile.write(wav, np.stack(channels, 1), RATE, "PCM_16", format=container)
        assert_is_voice(wav)


def test_real_dead_and_electroglottograph_channels(data, wav):
    path = data / "pvqd" / "audio" / "NYU1015.flac"
    np.testing.assert_array_equal(read_audio(path)[0], read_audio(path, 2)[0])
    voice, trace = (
        np.fromfile(data / "formats" / "svd-nsp" / name, "<i2", offset=60)
        for name in ("148-phrase.nsp", "148-phrase-egg.egg")
    )
    soundfile.write(wav, np.stack([trace, voice], 1), 50000)
    np.testing.assert_array_equal(read_audio(wav)[0], voice / 32768)


def test_a_recording_too_large_to_hold_is_decoded_twice(wav, monkeypatch):
    monkeypatch.setattr(read, "MAX_HELD_BYTES", 1000)
    soundfile.write(wav, np.stack([0 * VOICE, VOICE], 1), RATE, "PCM_16", format="FLAC")
    assert_is_voice(wav)
    ffmpeg("-i", wav, "-c:a", "alac", wav.with_suffix(".m4a"))
    assert_is_voice(wav.with_suffix(".m4a"))


def silent_wav(path, rate=48000, channels=1, duration_s=1):
    """A sparse file, which takes no room on the disk."""
    layout = struct.pack("<IHHIIHH", 16, 1, channels, rate, 0, 2 * channels, 16)
    path.write_bytes(b"RIFF\xff\xff\xff\xffWAVEfmt " + layout + b"data\xff\xff\xff\xff")
    os.truncate(path, 44 + 2 * channels * rate * duration_s)


def flac_that_claims(path, frames):
    content = bytearray(path.read_bytes())
    content[21:26] = ((content[21] >> 4 << 36) | frames).to_bytes(5)
    path.write_bytes(content)


def read_under_a_memory_cap(path):
    script = (
        "import resource, sys; resource.setrlimit(resource.RLIMIT_AS, (512 << 20,) * 2); import edgevoice\n"
        "try: print(len(edgevoice.read_audio(sys.argv[1])[0]))\n"
        "except edgevoice.AudioError as error: print(error)"
    )
    environment = {**os.environ, "OPENBLAS_NUM_THREADS": "1"}
    return subprocess.check_output([sys.executable, "-c", script, path], text=True, env=environment)


@pytest.mark.skipif(sys.platform != "linux", reason="needs a cap on address space")
class TestUnder512MiB:
    @pytest.mark.parametrize(
        ("layout", "expected"),
        [
            ({"duration_s": 600, "channels": 2}, "28800000"),
            ({"duration_s": 36000}, "limit of 20 minutes"),
            ({"rate": 384000}, "384,000 Hz"),
            ({"rate": 4000}, "4,000 Hz"),
            ({"channels": 5000}, "5,000 channels"),
        ],
    )
    def test_limits(self, wav, layout, expected):
        silent_wav(wav, **layout)
        assert expected in read_under_a_memory_cap(wav)

    @pytest.mark.parametrize(("claim_s", "expected"), [(1199, "cut short"), (100_000, "20 minutes")])
    def test_a_headers_claim_takes_no_memory(self, wav, claim_s, expected):
        soundfile.write(wav, VOICE, 192000, format="FLAC")
        flac_that_claims(wav, claim_s * 192000)
        assert expected in read_under_a_memory_cap(wav)

    def test_a_small_file_of_endless_silence(self, wav):
        with soundfile.SoundFile(wav, "w", 96000, 1, "PCM_24", format="FLAC") as sound:
            for _ in range(limits.MAX_DURATION_S // 10 + 1):
                sound.write(np.zeros(960000, np.int32))
        flac_that_claims(wav, 0)
        assert "20 minutes" in read_under_a_memory_cap(wav)
