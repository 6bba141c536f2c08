from pathlib import Path

import numpy as np
import pytest
from scipy.special import expit

from edgevoice import AudioError, ModelError, blob, load_model
from edgevoice.core.resample import resample
from edgevoice.errors import UsageError
from edgevoice.model import BUILT_IN_FOLDER, Model
from edgevoice.scorers.measures import severity_threshold
from edgevoice.scorers.measures_inputs import VERSION_1, VERSION_2
from edgevoice.take import Take
from edgevoice_export.corpus import Entry, Example
from edgevoice_export.exporting.writer import export_model
from edgevoice_export.methods.measures.trainer import Analysis, MeasuresTrainer
from edgevoice_export.training.ridge import fit_ignoring_channel
from synthetic import HEALTHY, HOARSE, vowel

RATE = 25000


@pytest.fixture(scope="module")
def model():
    return load_model("measures")


def test_it_is_the_default_and_small(model):
    assert load_model().name == model.name
    assert (BUILT_IN_FOLDER / "measures.evm").stat().st_size <= 32000


def test_the_score_and_ratings_rise_with_hoarseness(model):
    results = [
        model.screen(vowel(jitter=0.002 * 2**step, shimmer=0.02 * 2**step, breath_db=10 * step - 35), RATE)
        for step in range(4)
    ]
    for name in "score", "severity", "roughness", "breathiness":
        assert (np.diff([getattr(result, name) for result in results]) > 0).all(), name
    assert (results[0].decision, results[-1].decision) == ("normal", "pathological")
    whisper = model.score_take(Take(vowel(breath_db=30), RATE)).score.ratings
    assert 50 < whisper.severity <= 100 and whisper.breathiness > whisper.roughness


def test_borderline_is_a_severity_just_under_the_threshold(model):
    scale, referred_from = model.scorer.rating_scales["severity"], severity_threshold(model.data)
    outcomes = [
        (model.decide(score), model.is_borderline(score))
        for score in (scale.value(referred_from + points) for points in (-4.1, -3.9, -0.1, 0.1))
    ]
    assert outcomes == [("normal", False), ("normal", True), ("normal", True), ("pathological", False)]


@pytest.mark.parametrize("rate", [8000, 16000, 44100, 192000])
def test_the_rate_hardly_matters(model, rate):
    voice = vowel(jitter=0.006, shimmer=0.04, breath_db=-20)
    expected = model.screen(voice, RATE).severity
    assert model.screen(resample(voice, RATE, rate), rate).severity == pytest.approx(expected, abs=0.3)


@pytest.mark.parametrize("inputs", [VERSION_1, VERSION_2], ids=["version 1", "version 2"])
def test_harmonicity_is_the_known_ratio_of_harmonics_to_noise(inputs):
    time_s, rng = np.arange(32000) / 8000, np.random.default_rng(0)
    harmonics = sum(np.sin(2 * np.pi * (hz * time_s + rng.random())) for hz in range(200, 4000, 200))
    noise = rng.standard_normal(len(time_s)) * np.sqrt(10 / 100)  # 20 dB under them, in any band
    assert inputs.of(Take((harmonics + noise).astype(np.float32), 8000))[0] == pytest.approx(20, abs=1.5)


def test_the_allowance_for_the_recording_is_bounded():
    time_s = np.arange(2 * RATE) / RATE
    voice, low = vowel(**HOARSE), VERSION_2.names.index("low_harmonicity")
    loud, louder = (
        VERSION_2.of(Take((voice + gain * np.sin(2 * np.pi * 170 * time_s)).astype(np.float32), RATE))[low]
        for gain in (0.03, 0.1)
    )
    assert loud == pytest.approx(louder, abs=0.1)


def test_contributions_add_up_to_the_score(model):
    scorer, features = model.scorer, VERSION_2.of(Take(vowel(**HOARSE), RATE))
    contributions = {own.label: own for own in scorer.contributions(features)}
    total = scorer.typical_score + sum(own.points for own in contributions.values())
    assert total == pytest.approx(scorer.score(features).value)
    unsteadiness = contributions["Pitch unsteadiness"]
    assert 0 < unsteadiness.typical < unsteadiness.value < 1  # in semitones, not their logarithm


def test_an_onnx_copy_gives_the_same_ratings(model, tmp_path):
    export_model(model.data, tmp_path / "m.evm", tmp_path / "m.onnx")
    for voice in vowel(), vowel(**HOARSE), vowel(breath_db=30):
        take = Take(voice, RATE)
        ratings = load_model(tmp_path / "m.onnx").score_take(take).score.ratings
        assert ratings == pytest.approx(model.score_take(take).score.ratings, abs=0.01)


def test_normal_ranges_go_by_sex(model):
    female, male, everyone = (model.scorer.normal_ranges(sex) for sex in ("F", "M", None))
    assert male.ranges["f0_hz"][1] < female.ranges["f0_hz"][0]
    assert female.recordings + male.recordings == everyone.recordings


@pytest.mark.parametrize("samples", [vowel(0.05), np.append(vowel(), np.nan), np.append(vowel(), np.inf)])
def test_the_bare_score_refuses_what_it_cannot_measure(model, samples):
    with pytest.raises(AudioError):
        model.score(samples, RATE)


