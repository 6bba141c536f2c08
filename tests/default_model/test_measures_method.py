from pathlib import Path

import numpy as np
import pytest
from scipy.special import expit

from edgevoice import AudioError, ModelError, blob, load_model, read_audio
from edgevoice.audio import Audio
from edgevoice.audio.resample import resample
from edgevoice.limits import method_limits
from edgevoice.model import BUILT_IN_FOLDER, Model
from edgevoice.scorers.measures_inputs import model_inputs
from edgevoice.take import Take
from edgevoice.take.recording import cut_take
from edgevoice_export.corpus import Entry, Example
from edgevoice_export.corpus.manifest import read_corpus
from edgevoice_export.corpus.recordings import load_recordings
from edgevoice_export.corpus.splits import labels_of, speaker_folds
from edgevoice_export.evaluation.scoring import Trial, cross_validate
from edgevoice_export.methods.measures.trainer import MeasuresTrainer, fit_regression
from edgevoice_export.statistics.metrics import auc
from edgevoice_export.training.channels import REFERENCE, record_in
from synthetic import HEALTHY, HOARSE, in_room, vowel

RATE = 25000


@pytest.fixture(scope="module")
def model():
    return load_model("measures")


def synthetic_examples(trainer, rate, speakers):
    examples = []
    for seed in range(2 * speakers):
        hoarse = bool(seed % 2)
        samples = vowel(0.6, rate, 110 + 5 * seed, **(HOARSE if hoarse else HEALTHY), seed=seed)
        entry = Entry(Path(), str(seed), hoarse, str(seed), "F" if seed < 20 else "M")
        examples.append(
            Example(
                entry, trainer.extract(samples, cut_take(Audio((samples,), rate), method_limits("measures")))
            )
        )
    return examples


def test_it_is_the_default_and_small(model):
    assert load_model().name == model.name
    assert (BUILT_IN_FOLDER / "measures.evm").stat().st_size <= 32000


def test_the_score_rises_with_hoarseness(model):
    results = [
        model.screen(vowel(jitter=0.002 * 2**step, shimmer=0.02 * 2**step, breath_db=10 * step - 35), RATE)
        for step in range(5)
    ]
    assert (np.diff([result.score for result in results]) > 0).all()
    assert (results[0].decision, results[-1].decision) == ("normal", "pathological")
    assert model.screen(vowel(breath_db=30), RATE).decision == "pathological"


@pytest.mark.parametrize("rate", [8000, 16000, 44100, 192000])
def test_the_rate_hardly_matters(model, rate):
    voice = vowel(jitter=0.006, shimmer=0.04, breath_db=-20)
    expected = model.screen(voice, RATE).score
    assert model.screen(resample(voice, RATE, rate), rate).score == pytest.approx(expected, abs=0.05)


def test_harmonicity_is_the_known_ratio_of_harmonics_to_noise():
    time_s, rng = np.arange(32000) / 8000, np.random.default_rng(0)
    harmonics = sum(np.sin(2 * np.pi * (hz * time_s + rng.random())) for hz in range(200, 4000, 200))
    noise = rng.standard_normal(len(time_s)) * np.sqrt(10 / 100)  # 20 dB under them, in any band
    assert model_inputs(Take((harmonics + noise).astype(np.float32), 8000))[0] == pytest.approx(20, abs=1.5)


def test_the_room_is_not_held_against_the_voice():
    voice = vowel(jitter=0.001, breath_db=-25)
    noisy = cut_take(Audio((in_room(voice, RATE, noise_db=-25),), RATE), method_limits("measures"))
    clean, corrected, bare = (
        model_inputs(take)[1] for take in (Take(voice, RATE), noisy, Take(noisy.samples, RATE))
    )
    assert bare + 2 < corrected < clean


def test_contributions_add_up_to_the_score(model):
    scorer, features = model.scorer, model_inputs(Take(vowel(**HOARSE), RATE))
    contributions = scorer.contributions(features)
    total = scorer.typical_score + sum(own.points for own in contributions)
    assert total == pytest.approx(scorer.score(features).value)
    assert contributions[0].value < contributions[0].typical
    assert 0 < contributions[2].typical < contributions[2].value < 1  # in semitones, not their logarithm


def test_normal_ranges_go_by_sex(model):
    female, male, everyone = (model.scorer.normal_ranges(sex) for sex in ("F", "M", None))
    assert male.ranges["f0_hz"][2] < female.ranges["f0_hz"][0]
    assert female.recordings + male.recordings == everyone.recordings


@pytest.mark.parametrize("samples", [vowel(0.05), np.append(vowel(), np.nan), np.append(vowel(), np.inf)])
def test_the_bare_score_refuses_what_it_cannot_measure(model, samples):
    with pytest.raises(AudioError):
        model.score(samples, RATE)


@pytest.mark.parametrize(
    "change", [{"features": {"kind": "measures", "version": 2}}, {"normal_ranges": {"F": {"ranges": 3}}}]
)
def test_refuses_a_model_that_it_would_misread(model, change):
    with pytest.raises(ModelError):
        Model(model.data._replace(settings={**model.data.settings, **change}), "changed")


def test_the_regression_gives_log_odds_at_equal_priors():
    rng = np.random.default_rng(0)
    labels = np.arange(8000) < 1000
    inputs = (rng.standard_normal((8000, 1, 1)) + 2 * labels[:, None, None]).astype(np.float32)
    arrays = fit_regression(list(inputs), labels)
    at = np.array([0, 1, 2])
    scores = (at - arrays["centres"]) * arrays["scales"] * arrays["weights"] + arrays["bias"]
    assert expit(scores) == pytest.approx(expit(2 * at - 2), abs=0.03)


@pytest.mark.parametrize(("rate", "speakers", "copies"), [(8000, 12, 2), (48000, 3, 0)])
def test_training_is_repeatable_at_any_rate(rate, speakers, copies):
    trainer = MeasuresTrainer(copies=copies)
    data, again = (trainer.fit(synthetic_examples(trainer, rate, speakers)) for _ in range(2))
    assert blob.encode(data) == blob.encode(again)
    assert data.uncertain_band[0] <= data.threshold <= data.uncertain_band[1]
    trained = Model(data, "synthetic")
    assert trained.screen(vowel(**HOARSE, seed=99), RATE).decision == "pathological"
    assert trained.screen(vowel(jitter=0.001, seed=99), RATE).decision == "normal"
    male_ranges = trained.scorer.normal_ranges("M")
    assert (male_ranges and male_ranges.group) == ("all" if speakers == 12 else None)


def test_real_voices_out_of_fold_in_the_studio_and_the_reference_kiosk(data):
    trainer, entries = MeasuresTrainer(), read_corpus(data / "svd" / "manifest.csv")
    recordings = load_recordings(entries, method_limits("measures"), trainer.extract)
    folds, labels = speaker_folds(entries, 5, 0), labels_of(entries)
    studio = cross_validate(trainer, recordings, folds)
    assert auc(studio.scores, labels) >= 0.915
    rng, decisions = np.random.default_rng(0), np.empty(len(entries), object)
    for fold in folds:
        fitted = Model(trainer.fit(Trial.of(recordings, fold).train), "fold")
        for index in fold.test:
            voice = resample(*read_audio(entries[index].path), 16000)
            decisions[index] = fitted.screen(record_in(REFERENCE, voice, 16000, rng), 16000).decision
    assert np.mean(decisions[~labels] == "normal") >= 0.85
    assert np.mean(decisions[labels] == "pathological") >= 0.72
    assert np.mean(decisions != np.where(studio.referred, "pathological", "normal")) <= 0.07
