import shutil
import tempfile
from pathlib import Path

import pytest

from kiosk_rig import Daemon, Pulse


@pytest.fixture
def short_path():
    """A socket's path may hold only about 100 characters."""
    folder = Path(tempfile.mkdtemp(prefix="ev"))
    yield folder
    shutil.rmtree(folder)


@pytest.fixture
def pulse(short_path):
    server = Pulse(short_path)
    yield server
    server.kill()


@pytest.fixture
def listen(tmp_path):
    """Starts daemons, and leaves none behind."""
    daemons = []

    def start(*words, **options):
        daemons.append(Daemon(tmp_path, *words, **options))
        return daemons[-1]

    yield start
    for daemon in daemons:
        daemon.process.kill()
        daemon.process.wait()
