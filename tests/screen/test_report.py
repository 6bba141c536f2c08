"""The report, in a real browser. The vowels are synthetic."""

import base64
import io
import json
import re
import shutil

import numpy as np
import pytest
import soundfile
from matplotlib.image import imread
from playwright.sync_api import sync_playwright

from edgevoice import load_model
from edgevoice.model import built_in_names
from edgevoice.report.sound import TOP_HZ, signal_figure
from support import ROOT, require_program, run_edgevoice

HOARSE = ROOT / "examples" / "synthetic-hoarse.flac"
LONG_NAME = "Zoë" + " and a long name" * 8 + ".flac"


@pytest.fixture(scope="module")
def page():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=require_program("chromium")).new_page()


@pytest.mark.parametrize("model", built_in_names())
def test_each_recording_gets_one_printed_page(page, tmp_path, model):
    samples, rate = soundfile.read(HOARSE)
    shutil.copy(HOARSE, tmp_path / LONG_NAME)
    others = {
        "long.wav": np.pad(samples, 30 * rate),
        "silent.wav": 0 * samples,
        "nan.wav": np.append(samples, [np.nan, np.inf, 3e38]),
        "empty.wav": samples[:0],
    }
    for name, content in others.items():
        soundfile.write(tmp_path / name, content, rate, "FLOAT")
    names = [LONG_NAME, *others, "<script>&amp;.wav"]
    done = run_edgevoice(
        "screen", *names, "--model", model, "--report", "r.html", "--json", cwd=tmp_path, status=1
    )
    assert done.stderr.count("\n") == 1
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto((tmp_path / "r.html").as_uri())
    assert [url for url in requests if not url.startswith("data:")] == [page.url]
    assert page.locator("script").count() == 0
    sheets = page.locator("article").all_inner_texts()
    for text, line in zip(sheets, done.stdout.splitlines(), strict=True):
        row = json.loads(line)
        assert row["file"] in text and not row["measures"]
        if row["score"] is None:
            assert "No verdict" in text and row["message"] in text
        else:
            assert f"score {row['score']:+.2f}" in text and f"({row['decision']})" in text
            assert "CPPS" in text and "What drove the score" in text
    for paper in ("A4", "Letter"):
        assert len(re.findall(rb"/Type /Page\b", page.pdf(format=paper))) == len(names)


def test_the_ranges_are_of_the_given_sex_and_the_points_add_up(page, tmp_path):
    done = run_edgevoice("screen", HOARSE, "--report", tmp_path / "r.html", "--sex", "Male", "--json")
    page.goto((tmp_path / "r.html").as_uri())
    scorer = load_model().scorer
    low, _, high = scorer.normal_ranges("M").ranges["f0_hz"]
    assert f"{low:.1f} to {high:.1f}" in page.locator("tbody tr").first.inner_text()
    points = page.locator("table").last.locator("td:nth-child(4)").all_inner_texts()
    total = scorer.typical_score + sum(map(float, points))
    assert total == pytest.approx(json.loads(done.stdout)["score"], abs=0.005 * len(points))


def test_the_spectrogram_shows_a_tone_at_its_time_and_frequency():
    samples = np.sin(2 * np.pi * 1000 * np.arange(44100) / 44100, dtype=np.float32)
    samples[:22050] = 0
    encoded = signal_figure(samples, 44100, []).spectrogram.partition(",")[2]
    pixels = imread(io.BytesIO(base64.b64decode(encoded)))
    height, width = pixels.shape
    assert pixels[:, width // 4].min() == 1
    darkest = np.flatnonzero(pixels[::-1, 3 * width // 4] == 0)
    assert darkest.mean() * TOP_HZ / (height - 1) == pytest.approx(1000, abs=20)


def test_a_recording_is_never_overwritten_by_the_report(tmp_path):
    first = shutil.copy(HOARSE, tmp_path / "a.flac")
    run_edgevoice("screen", "--report", first, HOARSE, status=2)
    assert first.read_bytes() == HOARSE.read_bytes()
