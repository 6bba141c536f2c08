"""Listing, filtering and exporting."""

import csv
import io
import json

import pytest

from edgevoice.results.store import Store
from kiosk_rig import record
from store_rig import ANNA, BEN, CARLA, RECORDS, store_of

VISITS = [
    record("BBBB-2222", site="École Nord", participant=ANNA, decision="pathological"),
    record("CCCC-3333", site="École Nord", participant=BEN, lasting_change=True),
    record("DDDD-4444", site="South", participant=CARLA, lasting_change=False, kiosk="second"),
    record("FFFF-5555", "2026-04-01T10:00:00Z", site="South", decision="pathological", kiosk="second"),
]


@pytest.fixture
def school(tmp_path):
    return store_of(tmp_path / "school.db", VISITS)


def table(text):
    return list(csv.DictReader(io.StringIO(text)))


def test_only_the_owner_can_read_the_store_or_what_is_made_from_it(store, results, tmp_path):
    results("copy", tmp_path / "copy.db")
    results("export", "-o", tmp_path / "out.csv")
    for path in (store.path, store.path.parent, tmp_path / "copy.db", tmp_path / "out.csv"):
        assert path.stat().st_mode & 0o077 == 0
    assert list(Store(tmp_path / "copy.db").records()) == RECORDS


def test_listing_summing_and_looking_up(results):
    listed = results()
    assert len(listed.splitlines()) == 3
    assert "\x1b" not in listed
    assert listed.count("(unverified)") == 1
    assert json.loads(results("--on", "2026-03-02", "--json"))["code"] == "GHJK-6789"
    assert results("summary").splitlines()[-1].split() == ["all", "3", "1", "1", "1", "1", "1"]
    assert "should be checked (score +2.25, 3 takes, uncertain)" in results("show", "ghjk 6789")
    assert "no result has the code" in results("show", "ZZZZ-ZZZZ", status=1)
    assert "not a code" in results("show", "' OR 1 --", status=2)


def test_csv_keeps_text_as_text_and_numbers_as_numbers(results):
    rows = list(csv.DictReader(io.StringIO(results("export"))))
    assert rows[0]["site"].startswith("'=HYPERLINK")
    assert [(row["score"], row["f0_hz"]) for row in rows] == [("-1.5", "120.5"), ("2.25", "120.5"), ("", "")]


def test_csv_keeps_the_released_columns_first_and_rounds(results, tmp_path):
    long = record(score=1 / 3, severity=200 / 7, measures={"f0_hz": 1000 / 7, "later": 2 / 3})
    heading, row = results("export", on=store_of(tmp_path / "a.db", [long])).splitlines()
    released = "code,time,time_verified,kiosk,site,decision,score,uncertain,reason,takes,failures,model"
    assert heading.startswith(f"{released},f0_hz,later,severity,")
    assert row.endswith(",0.333333,false,,1,0,model@1,142.857,0.666667,28.5714,,,false,false,vowel,,,,false")


@pytest.mark.parametrize(
    ("words", "initials"),
    [
        (["--decision", "pathological"], "BF"),
        (["--follow-up"], "BCF"),
        (["--site", "e\u0301cole  nord"], "BC"),
        (["--kiosk", "SECOND", "--follow-up"], "F"),
        (["--participant", f"{BEN[:5]} {BEN[5:]}"], "C"),
        (["--since", "2099-01-01"], ""),
    ],
)
def test_a_filter_works_on_every_action(results, school, tmp_path, words, initials):
    def codes(path):
        return "".join(each.code[0] for each in Store(path).records())

    assert "".join(line[0] for line in results(*words, on=school).splitlines()) == initials
    assert "".join(row["code"][0] for row in table(results(*words, "export", on=school))) == initials
    assert results(*words, "summary", on=school).splitlines()[-1].split()[1] == str(len(initials))
    results(*words, "copy", tmp_path / "copy.db", on=school)
    results(*words, "merge", school.path, on=Store(tmp_path / "all.db"))
    assert codes(tmp_path / "copy.db") == codes(tmp_path / "all.db") == initials
    results(*words, "erase", "--before", "2100-01-01", "--yes", on=school)
    assert set(codes(school.path)) == set("BCDF") - set(initials)


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        (["--site", "North"], 1, "the site 'North'. There are: 'South', 'École Nord'."),
        (["--kiosk", "third", "copy", "x.db"], 1, "the kiosk 'third'"),
        (["--participant", "1000000001"], 2, "a digit is wrong"),
        (["--site", "South", "identity"], 2, "identity takes no --site"),
        (["--follow-up", "report", "-o", "x.html"], 2, "report takes no --follow-up"),
        (["--since", "2026-03-01", "--before", "2026-03-01"], 2, "use --on"),
        (["--site", "South", "show", "BBBB-2222"], 1, "no result that the filters let through"),
    ],
)
def test_a_filter_that_cannot_work_says_so(results, school, words, status, message):
    assert message in results(*words, on=school, status=status)


def test_the_follow_up_list_joins_a_roster_as_excel_saves_it_and_stores_none_of_it(results, school, tmp_path):
    roster, before = tmp_path / "roster.csv", school.path.read_bytes()
    lines = [
        "Teachers 2026;;;",
        "Name;Participant number;Site;",
        f'"Müller, Anna";{ANNA[:5]} {ANNA[5:]};"Hill\nRoad";',
        ";;;",
        "On leave;;;",
        f"=1+1;{CARLA};;",
    ]
    roster.write_bytes("\r\n".join(lines).encode("utf-8-sig"))
    for _ in range(2):  # a list may replace the last one
        results("export", "--follow-up", "--roster", roster, "-o", tmp_path / "list.csv", on=school)
    listed = table((tmp_path / "list.csv").read_text("utf-8-sig"))
    assert [(row["Name"], row["roster Site"], row["lasting_change"]) for row in listed] == [
        ("Müller, Anna", "Hill Road", ""),
        ("", "", "true"),
        ("", "", ""),
    ]
    assert "1 result with no participant number, and 1 with a number that the roster lacks" in results.err
    assert table(results("export", "--roster", roster, on=school))[2]["Name"] == "'=1+1"
    assert "Name another file" in results("export", "-o", roster, on=school, status=1)
    assert school.path.read_bytes() == before


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (f"participant,name\n{ANNA},A\n{ANNA},B\n", "row 3: an earlier row"),
        ("participant,name\n1.23457E+09,A\n", "row 2: '1.23457E+09' is not a participant number"),
        ("name,phone\nA,1\n", "no row of headings with 'participant'"),
    ],
)
def test_a_roster_that_could_name_the_wrong_person_is_refused(results, tmp_path, content, message):
    (tmp_path / "roster.csv").write_text(content)
    assert message in results("export", "--roster", tmp_path / "roster.csv", status=1)
    assert not results.out
