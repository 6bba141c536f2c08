"""Trains the judge's network from the data folder, and saves it in the package."""

import argparse
from pathlib import Path

import numpy as np

from edgevoice.core.resample import resample
from edgevoice.take.kinds import WEIGHTS_PATH
from edgevoice_export.judge import figures
from edgevoice_export.judge.scenes import Stage
from edgevoice_export.judge.sources import FOLDS, read_sources
from edgevoice_export.judge.synthesis import RATE
from edgevoice_export.judge.trainer import examples_of, fit
from edgevoice_export.training.channels import Room, read_rooms

ROUNDS = 90


def main() -> None:
    parser = argparse.ArgumentParser("python -m edgevoice_export.judge", description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds rated/, not-vowels/ and the rest")
    parser.add_argument("-o", "--output", type=Path, default=WEIGHTS_PATH)
    parser.add_argument("--figures", action="store_true", help="also test on each fold, left out of training")
    call = parser.parse_args()
    if not (call.data / "not-vowels").is_dir():
        parser.error(f"{call.data} holds no folder not-vowels.")
    sources = read_sources(call.data)
    folds = [[source for source in sources if source.fold == fold] for fold in range(FOLDS)]
    rooms = [
        Room(resample(room.response, room.rate, RATE), RATE) for room in read_rooms(str(call.data / "rooms"))
    ]
    parts = []
    for fold, own in enumerate(folds):
        parts.append(examples_of(Stage(own, rooms, np.random.default_rng(fold)).scenes(ROUNDS)))
        print(
            f"Fold {fold + 1} of {FOLDS}: {len(own)} recordings, {len(parts[-1].kinds)} examples", flush=True
        )
    np.save(call.output, fit(parts).record())
    print(f"Wrote {call.output}", flush=True)
    if call.figures:
        found = []
        for fold, own in enumerate(folds):
            found += figures.trials(
                fit(parts[:fold] + parts[fold + 1 :]), own, np.random.default_rng([1, fold])
            )
        for figure, (count, total) in figures.shares(found).items():
            print(f"| {figure} | {count} of {total} | {100 * count / total:.1f} % |")


if __name__ == "__main__":
    main()
