"""The staff page in Chromium, on a running kiosk with a virtual microphone, and its PIN."""

import http.client
import os
from urllib.parse import urlsplit

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from edgevoice.errors import UsageError
from edgevoice.listen import staff
from edgevoice.listen.pin import PinLock, hash_pin
from edgevoice.results.store import Store
from kiosk_rig import RATE, spoken, until

PIN = "204816"
PIN_HASH = hash_pin(PIN)
SETTINGS = f'site = "<b>Hall</b>"\n[visit]\nstart_by_voice = true\n[staff]\npin_hash = "{PIN_HASH}"\n'


def test_a_pin_is_salted_and_long_enough():
    assert hash_pin(PIN) != PIN_HASH
    for wrong in "12345", "12345a", "١٢٣٤٥٦":
        with pytest.raises(UsageError):
            hash_pin(wrong)


def test_guesses_are_limited_even_across_a_restart(tmp_path):
    now_s = [0]

    def started():
        return PinLock(PIN_HASH, tmp_path / "guesses", lambda: now_s[0])

    assert not any(started().opens("000000") for _ in range(5))
    lock = started()
    assert (lock.wait_s, lock.opens(PIN)) == (60, False)
    now_s[0] = 60
    assert (started().wait_s, lock.opens("000000"), lock.wait_s) == (60, False, 120)
    assert PinLock(hash_pin("654321"), tmp_path / "guesses").wait_s == 0
    now_s[0] = 180
    assert lock.opens(PIN) and started().wait_s == 0


def enter(tab, pin):
    for digit in pin:
        tab.get_by_role("button", name=digit, exact=True).tap()
    tab.get_by_role("button", name="Open").tap()


def looks_right(tab, name):
    assert Axe().run(tab).response["violations"] == []
    for width, height in (480, 800), (800, 480):
        tab.set_viewport_size({"width": width, "height": height})
        assert tab.evaluate("document.documentElement.scrollWidth") <= width
        if folder := os.environ.get("EDGEVOICE_SCREENSHOTS"):
            tab.screenshot(path=f"{folder}/{name}-{width}.png", full_page=True)


def test_staff_check_a_kiosk_without_stopping_it(pulse, listen, tab):
    pulse.start()
    daemon = listen("--ui", "0", config=SETTINGS, env=pulse.env)
    url = daemon.next("page")["url"]
    daemon.next("listening")
    pulse.play((8 * spoken(duration_s=3)).clip(-0.9, 0.9))
    daemon.next("take")
    pulse.play(spoken(duration_s=3))
    code = daemon.next("result")["code"]
    until(lambda: Store(daemon.store).day_counts().refusals)

    tab.goto(f"{url}staff")
    looks_right(tab, "staff-pin")
    enter(tab, "000000")
    expect(tab.get_by_role("status")).to_contain_text("did not open")
    enter(tab, PIN)
    page = tab.locator("main")
    for text in "No hoarseness picked up1", "Refused: clipping1", "<b>Hall</b>", "None has been plugged in":
        expect(page).to_contain_text(text)
    assert code not in tab.content()

    tab.get_by_role("button", name="Run the checks").tap(no_wait_after=True)
    pulse.play(spoken(duration_s=2, room_s=1.5))
    expect(page).to_contain_text("Recorded from default")
    expect(page).to_contain_text("OK, store.")
    looks_right(tab, "staff")
    assert len(daemon.all("result")) == 1

    with pulse.recorder(sink="speaker") as speaker:
        tab.get_by_role("button", name="Play a test tone").tap()
        until(lambda: any(speaker.read(RATE // 10)))
    tab.get_by_role("button", name="Back to the test").tap()
    tab.wait_for_url(url)
    tab.goto(f"{url}staff")
    expect(tab.get_by_label("PIN")).to_be_visible()
    assert daemon.store.with_name("health.json").exists()


def post(url, body, **headers):
    connection = http.client.HTTPConnection(urlsplit(url).netloc)
    headers = {"Content-Type": "application/x-www-form-urlencoded", "Origin": url[:-1]} | headers
    connection.request("POST", "/staff", body, headers)
    return connection


def test_the_date_is_left_for_the_unit_only_after_the_pin(listen, tmp_path):
    environment = {"RUNTIME_DIRECTORY": str(tmp_path), "TZ": "CET-1"}
    url = listen("--input", "-", "--ui", "0", config=SETTINGS, env=environment).next("page")["url"]
    request, date = tmp_path / staff.DATE_REQUEST_NAME, "action=date&year=2030&month=1&day=2&hour=3&minute=4"
    assert post(url, date, Cookie="staff=").getresponse().status == 303 and not request.exists()
    assert post(url, f"action=open&pin={PIN}", Origin="http://localhost:1").getresponse().status == 403
    cookie = post(url, f"action=open&pin={PIN}").getresponse().getheader("Set-Cookie").partition(";")[0]
    assert (
        post(url, date.replace("day=2", "day=32"), Cookie=cookie).getresponse().status == 303
        and not request.exists()
    )
    waiting = post(url, date, Cookie=cookie)
    assert until(lambda: request.exists() and request.read_text()) == "1893549840"  # 02:04 UTC
    waiting.close()
