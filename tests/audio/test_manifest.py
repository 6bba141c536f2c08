import unicodedata

import pytest

from edgevoice.errors import CorpusError
from edgevoice_export.corpus.manifest import read_corpus

CLEAN = "path,label,speaker,sex,age\naudio/Zoë.wav,normal,P1,F,20.5\naudio/b.wav,pathological,P2,M,\n"


def touch(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()


@pytest.fixture
def read(tmp_path):
    touch(tmp_path, "audio/Zoë.wav", "audio/b.wav")

    def read(text, **options):
        (tmp_path / "m.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_corpus(tmp_path / "m.csv", **options)

    return read


AS_SAVED = {
    "clean": CLEAN,
    "Excel": "\ufeffStudy 1;;;;\r\n;;;;\r\n"
    + CLEAN.replace(",", ";").replace("20.5", "20,5").replace("\n", "\r\n;;;;\r\n"),
    "separator line": "sep=\t\n" + CLEAN.replace(",", "\t"),
    "capitals": CLEAN.upper(),
    "lower case": CLEAN.lower(),
    "spaces": CLEAN.replace(",", " , "),
    "backslashes": CLEAN.replace("audio/", ".\\audio\\"),
    "moved from Windows": CLEAN.replace("audio/", "C:\\Users\\me\\study\\audio\\"),
    "macOS accents": unicodedata.normalize("NFD", CLEAN),
    "words": CLEAN.replace("normal", "Healthy").replace("pathological", "disordered").replace("F", "female"),
    "digits": CLEAN.replace("normal", "0").replace("pathological", "1.0"),
    "other headings": CLEAN.replace("path,label,speaker,sex", "File Name,Class,Speaker_ID,Gender"),
    "joined": CLEAN + "# second site\npath,label,speaker,sex,age",
    "short row": CLEAN.removesuffix(",\n"),
}


@pytest.mark.parametrize("form", AS_SAVED)
def test_a_manifest_as_saved_gives_the_same_entries(read, tmp_path, form):
    first, second = read(AS_SAVED[form])
    assert first.path.samefile(tmp_path / "audio/Zoë.wav") and second.path.samefile(tmp_path / "audio/b.wav")
    assert first[2:] == (False, "P1", "F", 20.5, None)
    assert second[2:] == (True, "P2", "M", None, None)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Title\n\n" + CLEAN.replace("pathological", "nodules"), "row 5: the label 'nodules' is unknown"),
        (CLEAN.replace("pathological", "-1"), "row 3: the label '-1'"),
        (CLEAN.replace("pathological", "2"), "row 3: the label '2'"),
        (CLEAN.replace("P2", ""), "row 3: the speaker is empty"),
        (CLEAN.replace("F", "1"), "row 2: the sex '1'"),
        (CLEAN.replace("20.5", "1998"), "row 2: the age '1998'"),
        (CLEAN.replace("20.5", "20,5"), "row 2: there are more cells"),
        (CLEAN.replace("P1", '"P1'), "row 2: a quotation mark"),
        (CLEAN.replace("b.wav", "Zoë.wav"), "row 3: .* opposite label in row 2"),
        (CLEAN.replace("audio/b", "D:/other/audio/Zoë"), "row 3: .* same file as row 2"),
        (CLEAN.replace("sex", "label"), "two columns headed 'label'"),
        (CLEAN.replace("label", "kind"), "no row of headings"),
        (CLEAN.encode("cp1252"), "CSV UTF-8"),
        (CLEAN.encode("utf-16"), "CSV UTF-8"),
        ("path,label\n", "no recordings"),
    ],
)
def test_what_is_ambiguous_is_named_with_its_row(read, text, cause):
    with pytest.raises(CorpusError, match=cause):
        read(text)


def test_a_missing_file_is_not_replaced_by_its_namesake(read, tmp_path):
    touch(tmp_path, "b.wav")
    (entry,) = read("path,label,capev_severity\nC:\\elsewhere\\b.wav,1,35\n")
    assert not entry.path.exists()
    assert (entry.speaker, entry.severity) == (None, 35)


def test_class_folders(tmp_path):
    touch(
        tmp_path, "Controls/10.wav", "Controls/9.FLAC", "Controls/._9.FLAC", "disordered/x/a.nsp", "notes.txt"
    )
    found = [(entry.name, entry.pathological) for entry in read_corpus(tmp_path)]
    assert found == [("Controls/9.FLAC", False), ("Controls/10.wav", False), ("disordered/x/a.nsp", True)]
    assert [entry.pathological for entry in read_corpus(tmp_path / "disordered")] == [True]
    touch(tmp_path, "unsure/a.wav")
    for options in ({}, {"unlabelled_are_normal": True}):
        with pytest.raises(CorpusError, match="unsure"):
            read_corpus(tmp_path, **options)
    assert not read_corpus(tmp_path / "unsure", unlabelled_are_normal=True)[0].pathological


def test_the_real_manifests(data):
    entries = read_corpus(data / "svd")
    assert (len(entries), sum(entry.pathological for entry in entries)) == (501, 287)
    assert len({entry.speaker for entry in entries}) == 431
    assert all(entry.severity is not None for entry in read_corpus(data / "pvqd" / "manifest.csv"))
