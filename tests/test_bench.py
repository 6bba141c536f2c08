import json

import support


def test_bench_times_a_verdict_the_idle_listener_and_the_start():
    rows = list(
        map(json.loads, support.run_edgevoice("bench", "--model", "gmm-hos", "--json").stdout.splitlines())
    )
    assert [row["work"].split()[0] for row in rows] == ["A", "The", "Listening", "Starting"]
    assert "gmm-hos@" in rows[0]["work"]
    assert all(row["ms"] > 0 for row in rows)


def test_bench_times_speech_for_a_model_that_reads():
    support.require_encoder()
    assert "s of speech" in support.run_edgevoice("bench", "--model", "reading").stdout
