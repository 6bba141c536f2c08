import csv
import json
import re
import shutil
import subprocess

import joblib
import numpy as np
import pytest
import soundfile
from sklearn.metrics import roc_auc_score

from edgevoice.cli.main import main
from edgevoice_export.methods.hmm import protocol as hmm_protocol
from edgevoice_export.methods.hmm import trainer as hmm
from support import require_program, run_edgevoice

QUICK = "--method", "gmm-hos", "--mixtures", "4", "--protocol", "none"


@pytest.fixture
def evaluate(capsys):
    def run(corpus, *flags, status=0):
        assert main(["evaluate", str(corpus), "--json", "--jobs", "1", *map(str, flags)]) == status
        printed = capsys.readouterr()
        return json.loads(printed.out) if printed.out else printed.err

    return run


@pytest.fixture
def own_corpus(synthetic_corpus, tmp_path):
    return shutil.copytree(synthetic_corpus.parent, tmp_path / "corpus") / synthetic_corpus.name


def test_the_first_paper_on_real_voices(data, evaluate, tmp_path):
    found = evaluate(
        data / "svd", "--method", "gmm-hos", "--protocol", "none", "--scores", tmp_path / "s.csv"
    )
    assert found["auc"] >= 0.80
    assert found["baselines"]["age"]["auc"] == pytest.approx(0.91, abs=0.005)
    assert set(found["by_sex"]) == {"F", "M"}
    rows = list(csv.DictReader((tmp_path / "s.csv").read_text().splitlines()))
    assert len({(row["speaker"], row["fold"]) for row in rows}) == found["speakers"] == 431
    labels = [row["label"] == "pathological" for row in rows]
    scores = [
        float(row["score"] or (-1e9 if label else 1e9)) for row, label in zip(rows, labels, strict=True)
    ]
    assert found["auc"] == pytest.approx(roc_auc_score(labels, scores))


def test_the_second_paper_on_real_voices(data, evaluate):
    assert evaluate(data / "svd", "--method", "hmm-continuous", "--protocol", "none")["auc"] >= 0.85


def test_the_report_holds_the_papers_tables_and_needs_nothing_else(synthetic_corpus, evaluate, tmp_path):
    protocol = evaluate(synthetic_corpus, "--method", "gmm-hos", "--report", tmp_path / "r.html")["protocol"]
    assert [len(protocol[table]) for table in ("gmm", "statistics", "two_stage")] == [3, 4, 12]
    page = (tmp_path / "r.html").read_text(encoding="utf-8")
    assert all(words in page for words in ("Table 1", "Table 2", "Table 3", "Mann-Whitney", "DET curve"))
    assert all(words in page for words in ("list.csv", "Seed", "mixtures 16", "Threshold", "Version"))
    assert set(re.findall(r'(?:src|href)="(\w+):', page)) == {"data"}


@pytest.mark.parametrize(("method", "orders"), [("hmm-discrete", 3), ("hmm-continuous", 1)])
def test_the_sweeps_run_and_are_drawn(synthetic_corpus, evaluate, tmp_path, monkeypatch, method, orders):
    for trainer, size in (hmm.DiscreteHmmTrainer, 16), (hmm.ContinuousHmmTrainer, 2):
        monkeypatch.setattr(trainer, "feature_counts", (13, 25))
        monkeypatch.setattr(trainer, "sizes", (size,))
    monkeypatch.setattr(hmm_protocol, "SPLIT_COUNT", 2)
    protocol = evaluate(synthetic_corpus, "--method", method, "--report", tmp_path / "r.html")["protocol"]
    assert len(protocol["sweep"]) == orders * 2 * 3
    assert protocol["nested"]["auc"] > 0.9
    assert (tmp_path / "r.html").read_text(encoding="utf-8").count("<figcaption>Features added") == orders


def test_nothing_is_learnt_from_labels_that_only_tell_speakers_apart(own_corpus, evaluate):
    heading, *rows = own_corpus.read_text().splitlines()
    # Neighbours in pitch get opposite labels, so only a speaker on both sides could score well.
    relabelled = [
        re.sub(",(normal|pathological),", f",{int(number // 4 % 2)},", row) for number, row in enumerate(rows)
    ]
    own_corpus.write_text("\n".join([heading, *relabelled]))
    assert evaluate(own_corpus, "--method", "hmm-continuous", "--protocol", "none")["auc"] < 0.65


