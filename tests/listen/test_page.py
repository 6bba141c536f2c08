"""The page in Chromium. With EDGEVOICE_SCREENSHOTS naming a folder, each state's picture is saved there."""

import http.client
import os
import signal
import socket
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright

import support
import synthetic
from edgevoice.listen.events import View
from edgevoice.listen.outputs import Outputs, Wiring
from edgevoice.listen.outputs.touchscreen import Touchscreen
from edgevoice.listen.settings import Config
from edgevoice.listen.words import load_words
from edgevoice.results.store import Store
from kiosk_rig import PATIENCE_S, RATE, endless_wav_header, pcm, spoken

WORDS = load_words().texts
ROOM = spoken()[: RATE // 2]
SIZES = [{"width": 800, "height": 480}, {"width": 1920, "height": 1080}, {"width": 480, "height": 800}]
expect.set_options(timeout=PATIENCE_S * 1000)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=support.require_program("chromium"))


@pytest.fixture
def tab(browser):
    with browser.new_context(viewport=SIZES[0], has_touch=True) as context:
        context.set_default_timeout(PATIENCE_S * 1000)
        tab, errors = context.new_page(), []
        tab.on("pageerror", lambda error: errors.append(error))
        yield tab
        assert errors == []


@pytest.fixture
def served():
    page = Touchscreen(Wiring(Config().changed({"page.port": 0}), lambda command: None, Outputs()))
    yield page
    page.close()


def opened(listen, tab, config):
    daemon = listen("--input", "-", "--ui", "0", config=config)
    daemon.url = daemon.next("page")["url"]
    tab.goto(daemon.url)
    says(tab, "away.heading")
    daemon.send(endless_wav_header() + pcm(np.tile(ROOM, 2)))
    return daemon


def says(tab, key):
    expect(tab.locator("main")).to_contain_text(WORDS[key])


def press(tab, key):
    expect(tab.get_by_role("button")).to_be_enabled()
    tab.keyboard.press(key)


def test_a_visit_by_touch(listen, tab):
    requests = []
    tab.on("request", lambda request: requests.append(request.url))
    daemon = opened(listen, tab, "[visit]\nmax_takes = 1")
    tab.get_by_role("button", name="Start").tap()
    says(tab, "listening.text")
    daemon.send(pcm(np.clip(spoken() * 8, -1, 1)))
    says(tab, "advice.clipping")
    vowel = spoken(synthetic.HOARSE, 3.5)
    daemon.send(pcm(vowel[: round(2.2 * RATE)]))
    tab.wait_for_function("() => Math.abs(progress.value - 0.5) < 0.05 && level.value > 0.5")
    daemon.send(pcm(vowel[round(2.2 * RATE) : 4 * RATE]))
    says(tab, "listening.enough")
    daemon.send(pcm(vowel[4 * RATE :]))
    result = daemon.next("result")
    says(tab, f"{result['decision']}.text")
    (stored,) = Store(daemon.store).records()
    expect(tab.locator("#code")).to_have_text(stored.code)
    tab.get_by_role("button", name="Done").tap()
    says(tab, "idle.heading")
    assert stored.code not in tab.content()
    assert all(url.startswith(daemon.url) for url in requests)


def test_by_keyboard_with_no_voice_then_a_frozen_and_a_stopped_daemon(listen, tab):
    daemon = opened(listen, tab, "[visit]\nsilence_s = 1")
    press(tab, "Enter")
    daemon.next("visit")
    daemon.send(pcm(np.tile(ROOM, 4)))
    says(tab, "unusable.text")
    daemon.process.send_signal(signal.SIGSTOP)
    says(tab, "offline.heading")
    assert daemon.next("result")["code"] not in tab.content()
    daemon.process.send_signal(signal.SIGCONT)
    says(tab, "unusable.text")
    press(tab, "Space")
    says(tab, "idle.heading")
    assert daemon.stop() == 0
    says(tab, "offline.heading")


def test_discreet_and_translated_and_cleared_by_itself(listen, tab, tmp_path):
    markup = "<img src=x onerror=alert(1)> Los & été"
    (tmp_path / "words.toml").write_text(f'language = "de"\nidle.start = "{markup}"', "utf-8")
    frames = []
    tab.on("websocket", lambda channel: channel.on("framereceived", lambda frame: frames.append(frame)))
    config = '[visit]\nmax_takes = 1\ndiscreet = true\nresult_s = 2\n[page]\nwords = "words.toml"'
    daemon = opened(listen, tab, config)
    tab.get_by_role("button", name=markup).click()
    daemon.next("visit")
    daemon.send(pcm(spoken()))
    result = daemon.next("result")
    says(tab, "idle.heading")
    assert tab.locator("html").get_attribute("lang") == "de"
    assert any(result["code"] in frame for frame in frames)
    assert not any(result["decision"] in frame for frame in frames[1:])


STATES = {
    "idle.heading": View("idle"),
    "listening.text": View("listening"),
    "listening.keep_going": View("listening", sounding_s=2, level=0.75),
    "listening.heading_again": View("listening", takes=1),
    "advice.too_noisy": View("listening", advice="too_noisy", level=0.2),
    **{
        f"{name}.text": View("result", decision=name, code="7KQM-W4XD")
        for name in ("normal", "pathological", "unusable")
    },
    "result.not_saved": View("result", decision="normal"),
    "discreet.text": View("result", code="7KQM-W4XD"),
    "away.heading": View("away"),
    "offline.heading": View("offline"),
}


@pytest.mark.parametrize("size", SIZES, ids=lambda size: str(size["width"]))
def test_every_state_fits_the_screen(served, tab, size):
    tab.set_viewport_size(size)
    tab.goto(served.url)
    for key, view in STATES.items():
        served.handle(view)
        says(tab, key)
        if folder := os.environ.get("EDGEVOICE_SCREENSHOTS"):
            tab.wait_for_timeout(300)  # the bars glide
            tab.screenshot(path=Path(folder, f"{size['width']}-{key}.png"), animations="disabled")
        extent = tab.evaluate("[document.documentElement.scrollWidth, document.documentElement.scrollHeight]")
        assert extent == list(size.values()), key


@pytest.mark.parametrize(
    ("path", "headers", "status"),
    [
        ("/", {}, 200),
        ("/", {"Host": "other.example:{port}"}, 403),
        ("/", {"Origin": "http://other.example"}, 403),
        ("/socket", {}, 403),
        ("/socket", {"Origin": "null"}, 403),
        ("/socket", {"Origin": "http://127.0.0.1:1"}, 403),
        ("/socket", {"Host": "other.example:{port}", "Origin": "http://other.example:{port}"}, 403),
        ("/../words.toml", {}, 404),
    ],
)
def test_only_the_page_itself_is_let_in(served, path, headers, status):
    port = urlsplit(served.url).port
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=PATIENCE_S)
    connection.request("GET", path, headers={name: text.format(port=port) for name, text in headers.items()})
    assert connection.getresponse().status == status
    connection.close()


def test_a_port_in_use_gets_one_line(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        words = ("listen", "--input", "-", "--store", tmp_path / "a.db", "--ui", taken.getsockname()[1])
        assert "cannot use port" in support.run_edgevoice(*words, input="", status=1).stderr
