import itertools
import subprocess
import sys

import pytest

from edgevoice.batch import WAITING_A_WORKER, in_workers

# A script of its own, since a spawned worker must be able to import the work.
SCRIPT = """
import os, sys
from edgevoice import batch

def work(number):
    return os._exit(1) if number in (7, 8, 40) else number

if __name__ == "__main__":
    batch.START_METHOD = sys.argv[1]
    print(*batch.in_workers(work, range(100), 2, lambda number: -number, path_of=str))
"""


@pytest.mark.parametrize("start_method", ["spawn", *["fork"] * (sys.platform == "linux")])
def test_an_item_that_ends_its_worker_costs_only_itself(tmp_path, start_method):
    (tmp_path / "run.py").write_text(SCRIPT)
    printed = subprocess.check_output([sys.executable, tmp_path / "run.py", start_method], timeout=300)
    assert list(map(int, printed.split())) == [-n if n in (7, 8, 40) else n for n in range(100)]


def test_only_a_few_parcels_are_taken_ahead():
    counter = itertools.count()
    outcomes = in_workers(abs, counter, 2, str)
    assert list(itertools.islice(outcomes, 50)) == list(range(50))
    outcomes.close()
    assert next(counter) <= 50 + 2 * WAITING_A_WORKER


INTERRUPTED = """
import os, signal, sys, time
from edgevoice.batch import in_workers

signal.signal(signal.SIGINT, signal.default_int_handler)
parent, moment = os.getpid(), sys.argv[1]
if moment == "work":
    work = lambda seconds: (os.kill(parent, signal.SIGINT) if seconds == 600 else None, time.sleep(seconds))
else:
    work, unsent = time.sleep, [1]
    os.register_at_fork(**{moment: lambda: unsent and unsent.pop() and os.killpg(0, signal.SIGINT)})
try:
    list(in_workers(work, range(600, 609), 3, print))
except KeyboardInterrupt:
    sys.exit(130)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="needs fork")
@pytest.mark.parametrize("moment", ["before", "after_in_parent", "work"])
def test_ctrl_c_is_never_lost_and_waits_for_no_work(moment):
    """It comes at the very moment of the first fork, or to the parent alone. Each item takes ten minutes."""
    command = [sys.executable, "-c", INTERRUPTED, moment]
    done = subprocess.run(command, capture_output=True, timeout=120, start_new_session=True)
    assert (done.returncode, done.stderr) == (130, b"")
