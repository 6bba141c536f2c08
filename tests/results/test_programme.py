"""A programme from the cards to an erasure, and what its pages say when printed on A4."""

import csv
import re
import time

import pypdfium2
import pytest
import zxingcpp
from playwright.sync_api import sync_playwright

import support
from edgevoice.listen.outputs import archive
from edgevoice.listen.settings import load_config
from edgevoice.results.codes import new_participant, parse_participant
from edgevoice.results.store import Store
from kiosk_rig import record
from store_rig import ANNA, MARCH_S, hourly, store_of, visit_of

SCHOOLS = "Hillside", "École <b>Nord", "Riverside"


@pytest.fixture(scope="module")
def printed():
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=support.require_program("chromium")).new_page()

        def on_a4(path):
            page.goto(path.as_uri())
            return pypdfium2.PdfDocument(page.pdf(format="A4"))

        yield on_a4


def words_of(document):
    return " ".join(word for page in document for word in page.get_textpage().get_text_range().split())


@pytest.fixture
def report(results, tmp_path):
    def text(records, *words):
        results("report", *words, "-o", tmp_path / "report.html", on=store_of(tmp_path / "a.db", records))
        body = (tmp_path / "report.html").read_text("utf-8").partition("<body>")[2]
        return " ".join(re.sub("<[^>]*>", " ", body).split())

    return text


def test_a_term_at_three_schools(results, printed, tmp_path, monkeypatch):
    monkeypatch.setattr(archive, "SAVE_WAIT_S", 60)
    results("numbers", 24, "-o", tmp_path / "cards.html", "--csv", roster := tmp_path / "roster.csv")
    (sheet,) = printed(tmp_path / "cards.html")
    scanned = zxingcpp.read_barcodes(sheet.render(scale=3).to_pil())
    numbers = sorted(parse_participant(barcode.text) for barcode in scanned)
    assert numbers == [row["participant"] for row in csv.DictReader(roster.read_text("utf-8-sig").split())]
    assert "never replaced" in results("numbers", 1, "-o", tmp_path / "more.html", "--csv", roster, status=2)
    names = (f"{number};Teacher {at}\r\n" for at, number in enumerate(numbers))
    roster.write_text("Participant;Name\r\n" + "".join(names), "utf-8-sig")

    # Everybody comes in March and in May. By May teacher 0 is hoarse, and teacher 12 reports a change.
    codes = {}
    for kiosk_number, teachers in enumerate([range(11), range(11, 21), range(21, 24)]):
        settings = f'site = "{SCHOOLS[kiosk_number]}"\nstore = "{kiosk_number}.db"\n'
        (config := tmp_path / "kiosk.toml").write_text(settings, "utf-8")
        for is_may in False, True:
            with monkeypatch.context() as patch:
                patch.setattr(time, "time", lambda is_may=is_may: MARCH_S + is_may * 70 * 86400)
                kiosk = archive.Archive(load_config(config), lambda *_: None)
                for at in teachers:
                    answers = {"participant": numbers[at], "lasting_change": is_may and at == 12}
                    codes[at] = kiosk.save(visit_of(is_may and at == 0, **answers)).code
                assert kiosk.close()
        results("copy", tmp_path / f"stick-{kiosk_number}.db", on=kiosk.store)
    sticks, everyone = sorted(tmp_path.glob("stick-*")), Store(tmp_path / "all.db")
    assert re.findall(r"(\d+) new", results("merge", *sticks, on=everyone)) == ["22", "20", "6"]

    def to_contact():
        listed = results("export", "--follow-up", "--roster", roster, on=everyone).splitlines()
        return [(row["Name"], row["decision"], row["lasting_change"]) for row in csv.DictReader(listed)]

    assert to_contact() == [("Teacher 0", "pathological", "false"), ("Teacher 12", "normal", "true")]

    def one_page(*words):
        results("report", *words, "-o", tmp_path / "report.html", on=everyone)
        document = printed(tmp_path / "report.html")
        assert len(document) == 1
        return words_of(document)

    visit = one_page(codes[12])
    for expected in codes[12], SCHOOLS[1], "No hoarseness picked up.", "three weeks: yes", "CPPS":
        assert expected in visit
    assert "worse, by more than retakes differ" in one_page("--participant", numbers[0])
    assert "within what retakes differ by" in one_page("--participant", numbers[1])
    programme = one_page()
    assert "42 visits, 2 to follow up" in programme
    assert "2026-05 11 10 1 0 0 1 9 %" in programme
    assert "Riverside" not in programme

    assert "2 results" in results("erase", "--participant", numbers[0], "--yes", on=everyone)
    results("merge", *sticks, on=everyone)
    assert to_contact() == [("Teacher 12", "normal", "true")]
    assert not any(trace in everyone.path.read_bytes() for trace in (numbers[0].encode(), b"Teacher"))


def test_a_history_compares_only_visits_of_one_model_and_the_same_tasks(report):
    kinds = [
        {"severity": 10},
        {"severity": 80, "model": "other@2"},
        {"severity": 70, "tasks": "vowel+speech", "language": "en"},
        {"severity": 20, "tasks": "vowel+speech", "language": "de"},
        {"decision": "unusable", "score": None},
        {"severity": 26},
        {"severity": 9},
        {"model": "old@0"},
    ]
    visits = [each._replace(**kind) for each, kind in zip(hourly(8, participant=ANNA), kinds, strict=True)]
    text = report(visits, "--participant", ANNA)
    assert re.findall(r" ([+-]\d+: \w+)", text) == ["-1: within", "+16: within", "-17: better"]
    assert text.count("nothing to compare it with") == 3
    assert text.count("have no severity") == 1


def test_small_groups_are_pooled_or_left_out_of_every_figure(report):
    def month(number, site, people):
        return [record(time=f"2026-{number:02}-01T00:00:00Z", site=site, participant=each) for each in people]

    people = [new_participant() for _ in range(10)]
    text = report(
        month(1, "Large", [None] * 12)
        + month(2, "Large", [None] * 3)
        + month(1, "Slow", people[:5])
        + month(2, "Slow", people[5:])
        + month(1, "Keen", people[:1] * 30)
    )
    assert "22 visits" in text
    assert "Large 12 12" in text
    assert "all months 10 10" in text
    assert "Months left out here: 2" in text
    assert not any(hidden in text for hidden in ("Keen", "2026-02", *people))


def test_a_visit_with_no_usable_take_has_a_report_too(results, tmp_path):
    results("report", "mnpq2468", "-o", tmp_path / "a.html")
    page = (tmp_path / "a.html").read_text("utf-8")
    assert all(part in page for part in ("too_noisy", "clock not set", "not asked"))
    assert "nothing to report" in results("report", "--on", "2001-01-01", "-o", tmp_path / "b", status=1)