def test_an_unusable_take_is_an_error_with_the_worst_rank(own_corpus, evaluate):
    soundfile.write(own_corpus.parent / "normal" / "0.wav", np.zeros(25000), 25000)
    found = evaluate(own_corpus, "--method", "hmm-continuous", "--protocol", "none")
    assert found["unusable_reasons"] == {"silence": 1}
    assert (found["specificity"], found["auc"]) == (15 / 16, 15 / 16)


def test_without_speakers_it_stops_unless_told(synthetic_corpus, evaluate):
    assert "--one-speaker-per-file" in evaluate(synthetic_corpus.parent, *QUICK, status=1)
    assert evaluate(synthetic_corpus.parent, *QUICK, "--one-speaker-per-file")["speakers"] == 32


def test_the_same_audio_under_two_speakers_is_refused(own_corpus, evaluate):
    samples, rate = soundfile.read(own_corpus.parent / "normal" / "0.wav", dtype="int16")
    soundfile.write(own_corpus.parent / "normal" / "4.wav", samples, rate, format="FLAC")
    assert "same audio" in evaluate(own_corpus, *QUICK, status=1)


def test_each_site_is_tested_on_a_model_of_the_others(own_corpus, evaluate, tmp_path):
    heading, *rows = own_corpus.read_text().splitlines()
    sites = ["north", "east", "south", "west"]
    placed = [f"{row},{sites[number // 8]}" for number, row in enumerate(rows)]
    own_corpus.write_text("\n".join([f"{heading},site", *placed]))
    found = evaluate(own_corpus, *QUICK, "--leave-out", "site", "--scores", tmp_path / "s.csv")
    assert (len(found["fold_thresholds"]), sorted(found["by_site"])) == (4, sorted(sites))
    folds = [row["fold"] for row in csv.DictReader((tmp_path / "s.csv").read_text().splitlines())]
    assert folds == [fold for fold in "2134" for _ in range(8)]
    assert "no column 'ward'" in evaluate(own_corpus, *QUICK, "--leave-out", "ward", status=1)


def test_worker_processes_and_another_back_end_give_the_same_figures(synthetic_corpus, evaluate):
    batches = []

    class Cluster(joblib.parallel.ThreadingBackend):
        supports_return_generator = False  # as with Ray

        def submit(self, work, callback=None):
            batches.append(work)
            return super().submit(work, callback)

    alone = evaluate(synthetic_corpus, *QUICK)
    assert (
        json.loads(run_edgevoice("evaluate", synthetic_corpus, *QUICK, "--json", "--jobs", 2).stdout) == alone
    )
    with joblib.parallel_config(backend=Cluster(nesting_level=0)):
        assert evaluate(synthetic_corpus, *QUICK, "--jobs", 2) == alone
    assert len(batches) == 5


def test_relevance_ranks_all_48_and_draws_them(synthetic_corpus, tmp_path):
    found = json.loads(
        run_edgevoice("relevance", synthetic_corpus, "--json", "--plot", tmp_path / "r.png").stdout
    )
    assert "ignore the labels" in found["note"]
    ranking = found["ranking"]
    weights = [row["weight"] for row in ranking]
    assert len({row["feature"] for row in ranking}) == 48
    assert weights == sorted(weights, reverse=True)
    assert (tmp_path / "r.png").read_bytes().startswith(b"\x89PNG")


def test_a_lossy_file_is_usable_only_for_the_models_that_it_does_not_mislead(own_corpus, evaluate):
    source = own_corpus.parent / "normal" / "0.wav"
    coding = "-ar", "44100", "-b:a", "128k", source.with_suffix(".mp3")
    subprocess.run([require_program("ffmpeg"), "-loglevel", "error", "-i", source, *coding], check=True)
    source.with_suffix(".mp3").replace(source)
    assert evaluate(own_corpus, "--model", "measures")["unusable_reasons"] == {}
    assert evaluate(own_corpus, "--model", "gmm-hos")["unusable_reasons"] == {"lossy_coding": 1}
