"""Which clinical measures a lossy coding spoils: python -m benchmarks.lossy_measures

Each cell is the change that nine in ten voices stay under, in per cent of the normal range's width. More than
about 10 counts as spoiled. It takes every third rated vowel.
"""

import numpy as np

from benchmarks.timing import DATA
from edgevoice import load_model
from edgevoice.audio.read import read_file
from edgevoice.limits import Limits
from edgevoice.measures.clinical import measure_take
from edgevoice.take import Take
from edgevoice.take.recording import cut_take
from edgevoice_export.corpus.manifest import read_corpus
from edgevoice_export.training.channels import through_codec

CODINGS = {"AAC": (64, 96, 128), "Opus": (24, 48, 96), "MP3": (64, 128)}


def main() -> None:
    ranges = load_model().data.settings["normal_ranges"]["all"]["ranges"]
    widths = np.array([high - low for low, _, high in ranges.values()])
    judged = (
        cut_take(read_file(own.path), Limits()) for own in read_corpus(DATA / "rated" / "manifest.csv")[::3]
    )
    takes = [take for take in judged if isinstance(take, Take)]

    def values(takes: list[Take]) -> list[list[float | None]]:
        return [[take.once(measure_take)[key] for key in ranges] for take in takes]

    print("| Coding |", " | ".join(ranges), "|\n|---|" + "---|" * len(ranges))
    for name, rates_kbps in CODINGS.items():
        for kbps in rates_kbps:
            coded = [Take(through_codec(own.samples, own.rate, name, kbps), own.rate) for own in takes]
            changes = np.abs(np.array(values(coded), float) - np.array(values(takes), float))
            shares = 100 * np.nanpercentile(changes, 90, axis=0) / widths
            print(
                f"| {name}, {kbps} kbit/s |", " | ".join(f"{share:.0f}" for share in shares), "|", flush=True
            )


if __name__ == "__main__":
    main()
