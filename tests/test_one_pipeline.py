"""One sound gets one answer, whichever way it comes in, and is analysed once. The sounds are synthetic."""

import json
import os
import pickle
import re
import subprocess
import threading
from collections import Counter

import numpy as np
import pytest
import soundfile
from hypothesis import given, settings
from hypothesis import strategies as st

import edgevoice
import not_vowels as other
from edgevoice.audio import Audio
from edgevoice.cli.main import main
from edgevoice.core import pitch, resample
from edgevoice.features import DynamicSettings, MfccSettings, extract
from edgevoice.listen.events import Block, InputEnded, TakeJudged
from edgevoice.listen.listener import Listener
from edgevoice.listen.settings import VisitSettings
from edgevoice.listen.sound.replay import Replay
from edgevoice.measures.table import MEASURES
from edgevoice.screening import Screening
from not_vowels import RATE, with_room
from support import EDGEVOICE, ROOT, require_program, run_edgevoice
from synthetic import HOARSE, vowel

EXAMPLE = ROOT / "examples" / "synthetic-hoarse.flac"
RELEASED = ROOT / "tests" / "model" / "released"
MODELS = {name: edgevoice.load_model(name) for name in (None, "gmm-hos", "hmm", RELEASED / "measures.evm")}
TRIES = {
    "clear": vowel(1.6),
    "hoarse": vowel(2.5, f0_hz=190, **HOARSE),
    "brief": vowel(0.9),
    "clipped": np.clip(vowel(1.5), -0.12, 0.12),
    "tone": other.tones(440),
    "noise": other.noise(1),
}


def last_take(model, blocks):
    listener = Listener(model, VisitSettings(silence_s=60), starts_by_voice=False)
    listener.start_visit()
    events = [event for block in blocks for event in listener.feed(block)] + listener.end_input()
    takes = [event.result for event in events if isinstance(event, TakeJudged)]
    # A gate opening on the room's own noise is a sound too.
    return [take for take in takes if take.reason != "silence"][-1]


def replayed(path):
    replay = Replay(os.fspath(path), None)
    while not isinstance(item := replay.read(), InputEnded):
        if isinstance(item, Block):
            yield item


def piped(path):
    fifo = path.with_suffix(".fifo")
    os.mkfifo(fifo)
    threading.Thread(target=fifo.write_bytes, args=[path.read_bytes()], daemon=True).start()
    return fifo


@settings(max_examples=25)
@given(
    model=st.sampled_from(list(MODELS.values())),
    attempt=st.sampled_from(list(TRIES)),
    coughs_first=st.booleans(),
    gap_s=st.sampled_from([0.3, 0.6, 1.4]),
    noise_db=st.sampled_from([-45, -70]),
    gain=st.sampled_from([1, -0.3, 0.02]),
    padding=st.tuples(*[st.sampled_from([0, 777, 30000])] * 2),
    second_channel=st.sampled_from([None, "the same", "hum"]),
    block_samples=st.integers(100, 9000),
)
def test_every_entry_point_gives_the_same_take_reason_and_score(
    tmp_path_factory,
    model,
    attempt,
    coughs_first,
    gap_s,
    noise_db,
    gain,
    padding,
    second_channel,
    block_samples,
):
    scene = with_room(*[other.cough()] * coughs_first, TRIES[attempt], gap_s=gap_s, noise_db=noise_db)
    others = {None: [], "the same": [scene], "hum": [np.resize(other.tones(50), len(scene))]}[second_channel]
    channels = np.pad(gain * np.array([*others, scene], np.float32), ((0, 0), padding))
    path = tmp_path_factory.mktemp("scene") / "scene.wav"
    soundfile.write(path, channels.T, RATE, "FLOAT")
    starts = range(0, channels.shape[1], block_samples)
    microphone = [Block(Audio(tuple(channels[:, at : at + block_samples]), RATE)) for at in starts]

    expected = model.screen(channels, RATE, measures=True)
    source = next(name for name, each in MODELS.items() if each is model)
    found = [each.result for each in Screening(source, measures=True).outcomes([os.fspath(path)], 1)]
    found += [model.screen(*edgevoice.read_audio(path), measures=True), last_take(model, microphone)]
    found += [last_take(model, replayed(path))]
    if hasattr(os, "mkfifo"):
        found += [last_take(model, replayed(piped(path)))]
    assert found == [expected] * len(found)


