"""A finished evaluation, and the files that it can write. None of them replaces a file of another kind."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from edgevoice.files import Kind, refuse_other_kind, write_atomically
from edgevoice_export.corpus import Location
from edgevoice_export.corpus.splits import Split
from edgevoice_export.evaluation import score_files
from edgevoice_export.evaluation.findings import (
    ROW,
    Figure,
    Findings,
    Table,
    as_csv,
    as_page,
    as_text,
    plain_facts,
    rendered,
)
from edgevoice_export.evaluation.scoring import Tested

SCORES_HEADING = ",".join(score_files.COLUMNS)


def _write_folder(folder: Location, kind: Kind, contents: dict[str, bytes], heading: str = "") -> None:
    paths = {Path(folder, re.sub(r"[^\w.]", "_", name)): content for name, content in contents.items()}
    for path in paths:
        refuse_other_kind(path, kind, heading=heading)
    Path(folder).mkdir(exist_ok=True)
    for path, content in paths.items():
        write_atomically(path, content)


class Evaluation(NamedTuple):
    tested: Tested
    folds: Sequence[Split]
    findings: Findings

    @property
    def facts(self) -> dict[str, Any]:
        """What `--json` prints."""
        facts: dict[str, Any] = plain_facts(self.findings.facts)
        return facts

    def __repr__(self) -> str:
        return as_text(self.findings)

    def write_report(self, path: Location) -> None:
        refuse_other_kind(path, "page")
        write_atomically(path, as_page(f"Evaluation of {self.tested.name}", self.findings))

    def write_scores(self, path: Location) -> None:
        refuse_other_kind(path, "table", heading=SCORES_HEADING)
        write_atomically(path, score_files.scores_csv(self.tested, self.folds))

    def write_tables(self, folder: Location) -> None:
        tables = [part for part in self.findings.parts if isinstance(part, Table) and part.rows]
        _write_folder(folder, "table", {f"{own.name}.csv": as_csv(own).encode() for own in tables}, f"{ROW},")

    def write_figures(self, folder: Location) -> None:
        figures = [part for part in self.findings.parts if isinstance(part, Figure)]
        _write_folder(folder, "figure", {f"{own.name}.svg": rendered(own, "svg") for own in figures})
