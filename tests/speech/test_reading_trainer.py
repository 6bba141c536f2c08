"""Training on a corpus of one's own."""

import csv

import numpy as np
import pytest

import edgevoice
import edgevoice_export
from edgevoice.errors import CorpusError
from support import reader_paths, require_encoder


def manifest(data, folder, speaker_count, **columns):
    """Every third rated speaker, with the vowel and two sentences."""
    rows = list(csv.DictReader((data / "rated" / "manifest.csv").read_text().splitlines()))
    speakers = [row["speaker"] for row in rows if row["task"] == "vowel"][::3][:speaker_count]
    kept = [
        {**row, "path": data / "rated" / row["path"], **columns}
        for row in rows
        if row["speaker"] in speakers and row["text"] in ("", "blue", "lemon")
    ]
    with (folder / "list.csv").open("w", newline="") as stream:
        writer = csv.DictWriter(stream, list(kept[0]))
        writer.writeheader()
        writer.writerows(kept)
    return folder / "list.csv"


def test_a_model_is_trained_for_the_corpuss_language_and_rates_people_that_it_never_heard(data, tmp_path):
    require_encoder()
    corpus = manifest(data, tmp_path, 51, language="de")
    edgevoice_export.train(corpus, method="reading", copies=1, jobs=1).export(tmp_path / "own.evm")
    model = edgevoice.load_model(tmp_path / "own.evm")
    assert model.languages == ("de",)

    rows = [
        row
        for row in csv.DictReader((data / "rated" / "manifest.csv").read_text().splitlines())
        if not row["text"]
    ]
    pairs = []
    for row in rows[1::6]:
        vowel, *sentences = reader_paths(row["speaker"])
        speech = map(edgevoice.read_audio, sentences)
        result = model.screen(*edgevoice.read_audio(vowel), speech=speech, language="de")
        pairs += [(result.severity, float(row["capev_severity"]))] * (result.tasks == "vowel+speech")
    assert len(pairs) > 20 and np.corrcoef(np.transpose(pairs))[0, 1] > 0.7


def test_too_few_readers_are_refused(data, tmp_path):
    require_encoder()
    with pytest.raises(CorpusError, match="30 speakers"):
        edgevoice_export.train(manifest(data, tmp_path, 14), method="reading", copies=0, jobs=1)


def test_evaluate_gives_a_model_each_persons_speech(data, reading, tmp_path):
    corpus = manifest(data, tmp_path, 14)
    with_speech, alone = (
        edgevoice_export.evaluate(corpus, model=name, jobs=1).tested.verdicts
        for name in ("reading", "measures")
    )
    assert np.mean(with_speech.scores != alone.scores) > 0.8
