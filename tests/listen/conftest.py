import shutil
import tempfile
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

import support
from kiosk_rig import PATIENCE_S, Daemon, Pulse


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


@pytest.fixture(scope="module")
def browser():
    expect.set_options(timeout=PATIENCE_S * 1000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=support.require_program("chromium"))


@pytest.fixture
def tab(browser):
    with browser.new_context(viewport={"width": 800, "height": 480}, has_touch=True) as context:
        context.set_default_timeout(PATIENCE_S * 1000)
        tab, errors = context.new_page(), []
        tab.on("pageerror", lambda error: errors.append(error))
        yield tab
        assert errors == []
