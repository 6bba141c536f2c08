"""The judge's trainer, on a small part of its data and scenes."""

import csv
from collections import defaultdict

import numpy as np

from edgevoice.take.kinds import Network
from edgevoice_export.judge import figures
from edgevoice_export.judge.scenes import Stage
from edgevoice_export.judge.sources import read_sources
from edgevoice_export.judge.trainer import examples_of, fit


def test_no_speaker_site_or_source_is_in_two_folds(data):
    fold_of, folds = {source.path: source.fold for source in read_sources(data)}, defaultdict(set)
    for table in [*data.glob("*/manifest.csv"), data / "svd-more" / "other-tasks.csv"]:
        for row in csv.DictReader(table.read_text(encoding="utf-8").splitlines()):
            for column in {"speaker", "site", "source"} & set(row):
                if (path := table.parent / row["path"]) in fold_of:
                    folds[table.parent.name, column, row[column]].add(fold_of[path])
    assert len(folds) > 1000
    assert all(len(own) == 1 for own in folds.values())


def test_a_small_network_holds_on_sites_and_sources_that_it_never_met(data, tmp_path):
    sources = read_sources(data)
    known = [source for source in sources if source.fold != 2]
    known = known[::8] + [source for source in known if source.corpus == "not-vowels"][1::3]
    trained = fit([examples_of(Stage(known, [], np.random.default_rng(0)).scenes(10))], members=2)
    np.save(tmp_path / "kinds.npy", trained.record())
    network = Network(*(np.load(tmp_path / "kinds.npy")[name] for name in Network._fields))
    unknown = [source for source in sources if source.fold == 2][::4]
    found = figures.shares(figures.trials(network, unknown, np.random.default_rng(1)))
    most = {
        "Refused: all real /a/": 0.08,
        "Given a verdict: everyday sounds": 0.12,
        "Given a verdict: sentences": 0.03,
        "Sure referrals of the healthy: with a second vowel at equal level": 0.2,
        "Sure referrals of the healthy: with pink noise 10 dB down and no room": 0.2,
    }
    for figure, share in most.items():
        count, total = found[figure]
        assert total >= 20
        assert count <= share * total, figure
