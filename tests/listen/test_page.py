"""The page in Chromium. With EDGEVOICE_SCREENSHOTS naming a folder, each state's picture is saved there."""

import http.client
import io
import os
import signal
import socket
import subprocess
from contextlib import ExitStack, closing
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
import pytest
from axe_playwright_python.sync_playwright import Axe
from matplotlib.image import imread
from playwright.sync_api import expect

import edgevoice
import support
import synthetic
from edgevoice import blob
from edgevoice.listen.events import View
from edgevoice.listen.outputs import Outputs, Wiring
from edgevoice.listen.outputs.touchscreen import Touchscreen
from edgevoice.listen.pin import hash_pin
from edgevoice.listen.settings import LANGUAGES_FOLDER, Config
from edgevoice.listen.words import load_words
from edgevoice.results.store import Store
from edgevoice.wording import CAUSES, LABELS, cause_of
from kiosk_rig import PATIENCE_S, RATE, endless_wav_header, pcm, spoken

PIN_HASH = hash_pin("204816")
WORDS = load_words().texts
ROOM = spoken()[: RATE // 2]
SIZES = [{"width": 800, "height": 480}, {"width": 480, "height": 800}, {"width": 1920, "height": 1080}]


@pytest.fixture
def serve():
    """Serves the page alone, with every notice that it can carry."""
    with ExitStack() as pages:

        def open_page(language=None):
            settings = {"page.port": 0, "page.words": language and LANGUAGES_FOLDER / f"{language}.toml"}
            settings |= dict.fromkeys(["visit.question", "visit.participant", "visit.start_by_voice"], True)
            settings |= {"results.keep_days": 365, "recordings.keep_days": 30}
            config = Config().changed(settings | {"mqtt.host": "broker", "staff.pin_hash": PIN_HASH})
            page = Touchscreen(Wiring(config, lambda command: None, Outputs(), None))
            return pages.enter_context(closing(page))

        yield open_page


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
    expect(tab.locator("#buttons button").first).to_be_enabled()
    tab.keyboard.press(key)


def test_a_visit_by_touch(listen, tab):
    requests = []
    tab.on("request", lambda request: requests.append(request.url))
    daemon = opened(listen, tab, "[visit]\nmax_takes = 1")
    tab.get_by_role("button", name="Start").tap()
    says(tab, "listening.text")
    daemon.send(pcm(np.clip(spoken(room_s=1.1) * 8, -1, 1)))
    says(tab, "advice.clipping")
    vowel = spoken(synthetic.HOARSE, 3.5)
    daemon.send(pcm(vowel[: round(2.2 * RATE)]))
    tab.wait_for_function("() => Math.abs(progress.ariaValueNow - 50) < 5 && level.ariaValueNow > 50")
    daemon.send(pcm(vowel[round(2.2 * RATE) : 4 * RATE]))
    says(tab, "listening.enough")
    daemon.send(pcm(vowel[4 * RATE :]) + pcm(ROOM))
    result = daemon.next("result")
    says(tab, f"{result['decision']}.text")
    (stored,) = Store(daemon.store).records()
    expect(tab.locator("#code")).to_have_text(stored.code)
    tab.get_by_role("button", name="Done").tap()
    says(tab, "idle.heading")
    assert stored.code not in tab.content()
    assert all(url.startswith(daemon.url) for url in requests)


@pytest.mark.parametrize(("threshold", "outcome"), [(100, "borderline"), (-100, "pathological")])
def test_borderline_says_so_and_being_unsure_softens_no_referral(listen, tab, tmp_path, threshold, outcome):
    data = edgevoice.load_model("gmm-hos").data
    settings = {**data.settings, "borderline_band": [-200, threshold]}
    unsure = data._replace(settings=settings, threshold=threshold, uncertain_band=(-200, 200))
    (tmp_path / "unsure.evm").write_bytes(blob.encode(unsure))
    daemon = opened(listen, tab, 'model = "unsure.evm"\n[visit]\nmax_takes = 1\nstart_by_voice = true')
    daemon.send(pcm(spoken(room_s=1.1)))
    result = daemon.next("result")
    assert (result["uncertain"], result["message"]) == (True, WORDS[f"{outcome}.text"])
    says(tab, f"{outcome}.heading")
    expect(tab.locator("#text")).to_have_text(WORDS[f"{outcome}.text"])


def test_by_keyboard_with_no_voice_then_a_frozen_and_a_stopped_daemon(listen, tab):
    daemon = opened(listen, tab, "[visit]\nsilence_s = 1")
    press(tab, "Enter")
    daemon.next("visit")
    daemon.send(pcm(np.tile(ROOM, 4)))
    says(tab, "cause.quiet")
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
    config = '[visit]\nmax_takes = 1\ndiscreet = true\nresult_s = 4\n[page]\nwords = "words.toml"'
    daemon = opened(listen, tab, config)
    tab.get_by_role("button", name=markup).click()
    daemon.next("visit")
    daemon.send(pcm(spoken(room_s=1.1)))
    result = daemon.next("result")
    says(tab, "discreet.text")
    expect(tab.get_by_role("button", name=WORDS["page.more_time"])).to_be_visible()
    says(tab, "idle.heading")
    assert tab.locator("html").get_attribute("lang") == "de"
    assert tab.locator("h1 span").get_attribute("lang") == "en"
    assert "stay English: page.title" in daemon.log
    assert any(result["code"] in frame for frame in frames)
    assert not any(result["decision"] in frame for frame in frames[1:])


CODE = "7KQM-W4XD"
VIEWS = {
    "idle": View("idle"),
    "interrupted": View("idle", advice="dropout"),
    "number": View("number"),
    "wrong-number": View("number", advice="number", remaining_s=9),
    "question": View("question", is_begun=True, remaining_s=10),
    "listening": View("listening", hint="silence"),
    "sounding": View("listening", sounding_s=2, level=0.75),
    "again": View("listening", takes=1, is_begun=True, sounding_s=3, level=0.5),
    "advice": View("listening", advice="tone", hint="muted", is_begun=True),
    "choice": View("choice", advice="other_sound", is_begun=True, remaining_s=10),
    **{f"sentence-{index}": View("reading", sentence=index, is_begun=True) for index in range(3)},
    **{name: View("result", outcome=name, code=CODE, is_unsure=True, remaining_s=10) for name in LABELS},
    **{
        f"cause-{cause_of(reason)}": View("result", outcome="unusable", advice=reason, code=CODE)
        for reason in [*CAUSES, "too_short"]
    },
    "not-saved": View("result", outcome="normal"),
    "discreet": View("result", code=CODE),
    "away": View("away"),
}
# The page scrolls, or something that is meant to be seen is wider than its box.
OVERFLOW = """() => ({
    across: document.documentElement.scrollWidth > innerWidth,
    down: document.documentElement.scrollHeight > innerHeight,
    inside: [...document.querySelectorAll("button, h1, p")].some((box) => box.scrollWidth > box.clientWidth),
})"""
BOARD_FONT = "document.body.style.fontFamily = 'DejaVu Sans'"


def each_screen(page, tab):
    """Yields the name of each screen while it is on show. The last is that of a daemon that has stopped."""
    if "DejaVu Sans" not in subprocess.check_output([support.require_program("fc-list")], text=True):
        support.missing("needs the DejaVu fonts")
    tab.goto(page.url)
    tab.evaluate(BOARD_FONT)
    for index, (name, view) in enumerate(VIEWS.items()):
        mark = (view.level or 0) + index / 1e6  # tells this drawing from the last
        page.handle(view._replace(level=mark))
        tab.wait_for_function("(mark) => shown?.level === mark", arg=mark)
        yield name
    tab.evaluate("goOffline()")
    yield "offline"


def overflows(tab):
    return [way for way, does in tab.evaluate(OVERFLOW).items() if does]


@pytest.mark.parametrize("language", [None, "de", "es"])
def test_every_screen_fits_in_the_boards_font(serve, tab, language):
    page, found = serve(language), []
    for size in SIZES if language is None else SIZES[:2]:
        tab.set_viewport_size(size)
        for name in each_screen(page, tab):
            if folder := os.environ.get("EDGEVOICE_SCREENSHOTS"):
                path = Path(folder, f"{language or 'en'}-{size['width']}-{name}.png")
                tab.screenshot(path=path, animations="disabled")
            found += [(size["width"], name, way) for way in overflows(tab)]
    assert found == []


def test_every_screen_passes_axe(serve, tab):
    found = []
    for index, name in enumerate(each_screen(serve(), tab)):
        if index == 0:
            tab.evaluate(Axe().axe_script)
        tab.evaluate(
            "document.querySelectorAll('[aria-disabled]').forEach((each) => each.ariaDisabled = null)"
        )
        violations = tab.evaluate("async () => (await axe.run({resultTypes: ['violations']})).violations")
        found += [(name, each["id"], each["nodes"][0]["html"]) for each in violations]
    assert found == []


@pytest.mark.parametrize("size", SIZES[:2], ids=lambda size: str(size["width"]))
def test_a_long_label_of_an_operators_own_stays_on_the_screen(serve, tab, size):
    tab.set_viewport_size(size)
    page = serve("de")
    page._setup["words"] |= dict.fromkeys(["result.done", "listening.stop"], "Untersuchung beenden")
    assert [(name, way) for name in each_screen(page, tab) for way in overflows(tab)] == []


def test_zoom_doubles_the_text_and_nothing_runs_off_the_side(serve, browser):
    """At 200 %, a browser halves the page's width and height, and draws each of its pixels twice as large."""
    sizes_px, page = [], serve("de")
    for zoom in (1, 2):
        viewport = {"width": 800 // zoom, "height": 480 // zoom}
        with browser.new_context(viewport=viewport, device_scale_factor=zoom) as context:
            tab = context.new_page()
            assert {way for _ in each_screen(page, tab) for way in overflows(tab)} <= {"down"}
            sizes_px.append(zoom * tab.evaluate("parseFloat(getComputedStyle(text).fontSize)"))
    assert sizes_px[1] == 2 * sizes_px[0]


def test_the_bars_show_with_forced_colours(serve, tab):
    page = serve()
    tab.emulate_media(forced_colors="active")
    tab.goto(page.url)
    page.handle(View("listening", sounding_s=1.5, level=0.5))
    says(tab, "listening.keep_going")
    for bar in ("#progress", "#level"):
        picture = imread(io.BytesIO(tab.locator(bar).screenshot(animations="disabled")))
        middle = picture[len(picture) // 2, :, :3]
        assert abs(middle[len(middle) // 4] - middle[3 * len(middle) // 4]).max() > 0.5


def test_nothing_is_announced_while_somebody_speaks_or_because_of_talk(serve, tab):
    page = serve()
    tab.goto(page.url)
    page.handle(View("listening"))
    says(tab, "listening.text")
    announced = tab.locator("[aria-live]").text_content()
    for key, change in {"advice.speech": {"hint": "speech"}, "listening.enough": {"sounding_s": 3}}.items():
        page.handle(View("listening", **change))
        says(tab, key)
        assert tab.locator("[aria-live]").text_content() == announced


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
def test_only_the_page_itself_is_let_in(serve, path, headers, status):
    port = urlsplit(serve().url).port
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=PATIENCE_S)
    connection.request("GET", path, headers={name: text.format(port=port) for name, text in headers.items()})
    assert connection.getresponse().status == status
    connection.close()


def test_a_port_in_use_gets_one_line(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        words = ("listen", "--input", "-", "--store", tmp_path / "a.db", "--ui", taken.getsockname()[1])
        assert "cannot use port" in support.run_edgevoice(*words, input="", status=1).stderr
