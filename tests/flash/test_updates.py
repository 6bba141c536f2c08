"""What an update changes on a board, and what it leaves."""

import json
import subprocess
import tomllib

import pytest

from edgevoice.listen.settings import load_config
from edgevoice.model import checked_languages, load_model
from edgevoice_export.flash.board import install, self_check, services
from edgevoice_export.flash.board.packing_list import PackingList, bundle_name, sha256
from flash.cards import read_files, run, write_files, write_own_model
from support import ROOT, require_encoder, require_program

pytestmark = pytest.mark.usefixtures("quickly")
CERTIFICATE = "-----BEGIN CERTIFICATE-----\n"


def settings(board):
    return tomllib.loads(board.config.read_text("utf-8"))


def in_force(board):
    return PackingList.load(board.home / "good")


@pytest.fixture
def by_card(flash, card, board, tmp_path):
    def apply(*words, config=None):
        if config is not None:
            words += ("--config", write_files(tmp_path, {"c.toml": config}) / "c.toml")
        said = flash(card, *words)
        assert install.install(board, card / "edgevoice")
        return said

    return apply


@pytest.fixture
def by_hand(flash, board, tmp_path, tmp_path_factory):
    """Installs a bundle that was made in a fresh folder, and returns that bundle."""

    def apply(*words, config=None):
        if config is not None:
            words += ("--config", write_files(tmp_path, {"c.toml": config}) / "c.toml")
        flash(folder := tmp_path_factory.mktemp("bundle"), "--bundle-only", *words)
        assert install.install(board, folder / "edgevoice")
        return folder / "edgevoice"

    return apply


def test_a_bundle_for_any_board_changes_only_what_it_was_given(by_card, by_hand, board, tmp_path):
    stick = write_files(tmp_path / "stick", {"photo": ""})
    write_files(tmp_path, {"hi.toml": "language = 'hi'\nidle.heading = 'आवाज़'"})
    own = "# ours\nsite = 'Aula 7'\n[page]\nwords = 'hi.toml'\n[visit]\nquestion = false\n"
    by_card("--screen", "--stick", stick, "--staff-pin", "135790", config=own)
    assert (board.root / "usr/share/fonts-noto-core").exists()
    before, choices = settings(board), in_force(board)

    by_hand("--model", write_own_model(tmp_path / "clinic.evm"))
    assert settings(board) == before | {"model": "clinic.evm"}
    assert "# ours" in board.config.read_text("utf-8")
    assert read_files(board.config.parent).keys() == {"config.toml", "words.toml", "clinic.evm"}
    assert (in_force(board).sticks, in_force(board).screen_port) == (choices.sticks, 8750)

    by_hand(config="[speaker]\nvolume = 0.5\n[page]\nport = 9000\n")
    lasting = {name: before[name] for name in ("site", "staff", "visit")} | {"model": "clinic.evm"}
    assert settings(board) == lasting | {"speaker": {"volume": 0.5}, "page": {"port": 9000}}
    assert read_files(board.config.parent).keys() == {"config.toml", "clinic.evm"}
    assert in_force(board).screen_port == 9000

    by_hand("--forget-sticks", "--no-screen")
    after = settings(board)
    by_card()  # the card still holds the first settings, its stick and its screen
    assert (settings(board), in_force(board).sticks, in_force(board).screen_port) == (after, [], None)
    assert (
        "clinic.evm is this kiosk's own" in (board.root / "boot/firmware/edgevoice-install.log").read_text()
    )
    by_card(config=own + "[results]\nkeep_days = 9\n")
    assert (settings(board)["results"], settings(board)["model"]) == ({"keep_days": 9}, "clinic.evm")


def test_choices_wait_on_the_card_until_the_board_has_taken_them(flash, by_card, card, board):
    by_card(config="site = 'A'")
    flash(card, "--model", "hmm")
    config = card / "edgevoice/settings/config.toml"
    config.write_text(config.read_text().replace("'A'", "'edited on the card'"))
    flash(card)
    by_card()
    assert (settings(board)["site"], settings(board)["model"]) == ("edited on the card", "hmm")


def as_the_first_release_left_it(card, board, model):
    """That release copied each model into the settings, and its list had no choices."""
    for folder in (card / "edgevoice", board.home / "good"):
        (folder / "settings/measures.evm").write_bytes(model)
        write_files(folder, {"settings/config.toml": "site = 'Old'\nmodel = 'measures.evm'\n"})
        listed = json.loads((folder / "bundle.json").read_bytes())
        listed["checksums"] |= {
            f"settings/{name}": sha256(content) for name, content in read_files(folder / "settings").items()
        }
        fields = {
            name: listed[name] for name in ("version", "software", "checksums", "screen_port", "sticks")
        }
        write_files(folder, {"bundle.json": json.dumps(fields)})
    for unit in board.home.glob("good/units/*set-date*"):
        unit.unlink()
    board.log(f"OK: the kiosk runs bundle {bundle_name((card / 'edgevoice/bundle.json').read_bytes())}.")