def listened(tmp_path, source, **options):
    command = [*EDGEVOICE, "listen", "--json", "--store", tmp_path / "results.db", "--input", source]
    done = subprocess.run(command, capture_output=True, timeout=600, **options)
    events = map(json.loads, done.stdout.splitlines())
    return done, [event for event in events if event["event"] == "result"]


def test_a_coding_that_a_file_is_refused_for_is_refused_from_a_pipe(tmp_path):
    soundfile.write(path := tmp_path / "8-bit.wav", *soundfile.read(EXAMPLE), "PCM_U8")
    refused = edgevoice.load_model().screen(*edgevoice.read_audio(path))
    done, results = listened(tmp_path, "-", input=path.read_bytes())
    assert (refused.reason, done.returncode, results) == ("lossy_coding", 1, [])
    assert refused.message in done.stderr.decode()


def test_a_harmless_coding_is_accepted_everywhere(tmp_path):
    path = tmp_path / "a.mp3"
    subprocess.run(
        [require_program("ffmpeg"), "-v", "error", "-i", EXAMPLE, "-ar", "44100", "-b:a", "192k", path]
    )
    screened = json.loads(run_edgevoice("screen", "--json", path).stdout)
    assert [result["score"] for result in listened(tmp_path, path)[1]] == [screened["score"]]
    for features in MfccSettings(), DynamicSettings():
        assert len(extract(*edgevoice.read_audio(path), features)) > 50


def test_the_mark_of_a_lossy_file_survives_pickling(tmp_path):
    soundfile.write(path := tmp_path / "8-bit.wav", *soundfile.read(EXAMPLE), "PCM_U8")
    samples, rate = edgevoice.read_audio(path)
    for protocol in range(2, pickle.HIGHEST_PROTOCOL + 1):
        copy = pickle.loads(pickle.dumps(samples, protocol))
        assert (copy.coding, copy.tolist()) == (samples.coding, samples.tolist())
    assert edgevoice.load_model().screen(copy, rate).reason == "lossy_coding"


def test_a_short_vowel_soon_after_a_cough_is_screened_by_both_commands(tmp_path):
    soundfile.write(path := tmp_path / "a.wav", with_room(other.cough(), vowel(0.9), gap_s=0.3), RATE)
    screened = json.loads(run_edgevoice("screen", "--json", path).stdout)
    (result,) = listened(tmp_path, path)[1]
    assert (result["decision"], result["score"]) == (screened["decision"], screened["score"])
    assert screened["decision"] == "normal"


def test_an_unusable_take_has_every_measure_if_they_were_asked_for():
    model, silence = edgevoice.load_model(), np.zeros(RATE)
    assert model.screen(silence, RATE, measures=True).measures == dict.fromkeys(MEASURES)
    assert model.screen(silence, RATE).measures == {}


@pytest.mark.parametrize("model", ["measures", "gmm-hos", "hmm"])
def test_a_take_is_resampled_and_tracked_once_a_rate_even_for_a_report(model, tmp_path, monkeypatch, capsys):
    soundfile.write(path := tmp_path / "a.wav", with_room(vowel(2, 48000), gap_s=1), 48000)
    counts, plan_resampling, run_kernel = Counter(), resample._plan, pitch.run_on_frames

    def counted_resampling(rate, target_rate):
        counts["resampling", target_rate] += 1
        return plan_resampling(rate, target_rate)

    def counted_kernel(name, plan, *more):
        if name == "ev_pitch":
            counts["pitch", round(plan.struct.longest_period * pitch.LOWEST_HZ)] += 1
        run_kernel(name, plan, *more)

    monkeypatch.setattr(resample, "_plan", counted_resampling)
    monkeypatch.setattr(pitch, "run_on_frames", counted_kernel)
    words = ["screen", path, "--model", model, "--measures", "--json", "--report", tmp_path / "report.html"]
    assert main(list(map(str, words))) == 0
    assert json.loads(capsys.readouterr().out)["score"] is not None
    assert {kind for kind, _ in counts} == {"resampling", "pitch"}
    assert set(counts.values()) == {1}, counts


def test_an_onnx_copy_of_the_default_model_gives_the_whole_report(tmp_path):
    run_edgevoice("export", "measures", "-o", tmp_path / "m.evm", "--onnx", tmp_path / "m.onnx")
    texts = []
    for name in "m.evm", "m.onnx":
        run_edgevoice("screen", EXAMPLE, "--model", tmp_path / name, "--report", tmp_path / "r.html")
        texts.append(re.sub(r"m@\w+|<svg.*?</svg>", "", (tmp_path / "r.html").read_text("utf-8"), flags=re.S))
    assert texts[0] == texts[1]
