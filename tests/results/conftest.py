import pytest

from edgevoice.cli.main import main
from edgevoice.results.store import Store
from store_rig import RECORDS


@pytest.fixture
def store(tmp_path):
    store = Store(tmp_path / "state" / "résultats #1?.db")
    for row in RECORDS:
        store.add(row)
    return store


@pytest.fixture
def results(store, capsys):
    """Runs the command, and returns its output, or its message if it is meant to fail."""

    def run(*words, status=0, on=store):
        assert main(["results", "--store", str(on.path), *map(str, words)]) == status
        run.out, run.err = capsys.readouterr()
        return run.err if status else run.out

    return run
