"""The voice measures beside Praat and openSMILE. Our times include resampling."""

from collections.abc import Iterator, Sequence
from functools import partial

import opensmile

import edgevoice
from benchmarks import praat
from benchmarks.timing import Row, duration_text, fastest_s, race, real_vowel
from edgevoice.arrays import Contours
from edgevoice.measures.noise import NAMES, noise_contours

PRAATS = {
    "five of them by Praat, given our savings": praat.five_measures_with_our_savings,
    "the same by Praat's usual settings": praat.five_measures,
}


def rows() -> Iterator[Row]:
    measure_all = partial(edgevoice.measure, whole=True)
    for duration_s, rate in ((3, 25000), (3, 44100), (3, 50000), (0.5, 50000), (10, 48000)):
        samples = real_vowel(duration_s, rate)
        work = f"All clinical measures, {duration_s} s at {rate / 1000:g} kHz"
        for name, peer in PRAATS.items():
            yield race(work, partial(measure_all, samples, rate), name, partial(peer, samples, rate))
    (long_s,) = fastest_s(partial(measure_all, real_vowel(600, 48000), 48000))
    yield Row("All clinical measures, 10 min at 48 kHz", duration_text(long_s))

    samples = real_vowel(3, 16000)
    smile = opensmile.Smile(opensmile.FeatureSet.eGeMAPSv02, opensmile.FeatureLevel.Functionals)

    def contours(names: Sequence[str]) -> Contours:
        return noise_contours(samples, 16000, 640, 320, names)

    egemaps = partial(smile.process_signal, samples, 16000)
    yield race("HNR, GNE and NNE contours, 3 s at 16 kHz", partial(contours, NAMES), "eGeMAPS", egemaps)
    yield race(
        "GNE contour, 3 s at 16 kHz", partial(contours, ["gne"]), "Praat", partial(praat.gne, samples, 16000)
    )
