"""The report, in a real browser. The vowels are synthetic."""

import base64
import datetime
import io
import json
import os
import re
import shutil

import numpy as np
import pytest
import soundfile
from matplotlib.image import imread
from playwright.sync_api import sync_playwright
from scipy.signal import resample_poly

from edgevoice import load_model
from edgevoice.audio.read import read_file
from edgevoice.measures.table import MEASURES, NULL_REASONS
from edgevoice.model import Model
from edgevoice.report.file import writing_report
from edgevoice.report.sheet import sheet
from edgevoice.report.sound import TOP_HZ, signal_figure
from support import ROOT, reader_paths, require_encoder, require_program, run_edgevoice

CLEAR, HOARSE = (ROOT / "examples" / f"synthetic-{name}.flac" for name in ("clear", "hoarse"))
RELEASED = ROOT / "tests" / "model" / "released"
LONG_NAME = "Zoë" + " and a long name" * 8 + ".flac"


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=require_program("chromium"))


@pytest.fixture
def page(browser):
    with browser.new_context() as context:
        yield context.new_page()


@pytest.fixture
def show(page, tmp_path):
    """Opens one recording's sheet, and gives its result."""

    def opened(path, model=None, sex=None):
        audio = read_file(path)
        assessment = (model or load_model()).assess(audio)
        with writing_report(str(tmp_path / "r.html"), []) as add:
            add(sheet("a.wav", assessment, audio, sex))
        page.goto((tmp_path / "r.html").as_uri())
        return assessment.result(measures=True)

    return opened


def measure_rows(page):
    """The cells of each measure, by its key."""
    rows = page.locator("table:has-text('Normal range') tbody tr").all_inner_texts()
    return {key: [cell.strip() for cell in row.split("\t")] for key, row in zip(MEASURES, rows, strict=False)}


def default_with(**changes):
    return Model(load_model().data._replace(**changes), "changed")


def default_with_ranges(ranges):
    settings = {**load_model().data.settings, "normal_ranges": {"all": {"recordings": 50, "ranges": ranges}}}
    return default_with(settings=settings)


def printed_pages(page, paper):
    return len(re.findall(rb"/Type /Page\b", page.pdf(format=paper)))


@pytest.fixture(scope="module")
def batch(tmp_path_factory):
    """A report on one recording of each kind, and the lines that were printed for them."""
    folder = tmp_path_factory.mktemp("batch")
    (clear, rate), (hoarse, _) = soundfile.read(CLEAR), soundfile.read(HOARSE)
    shutil.copy(CLEAR, folder / "clear.flac")
    pause = np.zeros(rate)
    others = {
        LONG_NAME: np.concatenate([hoarse, pause, clear, pause, hoarse, pause] * 4),
        "long.wav": np.pad(hoarse, 30 * rate),
        "unsure.wav": np.concatenate([clear, pause, hoarse, pause, clear]),
        "silent.wav": 0 * hoarse,
        "nan.wav": np.insert(hoarse, rate, [np.nan, np.inf, 3e38]),
        "empty.wav": hoarse[:0],
    }
    for name, content in others.items():
        soundfile.write(folder / name, content, rate, "FLOAT", format="WAV")
    names = ["clear.flac", *others, "<script>&amp;.wav"]
    done = run_edgevoice("screen", *names, "--report", "r.html", "--json", cwd=folder, status=1)
    return folder / "r.html", [json.loads(line) for line in done.stdout.splitlines()]


def test_each_recording_gets_one_printed_page_after_the_first(page, batch):
    path, rows = batch
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(path.as_uri())
    assert [url for url in requests if not url.startswith("data:")] == [page.url]
    assert page.locator("script").count() == 0
    year = str(datetime.date.fromtimestamp(path.stat().st_mtime).year)
    for text, row in zip(page.locator("article").all_inner_texts(), rows, strict=True):
        assert all(word in text for word in (row["file"], "Person", "Examiner", "Notes", year))
        if row["score"] is None:
            assert "No verdict" in text and row["message"] in text
        else:
            assert f"({row['decision']})" in text and "smoothed cepstral peak prominence" in text
    assert printed_pages(page, "A4") == printed_pages(page, "Letter") == 1 + len(rows)


