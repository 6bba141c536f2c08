import itertools
import subprocess
import sys

import pytest

from edgevoice.batch import WAITING_A_WORKER, Batch

# A script of its own, since a spawned worker must be able to import the work.
SCRIPT = """
import os, sys
from edgevoice import batch

def work(numbers):
    return [os._exit(1) if number in (7, 8, 40) else number for number in numbers]

if __name__ == "__main__":
    batch.START_METHOD = sys.argv[1]
    parcels = (range(first, first + 5) for first in range(0, 100, 5))
    for outcomes in batch.Batch(work, lambda number: -number, 2).outcomes(parcels):
        print(*outcomes, flush=True)
"""


@pytest.mark.parametrize("start_method", ["spawn", *["fork"] * (sys.platform == "linux")])
def test_an_item_that_ends_its_worker_costs_only_itself(tmp_path, start_method):
    (tmp_path / "run.py").write_text(SCRIPT)
    printed = subprocess.check_output([sys.executable, tmp_path / "run.py", start_method], timeout=300)
    assert list(map(int, printed.split())) == [-n if n in (7, 8, 40) else n for n in range(100)]


def test_only_a_few_parcels_are_taken_ahead():
    counter = itertools.count()
    outcomes = Batch(list, str, 2).outcomes([number] for number in counter)
    assert list(itertools.islice(outcomes, 50)) == [[number] for number in range(50)]
    outcomes.close()
    assert next(counter) <= 50 + 2 * WAITING_A_WORKER