@pytest.mark.parametrize(
    "change",
    [
        {"features": {**VERSION_2.settings(), "version": 3}},
        {"features": VERSION_1.settings()},
        {"normal_ranges": {"F": {"ranges": 3}}},
        {"rating_scales": {"severity": [0, 1]}},
        {"rating_scales": {"severity": [0, 1, -1]}},
        {"rating_scales": {"strain": [0, 1, 1]}},
    ],
)
def test_refuses_a_model_that_it_would_misread(model, change):
    with pytest.raises(ModelError):
        Model(model.data._replace(settings={**model.data.settings, **change}), "changed")


def test_the_penalty_turns_the_fit_from_an_input_that_the_channel_moves():
    rng = np.random.default_rng(0)
    truth = rng.standard_normal(400)
    exact_but_fragile = truth[:, None] + np.pad(rng.standard_normal((400, 8)), ((0, 0), (1, 0)))
    rough_but_robust = np.tile(truth + 0.5 * rng.standard_normal(400), (9, 1)).T
    versions = np.stack([exact_but_fragile, rough_but_robust], axis=-1)
    plain, blind = (fit_ignoring_channel(versions, truth, 0.01, penalty) for penalty in (0, 10))
    assert blind.predict(versions).std(axis=1).mean() < 0.1 * plain.predict(versions).std(axis=1).mean()
    assert np.polyfit(blind.predict(versions[:, 0]), truth, 1)[0] == pytest.approx(1, abs=0.05)


def made_up_examples(count, rated):
    """The first input is the root of the severity, in noise. Only the first `rated` voices state theirs."""
    rng = np.random.default_rng(0)
    roots, inputs = rng.uniform(1, 9, count), rng.standard_normal((count, 1, len(VERSION_2.names)))
    inputs[:, 0, 0], inputs[:, 0, -1] = roots + 0.3 * rng.standard_normal(count), 0
    entries = [
        Entry(Path(), str(n), root > 5, str(n), severity=root**2 if n < rated else None)
        for n, root in enumerate(roots.tolist())
    ]
    return [Example(entry, Analysis(own, {})) for entry, own in zip(entries, inputs, strict=True)], roots**2


@pytest.mark.parametrize("rated", [300, 100])
def test_it_learns_ratings_also_where_some_voices_have_only_labels(rated):
    trainer, (examples, severities) = MeasuresTrainer(copies=0), made_up_examples(300, rated)
    data = trainer.fit(examples)
    estimates = trainer.ratings(data, [features for _, features in examples])
    error = np.sqrt(np.mean((estimates[:, 0] - severities) ** 2))
    assert error < 5 and data.settings["rating_errors"] == {"severity": pytest.approx(error, abs=1)}
    assert np.isnan(estimates[:, 1:]).all()
    assert 14 < severity_threshold(data) < 25


def test_labels_alone_give_log_odds_at_equal_priors_and_no_ratings():
    rng, labels = np.random.default_rng(0), np.arange(4000) < 800
    inputs = np.zeros((4000, 1, len(VERSION_2.names)))
    inputs[:, 0, 0] = rng.standard_normal(4000) + 2 * labels
    entries = [Entry(Path(), str(n), bool(label), str(n)) for n, label in enumerate(labels)]
    trainer, features = MeasuresTrainer(copies=0), [Analysis(own, {}) for own in inputs]
    data = trainer.fit(list(map(Example, entries, features)))
    assert expit(trainer.scores(data, features)) == pytest.approx(expit(2 * inputs[:, 0, 0] - 2), abs=0.04)
    assert trainer.ratings(data, features) is None and "borderline_band" not in data.settings


def synthetic_examples(trainer, rate, speakers):
    examples = []
    for seed in range(2 * speakers):
        hoarse = bool(seed % 2)
        samples = vowel(0.6, rate, 110 + 5 * seed, **(HOARSE if hoarse else HEALTHY), seed=seed)
        entry = Entry(Path(), str(seed), hoarse, str(seed), "F" if seed < 20 else "M")
        examples.append(Example(entry, trainer.extract(samples, Take(samples, rate))))
    return examples


@pytest.mark.parametrize(("rate", "speakers", "copies"), [(8000, 12, 2), (48000, 3, 0), (16000, 3, 8)])
def test_training_is_repeatable_at_any_rate(rate, speakers, copies):
    trainer = MeasuresTrainer(copies=copies)
    data, again = (trainer.fit(synthetic_examples(trainer, rate, speakers)) for _ in range(2))
    assert blob.encode(data) == blob.encode(again)
    assert data.uncertain_band[0] <= data.threshold <= data.uncertain_band[1]
    trained = Model(data, "synthetic")
    assert trained.screen(vowel(**HOARSE, seed=99), RATE).decision == "pathological"
    assert trained.screen(vowel(jitter=0.001, seed=99), RATE).decision == "normal"
    assert bool(trained.limits.lossy_from_kbps) == (copies >= 8)
    male_ranges = trained.scorer.normal_ranges("M")
    assert (male_ranges and male_ranges.group) == ("all" if speakers == 12 else None)


def test_a_folder_without_rooms_is_refused(tmp_path):
    with pytest.raises(UsageError, match="WAV or FLAC"):
        MeasuresTrainer(rooms=str(tmp_path / "mistyped"))
