"""Several vowels in one recording, and whether two takes are one person's."""

import csv
from itertools import combinations

import numpy as np
import pytest

import edgevoice
from edgevoice.audio.read import read_file
from edgevoice.limits import Limits
from edgevoice.take import Take
from edgevoice.take.recording import cut_take
from edgevoice.take.same_voice import is_same_voice
from not_vowels import RATE, cough, with_room
from synthetic import HOARSE, vowel

MODEL = edgevoice.load_model()
CLEAR, ROUGH = vowel(3.5), vowel(1.3, **HOARSE)


def test_every_vowel_counts_and_their_disagreement_is_said():
    result = MODEL.screen(with_room(ROUGH, CLEAR, cough(), vowel(1.2, seed=1, **HOARSE), gap_s=1.2), RATE)
    assert (result.decision, result.takes, result.takes_disagree) == ("pathological", 3, True)
    assert result.uncertain
    assert "disagree" in result.message


def test_vowels_that_agree_give_their_median_and_are_sure():
    vowels = [vowel(1.5, seed=seed) for seed in range(3)]
    result = MODEL.screen(with_room(*vowels), RATE)
    assert (result.decision, result.takes, result.takes_disagree, result.uncertain) == (
        "normal",
        3,
        False,
        False,
    )
    alone = [MODEL.screen(with_room(each), RATE).score for each in vowels]
    assert min(alone) - 0.2 < result.score < max(alone) + 0.2


def test_the_last_gasp_of_a_long_vowel_is_not_another_vowel():
    result = MODEL.screen(with_room(CLEAR, ROUGH, gap_s=0.4), RATE)
    assert (result.decision, result.takes) == ("normal", 1)


@pytest.mark.parametrize("order", [1, -1])
def test_a_clipped_channel_gives_way_to_its_safety_copy(order):
    safe = with_room(CLEAR)
    result = MODEL.screen(np.array([np.clip(8 * safe, -1, 1), safe][::order]), RATE)
    assert result.score == pytest.approx(MODEL.screen(safe, RATE).score, abs=0.1)


def takes_of(folder, group):
    with (folder / "manifest.csv").open() as manifest:
        rows = [row for row in csv.DictReader(manifest) if row.get("task", "vowel") == "vowel"]
    found = [(row, cut_take(read_file(folder / row["path"]), Limits())) for row in rows]
    takes = [(row, take) for row, take in found if isinstance(take, Take)]
    pairs = combinations(takes, 2)
    return [(a, b, is_same_voice(one, other)) for (a, one), (b, other) in pairs if a[group] == b[group]]


def test_real_retakes_stay_together_and_real_people_stay_apart(data):
    parkinsons = takes_of(data / "parkinsons", "source")
    assert np.mean([is_same for a, b, is_same in parkinsons if a["visit"] == b["visit"]]) >= 0.8
    for pairs in parkinsons, takes_of(data / "rated", "site"):
        assert np.mean([is_same for a, b, is_same in pairs if a["speaker"] != b["speaker"]]) <= 0.02
