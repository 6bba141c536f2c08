"""A model must not be praised for recordings that it has heard."""

import csv

import numpy as np
import pytest
import soundfile
from scipy.signal import resample_poly

from edgevoice import load_model
from edgevoice.model import Model, built_in_names
from edgevoice_export import evaluate, train
from edgevoice_export.corpus.fingerprint import fingerprint, is_among
from edgevoice_export.corpus.manifest import read_corpus
from edgevoice_export.corpus.overlap import PUBLIC_LISTS, heard_record, known_fingerprints
from synthetic import vowel


def part_of(manifest, rows, folder):
    heading, *lines = manifest.read_text().splitlines()
    (folder / "part.csv").write_text(
        "\n".join([heading, *(f"{manifest.parent}/{lines[row]}" for row in rows)])
    )
    return folder / "part.csv"


@pytest.fixture(scope="module")
def trained(synthetic_corpus, tmp_path_factory):
    """On the first six speakers, and on one of the seventh's two recordings."""
    manifest = part_of(synthetic_corpus, range(13), tmp_path_factory.mktemp("first"))
    return train(manifest, method="gmm-hos", mixtures=2, jobs=1).data


def evaluated(corpus, data, **changed_provenance):
    provenance = {
        key: own for key, own in {**data.provenance, **changed_provenance}.items() if own is not None
    }
    return evaluate(corpus, model=Model(data._replace(provenance=provenance), "mine"), jobs=1)


def test_part_of_the_training_set_is_found_and_the_new_speakers_stand_apart(
    synthetic_corpus, trained, tmp_path
):
    found = evaluated(part_of(synthetic_corpus, range(8, 20), tmp_path), trained)
    facts = found.facts
    assert (facts["trained_on_this_corpus"], facts["overlap"]) == (True, {"training": 5, "calibration": 0})
    assert {name: own["speakers"] for name, own in facts["by_overlap"].items()} == {
        "new speakers": 3,
        "speakers it has heard": 3,
    }
    assert "trained on 5 of these 12 recordings, which flatters it" in str(found)


def test_a_calibration_set_counts_and_what_is_not_recorded_is_unknown(synthetic_corpus, trained, tmp_path):
    others = part_of(synthetic_corpus, range(24, 28), tmp_path)
    fresh = evaluated(others, trained)
    assert fresh.facts["trained_on_this_corpus"] is False
    calibration = {"heard": heard_record(fresh.tested.recordings[:3])}
    assert evaluated(others, trained, calibration=calibration).facts["overlap"] == {
        "training": 0,
        "calibration": 3,
    }
    for as_released in {"heard": None}, {"calibration": {"corpus_sha256": "0" * 64}}, {"heard": "damaged"}:
        unknown = evaluated(others, trained, **as_released)
        assert unknown.facts["trained_on_this_corpus"] is None
        assert "It is unknown whether" in str(unknown)
    whole = evaluated(others, trained, heard=None, corpus_sha256=fresh.facts["corpus_sha256"])
    assert whole.facts["trained_on_this_corpus"] is True


def test_a_fingerprint_survives_a_copy_and_tells_takes_of_one_voice_apart(tmp_path):
    takes = [vowel(1.0, 48000, jitter=0.005, seed=seed) for seed in range(6)]
    known = np.array([fingerprint(takes[0], 48000)], np.uint64)
    soundfile.write(tmp_path / "a.ogg", takes[0], 48000)
    copies = [
        (resample_poly(takes[0], 1, 6), 8000),
        (0.1 - 0.2 * takes[0], 48000),
        (np.pad(takes[0], (0, 9000)), 48000),
        soundfile.read(tmp_path / "a.ogg", dtype="float32"),
    ]
    assert all(is_among(fingerprint(*copy), known) for copy in copies)
    assert not any(is_among(fingerprint(take, 48000), known) for take in takes[1:])


@pytest.mark.parametrize("name", ["gmm-hos", "hmm"])
def test_a_released_model_knows_its_corpus_from_the_public_list(data, tmp_path, name):
    manifest = data / "svd-more" / "manifest.csv"
    in_svd = ["/svd/" in entry.name for entry in read_corpus(manifest)]
    rows = [*np.flatnonzero(in_svd)[::100], *np.flatnonzero(np.logical_not(in_svd))[:4]]
    assert evaluate(part_of(manifest, rows, tmp_path), model=name, jobs=1).facts["overlap"]["training"] == 6


def test_the_public_list_of_svd_is_itself_a_manifest(data, tmp_path):
    (tmp_path / "audio").symlink_to(data / "svd" / "audio")
    (tmp_path / "svd.csv").write_bytes((PUBLIC_LISTS / "svd.csv").read_bytes())
    listed, own = read_corpus(tmp_path / "svd.csv"), read_corpus(data / "svd")
    assert [entry[1:6] for entry in listed] == [entry[1:6] for entry in own]


@pytest.mark.parametrize("name", built_in_names())
def test_every_recording_that_a_built_in_model_heard_is_in_a_public_list(name):
    public = {
        row["fingerprint"]
        for path in PUBLIC_LISTS.iterdir()
        for row in csv.DictReader(path.read_text().splitlines())
    }
    heard = known_fingerprints(load_model(name).data.provenance)
    listed = np.array([int(own, 16) for own in public], np.uint64)
    assert len(heard) and all(is_among(int(own), listed) for own in heard)
