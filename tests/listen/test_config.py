import subprocess
from pathlib import Path

import pytest

import support
from edgevoice.listen.settings import EXAMPLE_FILE, UNIT_FILE, Config, load_config
from edgevoice.listen.toml_file import ConfigError, flatten, read_toml
from edgevoice.listen.words import load_words
from edgevoice.take.reasons import ADVICE
from edgevoice.wording import ENGLISH_FILE


@pytest.fixture
def written(tmp_path):
    def write(text, encoding="utf-8"):
        (tmp_path / "file.toml").write_bytes(text.encode(encoding))
        return tmp_path / "file.toml"

    return write


def test_the_example_holds_the_defaults_and_every_key(written):
    assert load_config(EXAMPLE_FILE) == Config().changed({"visit.question": True})
    assert not load_config(written("version = 1")).visit.question
    lines = EXAMPLE_FILE.read_text("utf-8").splitlines()[1:]
    config = load_config(written("\n".join(line.removeprefix("# ") for line in lines)))
    assert None not in [*config, *(value for section in config[3:] for value in section)]


def test_a_file_from_notepad_is_read_and_its_paths_start_beside_it(written, tmp_path):
    config = load_config(
        written('model = "m.evm"\r\nsite = "Café"\r\n[visit]\r\nsilence_s = 2.5', "utf-8-sig")
    )
    assert (config.model, config.site, config.visit.silence_s) == (str(tmp_path / "m.evm"), "Café", 2.5)
    assert load_config(written('model = "gmm-hos"')).model == "gmm-hos"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[visit]\nsilense_s = 3", "unknown key 'visit.silense_s' .did you mean 'visit.silence_s'"),
        ("discreet = true", "did you mean 'visit.discreet'"),
        ("[visit]\nmax_takes = 4", "visit.max_takes is 4, but must be a whole number from 1 to 3"),
        ("[visit]\nmax_takes = true", "must be a whole number"),
        ("[visit]\nsilence_s = nan", "must be a number from 1 to 120"),
        ('[visit]\ndiscreet = "no"', "true or false"),
        ("site = 3\n[page]\nport = -1", "site is 3.*; page.port is -1"),
        ("[gpio]\nbutton = 4\ncheck_light = 4", "both pin 4"),
        ("visit = 3", "unknown key 'visit'"),
        ("version = 2", "reads only version = 1"),
        ("\nsite =\xa0'Room'", r"line 2.*site =\\xa0"),
        ("#" * 2_000_000, "at most 1 MiB"),
    ],
    ids=lambda value: value[:20],
)
def test_mistakes_are_named(written, text, message):
    with pytest.raises(ConfigError, match=message):
        load_config(written(text))


def test_another_encoding_is_named(written):
    with pytest.raises(ConfigError, match="Save it as UTF-8"):
        load_config(written('site = "Café"', "utf-16"))


def test_a_translation_may_be_partial_but_not_wrong(written):
    assert load_words(ENGLISH_FILE) == load_words()
    words = load_words(written('[idle]\nstart = "Los"'))
    assert (words.texts["idle.start"], words.texts["result.done"]) == ("Los", "Done")
    assert "idle.start" not in words.lacking
    assert "stay English: page.title" in words.warning
    with pytest.raises(ConfigError, match=r"'idle.strat'.*normal.text must be text.*must hold \{days\}"):
        load_words(written('idle.strat = "x"\nnormal.text = ""\npage.audio_kept = "Tage"'))


@pytest.mark.parametrize("language", ["de", "es"])
def test_a_shipped_language_is_whole_and_marked(written, language):
    path = load_config(written(f'page.words = "{language.upper()}"')).page.words
    words = load_words(path)
    assert (words.language, words.warning, words.has_sentences) == (language, None, True)
    assert "Model-translated" in path.read_text("utf-8").splitlines()[0]


def test_a_released_translation_loads_whole_and_is_told_what_it_lacks():
    path = Path(__file__).with_name("words-v1.toml")
    words = load_words(path)
    assert flatten(read_toml(path)).items() <= words.texts.items()
    assert "[question]" in words.warning
    assert not words.has_sentences


@pytest.mark.parametrize("text", ["[mqtt]\npassword = 73914", "[mqtt]\npassword = s73914"])
def test_a_mistyped_password_is_not_repeated(written, text):
    with pytest.raises(ConfigError, match=r"password must be text|line 2") as raised:
        load_config(written(text))
    assert "73914" not in str(raised.value)


def test_the_page_has_advice_for_every_refusal_that_a_microphone_can_cause():
    assert {
        f"advice.{reason}" for reason in ADVICE.keys() - {"non_finite", "lossy_coding"}
    } <= load_words().texts.keys()


def test_the_unit_is_valid_and_hardened(tmp_path):
    analyze = support.require_program("systemd-analyze")
    unit = tmp_path / UNIT_FILE.name
    unit.write_text(UNIT_FILE.read_text().replace("/usr/local/bin/edgevoice", support.EDGEVOICE[0]))
    subprocess.run([analyze, "verify", "--recursive-errors=no", unit], check=True)
    subprocess.run([analyze, "security", "--offline=true", "--threshold=30", unit], check=True)
