import unicodedata

import pytest

from edgevoice.errors import CorpusError
from edgevoice_export.corpus.manifest import list_corpus, read_corpus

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
    "German": CLEAN.replace("speaker,sex,age", "SprecherID,Geschlecht,Alter")
    .replace("normal", "n")
    .replace("pathological", "p")
    .replace("F", "w"),
    "REDCap": CLEAN.replace("speaker", "record_id"),
    "short row": CLEAN.removesuffix(",\n"),
}


@pytest.mark.parametrize("form", AS_SAVED)
def test_a_manifest_as_saved_gives_the_same_entries(read, tmp_path, form):
    first, second = read(AS_SAVED[form])
    assert first.path.samefile(tmp_path / "audio/Zoë.wav") and second.path.samefile(tmp_path / "audio/b.wav")
    assert first[2:7] == (False, "P1", "F", 20.5, None)
    assert second[2:7] == (True, "P2", "M", None, None)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Title\n\n" + CLEAN.replace("pathological", "nodules"), "row 5: the label 'nodules' is unknown"),
        (CLEAN.replace("pathological", "-1"), "row 3: the label '-1'"),
        (CLEAN.replace("pathological", "2"), "row 3: the label '2'"),
        (CLEAN.replace("P2", ""), "row 3: the speaker is empty"),
        (CLEAN.replace("pathological", ""), "row 3: the label is empty"),
        ("path,severity\na.wav,\n", "row 2: the rating is empty"),
        ("path,severity\na.wav,mild\n", "row 2: the severity 'mild' is not a number"),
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


@pytest.mark.parametrize(
    ("cell", "odd", "field"), [("F", "1", "sex"), ("20.5", "1998", "age"), ("20.5", "k. A.", "age")]
)
def test_an_odd_optional_cell_is_empty_and_named(read, capsys, cell, odd, field):
    first, _ = read(CLEAN.replace(cell, odd))
    assert getattr(first, field) is None
    assert f"row 2: the {field} {odd!r}" in capsys.readouterr().err


def test_ignored_columns_are_named_and_kept(read, capsys):
    (entry,) = read("path,label,Proband,Smoker_Now\naudio/b.wav,1,7,yes\n")
    assert (entry.speaker, entry.columns["smoker now"]) == (None, "yes")
    said = capsys.readouterr().err
    assert "Ignored columns: Proband, Smoker_Now." in said and "No column names the speakers" in said


def test_ratings_give_the_class_where_there_is_no_label(read):
    entries = read(
        "path;label;severity;capev_roughness;GRBAS grade\n"
        "a;normal;60;12,5;2\nb;;40;;0,7\nc;n/a;10;;1\nd;;23;;\ne;;22,9;;\nf;1;;;\n"
    )
    assert [entry.pathological for entry in entries] == [False, False, True, True, False, True]
    assert [entry.hoarse for entry in entries] == [True, False, True, True, False, None]
    assert [entry.labelled for entry in entries] == [True, False, False, False, False, True]
    assert entries[0].roughness == 12.5


@pytest.mark.parametrize("apart", ["visit", "severity"])
def test_a_vowel_gets_the_speech_of_its_speaker_and_visit(read, capsys, apart):
    rows = (
        "v1,vowel,1,A,10 s1,Speech,1,a,10 s2,sentences,,A,10 v2,/a/,1,A,50 s3,speech,1,A,50 s4,speech,1,B,10"
    )
    entries = read(f"path,task,label,speaker,{apart}\n" + "\n".join(rows.split()))
    found = {entry.name: [own.name for own in entry.speech] for entry in entries}
    assert found == {"v1": ["s1", "s2"], "v2": ["s3"]}
    assert "1 rows of speech are left out" in capsys.readouterr().err


def test_a_severity_on_a_short_scale_is_not_taken_for_cape_v(read, capsys):
    assert [own.severity for own in read("path,label,severity\na,0,0\nb,1,3\n")] == [None, None]
    assert "not taken for CAPE-V" in capsys.readouterr().err
    assert [own.severity for own in read("path,capev_severity\na,0\nb,3\n")] == [0, 3]


def test_redcaps_repeating_form_takes_the_persons_other_forms(read):
    entries = read(
        "record_id,redcap_repeat_instrument,redcap_repeat_instance,redcap_data_access_group,label,age,file\n"
        "1,,,north,1,61,\n1,voice,1,north,,,a.wav\n1,voice,2,north,,,b.wav\n2,,,south,0,30,\n2,voice,1,south,,,c.wav\n"
    )
    assert [(own.name, own.speaker, own.pathological, own.age, own.site) for own in entries] == [
        ("a.wav", "1", True, 61, "north"),
        ("b.wav", "1", True, 61, "north"),
        ("c.wav", "2", False, 30, "south"),
    ]


def test_a_mock_of_the_saarbruecken_download(tmp_path):
    """The table's headings and the folders are as python-sbvoicedb documents them. The rows are made up."""
    (tmp_path / "voice_data.csv").write_text(
        "AufnahmeID,AufnahmeTyp,AufnahmeDatum,Diagnose,SprecherID,Geburtsdatum,Geschlecht,Pathologien\n"
        "1,n,2000-06-01,,7,1980-06-02,w,\n"
        '11,p,2001-06-02,"links, rechts",7,1980-06-02,w,"Laryngitis, Cyste"\n'
        "12,p,2001-06-02,,8,1950-01-01,m,Cyste\n139,p,2001-06-02,,9,1950-01-01,m,Cyste\n"
    )
    for folder, session in ("data", 1), ("Laryngitis", 11), ("Cyste", 11), ("Cyste", 139):
        names = ["vowels/{}-a_n.nsp", "vowels/{}-a_n-egg.egg", "vowels/{}-a_h.nsp", "sentences/{}-phrase.nsp"]
        touch(tmp_path, *(f"{folder}/{session}/{name.format(session)}" for name in names))
    corpus = list_corpus(tmp_path)
    assert [(own.name, *own[2:6]) for own in corpus.entries] == [
        ("data/1/vowels/1-a_n.nsp", False, "7", "F", 19),
        ("Cyste/11/vowels/11-a_n.nsp", True, "7", "F", 21),
    ]
    assert [[own.path.name for own in entry.speech] for entry in corpus.entries] == [
        ["1-phrase.nsp"],
        ["11-phrase.nsp"],
    ]
    assert corpus.ignored_columns == ["Diagnose", "Pathologien"]
    assert "139" in corpus.notes[0] and corpus.notes[1].startswith("1 of the table's sessions")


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
    rated = read_corpus(data / "rated")
    assert (len(rated), sum(not entry.labelled for entry in rated)) == (151, 17)
    assert all(own.speaker == entry.speaker for entry in rated for own in entry.speech)
    assert max(len(entry.speech) for entry in rated) == 6
