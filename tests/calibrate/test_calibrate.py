import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import soundfile
from scipy.stats import binomtest, norm

import synthetic
from edgevoice import load_model, read_audio
from edgevoice.cli.main import EXTRA_OF_MODULE
from edgevoice.errors import CorpusError
from edgevoice.model import built_in_names
from edgevoice.scorers.measures import rating_scales
from edgevoice_export.calibration import GOALS, ClassScores, calibrated, clearly_hoarse_misses, objection
from edgevoice_export.corpus import Entry, Example
from support import ROOT, run_edgevoice


def class_scores(scores, goal="specificity", speakers=None):
    speakers = range(len(scores)) if speakers is None else speakers
    entries = [Entry(Path(), "", goal == "sensitivity", str(speaker)) for speaker in speakers]
    return ClassScores(list(map(Example, entries, scores)), goal)


@pytest.mark.parametrize("goal", GOALS)
@pytest.mark.parametrize(("count", "target"), [(20, 0.9), (26, 0.85), (60, 0.95)])
def test_the_target_holds_on_new_speakers_and_the_interval_covers(goal, count, target):
    truths, covered = [], []
    for scores in np.random.default_rng(0).standard_normal((500, count)):
        own = class_scores(scores, goal)
        threshold = own.threshold_for(target)
        share = own.share_right(threshold)
        assert share.value >= target
        truths.append(norm.cdf(threshold) if goal == "specificity" else norm.sf(threshold))
        covered.append(share.low <= truths[-1] <= share.high)
    assert np.mean(truths) == pytest.approx(target, abs=0.012)
    assert np.mean(covered) >= 0.95


@pytest.mark.parametrize(("right", "count"), [(0, 20), (1, 20), (18, 20), (20, 20), (900, 1000)])
def test_the_interval_is_scipys_exact_one(right, count):
    expected = (right / count, *binomtest(right, count).proportion_ci())
    assert class_scores(range(count)).share_right(right - 0.5) == pytest.approx(expected, abs=1e-4)


def test_a_speaker_with_many_recordings_counts_once():
    once = class_scores(range(30))
    repeated = class_scores([*range(30), *[0] * 100], speakers=[*range(30), *[0] * 100])
    assert repeated.threshold_for(0.9) == pytest.approx(once.threshold_for(0.9))
    assert repeated.share_right(27) == pytest.approx(once.share_right(27))


def test_too_few_speakers_are_refused():
    with pytest.raises(CorpusError, match="at least 20 normal speakers, and there are 19"):
        class_scores(range(190), speakers=list(range(19)) * 10).threshold_for(0.9)
    with pytest.raises(CorpusError, match="at least 99"):
        class_scores(range(98)).threshold_for(0.99)
    with pytest.raises(CorpusError, match="there are 0"):
        class_scores([]).threshold_for(0.9)


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """Synthetic speakers: 20 in each class."""
    folder = tmp_path_factory.mktemp("Secret clinic")
    for name, voice in (("monday", synthetic.HEALTHY), ("disordered", synthetic.HOARSE)):
        (folder / name).mkdir()
        for seed in range(20):
            samples = synthetic.vowel(0.7, f0_hz=130 + 4 * seed, seed=seed, **voice)
            soundfile.write(folder / name / f"Secret {seed}.wav", samples, 25000)
    lines = [f"{path},{int('disordered' in path.parts)},Secret {path}" for path in folder.glob("*/*.wav")]
    (folder / "both.csv").write_text("\n".join(["path,label,speaker", *lines]))
    return folder


def decisions(model, folder):
    return [model.screen(*read_audio(path)).decision for path in folder.iterdir()]


