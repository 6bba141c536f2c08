"""Anyone's scores, and the outputs of an evaluation. The corpus here has no audio, so these are quick."""

import csv
import json
from xml.etree import ElementTree

import numpy as np
import pytest
from scipy.stats import pearsonr
from sklearn.metrics import roc_auc_score

from edgevoice.cli.main import main
from edgevoice.errors import CorpusError, UsageError
from edgevoice.model import BUILT_IN_FOLDER
from edgevoice_export import evaluate, train
from support import require_program

COUNT = 60
RNG = np.random.default_rng(0)
SEVERITY = RNG.uniform(0, 70, COUNT).round(1)
ESTIMATES = (SEVERITY + RNG.normal(0, 10, COUNT)).round(2)
LABELS = SEVERITY + RNG.normal(0, 15, COUNT) > 35
SITES = np.where(LABELS & (np.arange(COUNT) % 5 > 0), "clinic", "school")
A4_TEXT_WIDTH_PX = 680  # 210 mm less two margins of 15
HOSTILE = "=1+1 <b>$x^$"


def write(path, heading, *columns, delimiter=","):
    with path.open("w", newline="") as stream:
        csv.writer(stream, delimiter=delimiter).writerows([heading.split(), *zip(*columns, strict=False)])
    return path


@pytest.fixture
def names():
    return [f"audio/{number}.wav" for number in range(COUNT)]


@pytest.fixture
def manifest(tmp_path, names):
    heading, notes = "path label speaker site severity Job_Title", ["Teacher", "teacher", HOSTILE, ""] * 15
    return write(tmp_path / "m.csv", heading, names, LABELS * 1, np.arange(COUNT), SITES, SEVERITY, notes)


@pytest.fixture
def scores(tmp_path, names):
    return write(tmp_path / "theirs.csv", "path score", names, ESTIMATES)


def test_anyones_scores_get_the_figures_groups_and_confound_checks(manifest, scores):
    facts = evaluate(manifest, from_scores=scores, by="job title").facts
    assert facts["auc"] == pytest.approx(roc_auc_score(LABELS, ESTIMATES))
    assert facts["sensitivity"] is facts["trained_on_this_corpus"] is None
    assert facts["baselines"]["site"]["auc"] == pytest.approx(roc_auc_score(LABELS, SITES == "clinic"))
    school = SITES == "school"
    assert facts["by_site"]["school"]["auc"] == pytest.approx(
        roc_auc_score(LABELS[school], ESTIMATES[school])
    )
    sizes = {name: own["speakers"] for name, own in facts["by_job_title"].items()}
    assert sizes == {HOSTILE: 15, "Teacher": 30, "(empty)": 15}
    decided = evaluate(manifest, from_scores=scores, threshold=30).facts
    assert decided["sensitivity"] == pytest.approx((ESTIMATES[LABELS] >= 30).mean())


def test_scores_as_a_german_spreadsheet_saves_them_with_whole_paths(manifest, scores, names, tmp_path):
    numbers = [str(own).replace(".", ",") for own in ESTIMATES]
    paths = [tmp_path / name for name in names]
    saved = write(tmp_path / "saved.csv", "Score File", numbers[::-1], paths[::-1], delimiter=";")
    assert (
        evaluate(manifest, from_scores=saved).facts["auc"]
        == evaluate(manifest, from_scores=scores).facts["auc"]
    )


def test_a_missing_score_is_an_error_and_a_missing_row_is_listed(manifest, names, tmp_path, capsys):
    some = write(tmp_path / "some.csv", "path score", names[:-1], ["", *ESTIMATES[1:]])
    words = "evaluate", manifest, "--from-scores", some, "--json", "--report", tmp_path / "r.html"
    assert main(list(map(str, words))) == 1
    facts = json.loads(capsys.readouterr().out)
    assert (facts["unusable_reasons"], facts["recordings"]) == ({"no_score": 1}, COUNT - 1)
    assert [own["path"] for own in facts["skipped"]] == names[-1:]
    page = (tmp_path / "r.html").read_text(encoding="utf-8")
    assert all(words in page for words in (names[0], names[-1], "m.csv", facts["edgevoice_version"]))


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("path,score\naudio/0.wav,high", "row 2: 'high' is not a number"),
        ("path,score\naudio/0.wav,1\naudio/0.wav,2", "row 3: .* another score"),
        ("path,score\nother.wav,1", "None of the paths"),
        ("path,value\naudio/0.wav,1", "no row of headings"),
    ],
)
def test_scores_that_cannot_be_used_say_why(manifest, tmp_path, rows, cause):
    (tmp_path / "s.csv").write_text(rows)
    with pytest.raises(CorpusError, match=cause):
        evaluate(manifest, from_scores=tmp_path / "s.csv")


def test_a_system_that_rates_is_judged_by_the_ratings(manifest, names, tmp_path):
    rated = write(tmp_path / "rated.csv", "path score severity", names, ESTIMATES, ESTIMATES)
    facts = evaluate(manifest, from_scores=rated).facts
    assert facts["truth"] == "ratings"
    assert facts["auc"] == pytest.approx(roc_auc_score(SEVERITY >= 23, ESTIMATES))
    assert facts["severity_r"] == pytest.approx(pearsonr(SEVERITY, ESTIMATES).statistic)
    assert facts["severity_rmse"] == pytest.approx(np.sqrt(np.mean((SEVERITY - ESTIMATES) ** 2)))
    copied = write(tmp_path / "copied.csv", "path score severity", names, ESTIMATES, SEVERITY)
    assert "severity_r" not in evaluate(manifest, from_scores=copied).facts
    by_label = evaluate(manifest, from_scores=rated, truth="label").facts
    assert by_label["auc"] == pytest.approx(roc_auc_score(LABELS, ESTIMATES))