def test_the_first_page_lists_whom_to_check_and_whom_to_record_again(page, batch):
    page.goto(batch[0].as_uri())

    def listed(title):
        return page.locator(f"nav h2:has-text('{title}') + table a")

    assert set(listed("To check").all_inner_texts()) == {LONG_NAME, "long.wav"}
    again = ["unsure.wav", "silent.wav", "nan.wav", "empty.wav", "<script>&amp;.wav"]
    assert listed("To record again").all_inner_texts() == again
    assert listed("No hoarseness").all_inner_texts() == ["clear.flac"]
    listed("To record again").first.click()
    text = page.locator(":target").inner_text()
    assert "median of 3 vowels, which disagree" in text and "Not sure" in text
    assert re.findall(r"\((pass|refer)\)", text) == ["pass", "refer", "pass"]


def contrast(first, second):
    """As WCAG defines it, for two colours as CSS gives them."""
    shares = np.array([re.findall(r"\d+", colour)[:3] for colour in (first, second)], float) / 255
    light = ((shares + 0.055) / 1.055) ** 2.4 @ [0.2126, 0.7152, 0.0722] + 0.05
    return light.max() / light.min()


@pytest.mark.parametrize(("scheme", "is_dark"), [("light", False), ("dark", True)])
def test_it_reads_on_a_phone(page, batch, scheme, is_dark):
    page.set_viewport_size({"width": 360, "height": 740})
    page.emulate_media(color_scheme=scheme)
    page.goto(batch[0].as_uri())
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    paper = page.evaluate("getComputedStyle(document.body).backgroundColor")
    assert (contrast(paper, "0 0 0") < 2) == is_dark
    inks = page.evaluate(
        """[...new Set([...document.querySelectorAll('body *')].map(
            each => getComputedStyle(each)[each.tagName == 'text' ? 'fill' : 'color']))]"""
    )
    assert min(contrast(ink, paper) for ink in inks) >= 4.5
    page.emulate_media(media="print")
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(255, 255, 255)"


@pytest.mark.parametrize(
    "source", ["gmm-hos", "hmm", *sorted(RELEASED.glob("*.evm")), *RELEASED.glob("*.onnx")]
)
def test_every_model_gets_a_whole_sheet(page, show, source):
    if source == RELEASED / "reading.evm":
        require_encoder()
    result = show(HOARSE, load_model(source))
    text = page.locator("article").inner_text()
    assert f"score {result.score:+.2f}" in text and "What drove the score" in text
    assert ("does not rate" in text) == (result.severity is None)
    assert " to " in measure_rows(page)["hnr_db"][2]
    assert page.locator("nav").count() == 0 and printed_pages(page, "Letter") == 1


def test_the_ratings_come_first_with_their_likely_error(page, show):
    result, errors = show(HOARSE), load_model().data.settings["rating_errors"]
    lines = [
        " ".join(line.split()) for line in page.locator("header").inner_text().splitlines() if line.strip()
    ]
    assert lines[:3] == [
        f"{name.capitalize()} {getattr(result, name):.0f} ± {errors[name]:.0f}"
        for name in ("severity", "roughness", "breathiness")
    ]


def test_an_onnx_copy_gives_the_same_sheet(page, show, tmp_path):
    run_edgevoice("export", "measures", "-o", tmp_path / "copy.evm", "--onnx", tmp_path / "copy.onnx")
    texts = []
    for model in (load_model(), load_model(tmp_path / "copy.onnx")):
        show(HOARSE, model)
        texts.append(page.locator("article").inner_text().replace(model.name, ""))
    assert texts[0] == texts[1]


def test_the_ranges_are_credited_to_their_own_corpus(page, show):
    for source, corpus in [("gmm-hos", "Perceptual Voice"), (RELEASED / "measures.evm", "Saarbruecken")]:
        show(HOARSE, load_model(source))
        assert corpus in page.get_by_text("Each range holds").inner_text()


def test_speech_adds_its_measures_and_the_sheet_stays_one_page(page, tmp_path):
    require_encoder()
    vowel, *speech = reader_paths("PT050")
    done = run_edgevoice("screen", vowel, "--speech", *speech, "--json", "--report", tmp_path / "r.html")
    page.goto((tmp_path / "r.html").as_uri())
    text, measures = " ".join(page.inner_text("body").split()), json.loads(done.stdout)["measures"]
    assert f"CPPS {measures['speech_cpps_db']:.1f} dB" in text
    assert f"{measures['avqi']:.2f}, taken to 8 kHz" in text
    assert printed_pages(page, "A4") == printed_pages(page, "Letter") == 1


def test_a_null_measure_says_why(page, show, tmp_path):
    samples, rate = soundfile.read(CLEAR)
    soundfile.write(tmp_path / "a.wav", resample_poly(samples, 8000, rate), 8000)
    assert show(tmp_path / "a.wav").measures["cpps_db"] is None
    assert measure_rows(page)["cpps_db"][1] == "not measured"
    assert "CPPS" in page.get_by_text(NULL_REASONS["narrow_band"]).inner_text()


