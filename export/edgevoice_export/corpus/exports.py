"""Other systems' tables as a manifest's rows: the Saarbruecken Voice Database's (SVD), and REDCap's."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import date
from pathlib import Path

from edgevoice.audio.folders import recordings_in

# A row's number, and its cells by heading made plain.
Row = tuple[int, dict[str, str]]

SVD_SESSION = "aufnahmeid"
SVD_TABLES = ("voice_data.csv", "summary.csv", "overview.csv")
# The held /a/ at the usual pitch, and the sentence. Electroglottograph traces end in -egg, and so fall out.
SVD_FILE = re.compile(r"([0-9]+)-(a_n|phrase)\.\w+", re.IGNORECASE)
SVD_SWAPPED_SESSIONS = {"139", "141", "1697"}  # their voice files hold the electroglottograph's trace

REDCAP_EVENTS = ("redcap event name", "event name")
REDCAP_FORMS = ("redcap repeat instrument", "repeat instrument")


def _age_years(born: str, recorded: str) -> str:
    try:
        birth, session = date.fromisoformat(born), date.fromisoformat(recorded)
    except ValueError:
        return born and f"born {born}"  # which is then reported as an odd age
    return str(session.year - birth.year - ((session.month, session.day) < (birth.month, birth.day)))


def svd_rows(rows: Iterable[Row], folder: Path, notes: list[str]) -> Iterator[Row]:
    """A row for each file of a session that lies under the folder, at any depth. The table names no files."""
    files: dict[str, dict[str, Path]] = defaultdict(dict)
    for found in recordings_in(str(folder)):
        if isinstance(found, OSError):
            raise found
        if named := SVD_FILE.fullmatch(Path(found).name):
            # A session with two diagnoses comes in two of the downloads.
            files[named[1]].setdefault(named[2].lower(), Path(found).relative_to(folder))
    absent = 0
    for row, cells in rows:
        session = cells[SVD_SESSION]
        if "a_n" not in files[session]:
            absent += 1
        elif session in SVD_SWAPPED_SESSIONS and files[session]["a_n"].suffix.lower() == ".nsp":
            notes.append(f"Session {session} is left out: SVD has its voice and its larynx trace swapped.")
        else:
            age = _age_years(cells.get("geburtsdatum", ""), cells.get("aufnahmedatum", ""))
            for utterance, path in files[session].items():
                task = "vowel" if utterance == "a_n" else "speech"
                added = {
                    "path": path.as_posix(),
                    "task": task,
                    "visit": session,
                    "language": "de",
                    "age": age,
                }
                yield row, added | cells
    if absent:
        notes.append(f"{absent:,} of the table's sessions have no file such as 1-a_n.nsp under {folder}.")


def redcap_rows(rows: Iterable[Row], path_heading: str, speaker_heading: str) -> Iterator[Row]:
    """REDCap gives a repeating form rows of its own, and the person's other forms one row for each event."""

    def event_of(cells: dict[str, str]) -> tuple[str | None, ...]:
        return tuple(map(cells.get, (speaker_heading, *REDCAP_EVENTS)))

    rows = list(rows)
    shared = {event_of(cells): cells for _, cells in rows if not any(map(cells.get, REDCAP_FORMS))}
    for row, cells in rows:
        if cells[path_heading]:  # a row without one belongs to another form
            others = shared.get(event_of(cells), cells) if any(map(cells.get, REDCAP_FORMS)) else cells
            yield row, {heading: cell or others[heading] for heading, cell in cells.items()}