@pytest.mark.parametrize("route", ["by_card", "by_hand"])
def test_only_an_unmodified_built_in_model_is_upgraded(request, route, by_card, card, board, tmp_path):
    by_card()
    as_the_first_release_left_it(card, board, (ROOT / "tests/model/released/measures.evm").read_bytes())
    said = request.getfixturevalue(route)()
    assert settings(board) == {"site": "Old"}
    assert read_files(board.config.parent).keys() == {"config.toml"}
    assert route == "by_hand" or "upgraded from the card's copy" in said

    calibrated = write_own_model(tmp_path / "own.evm").read_bytes()
    as_the_first_release_left_it(card, board, calibrated)
    said = request.getfixturevalue(route)()
    assert (board.config.parent / settings(board)["model"]).read_bytes() == calibrated
    assert route == "by_hand" or "your own" in said


def test_a_failed_bundle_is_tried_again_only_after_another_flash(flash, by_card, card, board, tmp_path):
    by_card()
    as_the_first_release_left_it(card, board, b"")
    flash(
        card, "--model", "hmm", "--config", write_files(tmp_path, {"c.toml": "site = 'crashes'"}) / "c.toml"
    )

    def attempts():
        return (card / "edgevoice-install.log").read_text().count("FAILED")

    assert not install.install(board, card / "edgevoice")
    assert settings(board)["site"] == "Old"
    assert not list(board.root.glob("etc/systemd/system/**/*set-date*"))
    assert install.apply_card(board)
    assert attempts() == 1
    flash(card)
    (card / "edgevoice/install.pyz").write_bytes(b"a card that was pulled out too soon")
    assert not install.apply_card(board)
    assert install.apply_card(board)
    assert attempts() == 2


def test_only_mqtt_brings_a_network_and_its_password_leaves_the_card(by_card, by_hand, card, board, tmp_path):
    require_program("systemd-analyze")
    drop_in, password = board.root / services.MQTT_DROP_IN, board.home / "good/mqtt-password"

    def rating():
        words = ["systemd-analyze", "security", "--offline=true", f"--root={board.root}", "--threshold=30"]
        return run(*words, "edgevoice.service", stdout=subprocess.PIPE, text=True).stdout

    by_card(config="mqtt.topic = 'off without a host'")
    assert not drop_in.exists()
    assert "allow list with only localhost entries" in rating()

    write_files(tmp_path, {"ca.crt": CERTIFICATE})
    broker = "[mqtt]\nhost = 'broker.example'\nca_file = 'ca.crt'\n"
    by_card(config=broker + "password = 'sésame ouvre'\n")
    assert "allow list with non-localhost entries" in rating()
    assert "LoadCredential=mqtt-password:/opt/edgevoice/current/mqtt-password\n" in drop_in.read_text()
    assert (board.config.parent / settings(board)["mqtt"]["ca_file"]).read_text() == CERTIFICATE
    holders = [
        board.root / name for name, content in read_files(board.root).items() if b"ame ouvre" in content
    ]
    assert holders == [password.resolve()]
    assert (password.read_text("utf-8"), password.stat().st_mode & 0o777) == ("sésame ouvre", 0o600)

    by_card()
    by_card(config=broker + "topic = 'another'\n")
    assert password.read_text("utf-8") == "sésame ouvre"
    bundle = by_hand(config=broker + "password = 'new'\n")
    assert password.read_text() == (bundle / "mqtt-password").read_text() == "new"
    by_card(config="mqtt.host = 'another.example'")
    assert not password.exists() and "LoadCredential" not in drop_in.read_text()
    by_card(config="")
    assert not drop_in.exists()


@pytest.fixture
def with_reading(flash, monkeypatch):
    require_encoder()
    monkeypatch.setattr("edgevoice_export.flash.settings.checked_languages", checked_languages)


@pytest.mark.parametrize(
    ("words", "config", "reads"),
    [
        (["--screen"], "site = 'A'", True),
        ([], "", False),
        (["--screen"], "page.words = 'es'", False),
        (["--screen"], "visit.reading = false", False),
        (["--screen", "--model", "hmm"], "", False),
    ],
)
def test_a_new_card_with_a_screen_reads_in_a_checked_language(
    with_reading, flash, card, tmp_path, words, config, reads
):
    flash(card, *words, "--config", write_files(tmp_path, {"c.toml": config}) / "c.toml")
    flash(card, "--screen")  # these settings now exist, and keep their visit
    visit = load_config(card / "edgevoice/settings/config.toml").visit
    assert (visit.question, visit.reading) == (True, reads)
    assert (card / "edgevoice/models/reading.evm").exists() == reads


def test_a_board_keeps_the_encoder_through_a_bundle_that_has_none(with_reading, by_card, by_hand, board):
    by_card("--screen")
    assert not (by_hand() / "models").exists()
    built_in = board.home / "good/software/edgevoice/models/reading.evm"
    self_check.complete_reading_model(board.home / "good/models/reading.evm", built_in)
    assert settings(board)["visit"]["reading"]
    assert load_model(built_in, encoder=board.home / "nowhere").name == load_model("reading").name