def test_a_measure_is_flagged_only_on_its_bad_side(page, show):
    show(HOARSE, default_with_ranges({key: [-900, -800, -700] for key in MEASURES}))
    above = {key for key, cells in measure_rows(page).items() if cells[3] == "high"}
    show(HOARSE, default_with_ranges({key: [700, 800, 900] for key in MEASURES}))
    below = {key for key, cells in measure_rows(page).items() if cells[3] == "low"}
    assert {"jitter_percent", "shimmer_percent", "nne_db"} <= above
    assert {"hnr_db", "cpps_db", "gne"} <= below
    assert not above & below and not {"f0_hz", "snr_db"} & (above | below)


@pytest.mark.parametrize(
    ("path", "hnr_db", "disagree"),
    [(CLEAR, 90, True), (CLEAR, -90, False), (HOARSE, -90, True), (HOARSE, 90, False)],
)
def test_it_says_when_flags_and_outcome_disagree(page, show, path, hnr_db, disagree):
    show(path, default_with_ranges({"hnr_db": [hnr_db, hnr_db + 1, hnr_db + 2]}))
    assert page.get_by_text("The flags and the outcome disagree").count() == disagree


def test_only_a_capped_snr_reads_40_or_more(page, show, tmp_path):
    show(CLEAR)
    assert measure_rows(page)["snr_db"][1] == "40 or more"
    samples, rate = soundfile.read(CLEAR)
    noise = np.random.default_rng(0).normal(0, samples.std() / 20, len(samples))
    soundfile.write(tmp_path / "a.wav", samples + noise, rate)
    snr_db = show(tmp_path / "a.wav").measures["snr_db"]
    assert measure_rows(page)["snr_db"][1] == f"{snr_db:.0f}"


def test_borderline_advises_another_test(page, show):
    score, settings = show(CLEAR).score, load_model().data.settings
    settings = {**settings, "borderline_band": [score - 0.2, score + 0.1]}
    band = (score + 0.05, score + 0.15)
    assert show(CLEAR, default_with(threshold=score + 0.1, uncertain_band=band, settings=settings)).borderline
    assert re.search("Borderline.* two weeks", page.locator("header").inner_text())


def test_the_ranges_are_of_the_given_sex_and_the_points_add_up(page, show):
    result, scorer = show(HOARSE, sex="M"), load_model().scorer
    low, _, high = scorer.normal_ranges("M").ranges["f0_hz"]
    assert measure_rows(page)["f0_hz"][2] == f"{low:.1f} to {high:.1f}"
    points = page.locator("table").last.locator("td:nth-child(2)").all_inner_texts()
    total = scorer.typical_score + sum(map(float, points))
    assert total == pytest.approx(result.score, abs=0.005 * len(points))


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


@pytest.mark.skipif(os.name != "posix", reason="needs file modes")
def test_only_its_owner_can_read_a_report(tmp_path):
    (tmp_path / "r.html").touch(0o666)
    run_edgevoice("screen", HOARSE, "--report", tmp_path / "r.html", umask=0)
    assert (tmp_path / "r.html").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("inputs", [["tpyo.wav"], [CLEAR, "tpyo.wav"], [CLEAR, "empty"], ["notes.txt"]])
def test_a_mistyped_input_leaves_a_good_report(batch, tmp_path, inputs):
    (tmp_path / "empty").mkdir()
    (tmp_path / "notes.txt").write_text("not sound")
    shutil.copy(batch[0], tmp_path)
    done = run_edgevoice("screen", *inputs, "--report", "r.html", cwd=tmp_path, status=1)
    assert f"r.html is left as it was, because {inputs[-1]} could not be read" in done.stderr
    assert (tmp_path / "r.html").read_bytes() == batch[0].read_bytes()
    assert sorted(os.listdir(tmp_path)) == ["empty", "notes.txt", "r.html"]  # noqa: PTH208


def test_one_damaged_recording_among_good_ones_does_not_hold_up_the_report(batch, tmp_path):
    (tmp_path / "damaged.flac").write_bytes(CLEAR.read_bytes()[:5000])
    shutil.copy(batch[0], tmp_path)
    run_edgevoice("screen", CLEAR, "damaged.flac", "--report", "r.html", cwd=tmp_path, status=1)
    assert "damaged.flac" in (tmp_path / "r.html").read_text("utf-8")