def test_two_systems_are_compared_on_the_recordings_that_both_scored(manifest, scores, names, tmp_path):
    chance = np.random.default_rng(1).normal(size=50)
    other = write(tmp_path / "other.csv", "path score", names[:50], chance)
    compared = evaluate(manifest, from_scores=scores, against=other).facts["comparison"]
    first, second = (roc_auc_score(LABELS[:50], own) for own in (ESTIMATES[:50], chance))
    assert (compared["recordings"], compared["auc"]["difference"]) == (50, pytest.approx(first - second))
    assert compared["auc"]["difference_interval"][0] > 0


def test_tables_and_figures_are_files_in_which_text_stays_text(manifest, scores, tmp_path):
    scores = scores.rename(tmp_path / "$x^$.csv")
    found = evaluate(manifest, from_scores=scores, by=["Job_Title"], threshold=30)
    for _ in range(2):  # each may replace its own
        found.write_tables(tmp_path / "out")
        found.write_scores(tmp_path / "again.csv")
    found.write_figures(tmp_path / "out")
    found.write_report(tmp_path / "r.html")
    auc, *_ = csv.DictReader((tmp_path / "out" / "results.csv").read_text().splitlines())
    written = [float(auc[key]) for key in ("Value", "Value low", "Value high")]
    assert written == pytest.approx([found.facts["auc"], *found.facts["auc_interval"]], abs=5e-4)
    assert f"'{HOSTILE}" in (tmp_path / "out" / "by_job_title.csv").read_text()
    assert "$x^$.csv" in ElementTree.parse(tmp_path / "out" / "roc.svg").getroot().itertext()
    assert "<b>" not in (tmp_path / "r.html").read_text(encoding="utf-8")
    again = evaluate(manifest, from_scores=tmp_path / "again.csv").facts
    assert all(again[key] == found.facts[key] for key in ("auc", "sensitivity", "specificity"))


def test_no_column_is_lost_in_print(manifest, names, tmp_path):
    """The widest table is that of a system that both decides and rates."""
    from playwright.sync_api import sync_playwright

    rated = write(tmp_path / f"{'long' * 20}.csv", "path score severity", names, ESTIMATES, ESTIMATES)
    found = evaluate(manifest, from_scores=rated, against=rated, threshold=23)
    found.write_report(tmp_path / "r.html")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=require_program("chromium"))
        tab = browser.new_page(viewport={"width": A4_TEXT_WIDTH_PX, "height": 900})
        tab.emulate_media(media="print")
        tab.goto((tmp_path / "r.html").as_uri())
        edges = tab.eval_on_selector_all("table, h2, p", "all => all.map(own => own.scrollWidth)")
        assert tab.locator("th", has_text="Severity RMSE").count() > 1
    assert max(edges) <= A4_TEXT_WIDTH_PX


@pytest.mark.parametrize(
    ("words", "victim"),
    [
        ("evaluate m.csv --from-scores theirs.csv --report", "site.evm"),
        ("evaluate m.csv --from-scores theirs.csv --scores", "site.evm"),
        ("evaluate m.csv --model measures --scores", "theirs.csv"),
        ("train m.csv -o", "theirs.csv"),
        ("export hmm -o", "theirs.csv"),
        ("export hmm -o site.evm --onnx", "notes.onnx"),
        ("relevance m.csv --plot", "notes.png"),
    ],
)
def test_nothing_replaces_a_file_of_another_kind(
    manifest, scores, tmp_path, monkeypatch, capsys, words, victim
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "site.evm").write_bytes((BUILT_IN_FOLDER / "gmm-hos.evm").read_bytes())
    for name in "notes.onnx", "notes.png":
        (tmp_path / name).write_text("notes")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert main([*words.split(), victim]) != 0
    (complaint,) = capsys.readouterr().err.splitlines()
    assert victim in complaint
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
    assert main(["export", "hmm", "-o", "site.evm"]) == 0


@pytest.mark.parametrize(
    ("call", "arguments", "cause"),
    [
        (evaluate, {}, "exactly one"),
        (evaluate, {"model": "hmm", "leave_out": "site"}, "--by site"),
        (evaluate, {"model": "hmm", "threshold": 1}, "only to --from-scores"),
        (evaluate, {"model": "hmm", "mixtures": 2}, "only to --method"),
        (train, {"method": "svm"}, "no method 'svm'"),
        (train, {"method": "gmm-hos", "mixture": 2}, "no option 'mixture'"),
        (train, {"method": "gmm-hos", "mixtures": 2.5}, "from 1 to 256"),
    ],
)
def test_a_wrong_python_call_says_why(manifest, call, arguments, cause):
    with pytest.raises(UsageError, match=cause):
        call(manifest, **arguments)


@pytest.mark.parametrize(("rows", "score"), [(1, "1"), (2, "1"), (COUNT, ""), (COUNT, "0")])
def test_a_corpus_too_small_or_scores_all_alike_still_give_a_report(manifest, names, tmp_path, rows, score):
    few = write(tmp_path / "few.csv", "path score severity", names, [score] * rows, [score] * rows)
    found = evaluate(manifest, from_scores=few, against=few, threshold=0)
    json.dumps(found.facts, allow_nan=False)
    found.write_tables(tmp_path)
    found.write_report(tmp_path / "r.html")
    assert found.facts["recordings"] == rows