@pytest.mark.parametrize("name", built_in_names())
def test_healthy_voices_alone_move_only_the_threshold_and_its_band(site, tmp_path, name):
    words = ["--healthy", "--one-speaker-per-file", "--model", name, "--specificity", 0.8, "--accept-misses"]
    printed = run_edgevoice("calibrate", site / "monday", *words, "-o", tmp_path / "a.evm").stdout
    assert "Specificity: 0.80, 95 % interval 0.56 to 0.94" in printed and "Sensitivity: unknown" in printed
    old, new = load_model(name), load_model(tmp_path / "a.evm")
    assert decisions(new, site / "monday").count("normal") == 16
    audio = read_audio(site / "monday" / "Secret 0.wav")
    assert new.screen(*audio).score == old.screen(*audio).score
    shift = new.data.threshold - old.data.threshold
    if scale := rating_scales(new.data).get("severity"):
        assert new.is_borderline(new.data.threshold - 1e-3)
        assert scale.rating(new.data.uncertain_band[1]) == pytest.approx(scale.rating(new.data.threshold) + 3)
    else:
        assert new.data.uncertain_band == pytest.approx(np.add(old.data.uncertain_band, shift))
    assert new.data.provenance["credit"] == old.data.provenance["credit"]


def test_a_sensitivity_without_the_export_extra(site, tmp_path):
    script = (
        f"import sys; sys.modules.update(dict.fromkeys({list(EXTRA_OF_MODULE)}))\n"
        "from edgevoice.cli.main import main; sys.exit(main())"
    )
    words = ["calibrate", site / "both.csv", "--sensitivity", "0.9", "--json", "-o", tmp_path / "a.evm"]
    words.append("--accept-misses")
    facts = json.loads(subprocess.check_output([sys.executable, "-c", script, *words]))
    model = load_model(tmp_path / "a.evm")
    stored = model.data.provenance["calibration"]
    assert stored.pop("heard") and facts == {"threshold": model.data.threshold, **stored}
    assert (
        decisions(model, site / "disordered").count("pathological") / 20
        == facts["sensitivity"]["value"]
        == 0.9
    )
    assert decisions(model, site / "monday").count("normal") / 20 == facts["specificity"]["value"]
    assert b"secret" not in (tmp_path / "a.evm").read_bytes().lower()


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("--healthy", "names no speakers"),
        ("--one-speaker-per-file", "folder named for its class"),
        ("--healthy --one-speaker-per-file --sensitivity 0.9", "20 pathological speakers"),
    ],
)
def test_a_refusal_writes_nothing(site, tmp_path, words, cause):
    done = run_edgevoice("calibrate", site / "monday", *words.split(), "-o", tmp_path / "a.evm", status=1)
    assert cause in done.stderr and not list(tmp_path.iterdir())


def test_a_threshold_that_would_pass_clearly_hoarse_voices_is_refused(site, tmp_path):
    folder = shutil.copytree(site / "disordered", tmp_path / "said to be healthy")
    words = "calibrate", folder, "--healthy", "--one-speaker-per-file", "-o", tmp_path / "a.evm"
    refused = run_edgevoice(*words, status=1)
    assert "% of clearly hoarse voices" in refused.stderr and not (tmp_path / "a.evm").exists()
    accepted = run_edgevoice(*words, "--accept-misses").stdout
    assert "rated 35 or over" in accepted and "% of clearly hoarse voices" in accepted


def objection_to(data, threshold, examples=(), patients=0):
    return objection(data, threshold, clearly_hoarse_misses(data, examples, threshold), patients)


def test_small_steps_do_not_add_up_unnoticed():
    data = load_model().data
    data = data._replace(
        settings={**data.settings, "hoarse_scores": list(data.threshold + np.arange(100) / 10)}
    )
    for _ in range(2):
        assert objection_to(data, data.threshold + 0.21) is None
        data = calibrated(data, data.threshold + 0.21, {})
    assert "7% of clearly hoarse voices, where the trained one passes 0%" in objection_to(
        data, data.threshold + 0.21
    )
    assert objection_to(data, data.threshold - 1) is None


def test_a_model_with_no_ratings_is_not_raised_blindly():
    data = load_model(ROOT / "tests" / "model" / "released" / "measures.evm").data
    sure_from = data.uncertain_band[1]
    assert objection_to(data, sure_from - 0.1) is None
    assert "nothing shows how many" in objection_to(data, sure_from + 0.1)
    assert objection_to(data, sure_from + 0.1, patients=20) is None
    rated_89 = Example(Entry(Path(), "", True, "a", severity=89), sure_from)
    assert "100% of clearly hoarse" in objection_to(data, sure_from + 0.1, [rated_89], patients=20)
