"""Writes the report's file: for its owner only, and never in the place of a better one."""

import shutil
import tempfile
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from edgevoice.errors import EdgevoiceError, UsageError
from edgevoice.files import refuse_other_kind, replacing
from edgevoice.pages import render
from edgevoice.report.sheet import Sheet, Summary, today
from edgevoice.wording import wording

OWNER_ONLY = 0o600
START = Path(__file__).with_name("report.html")


@contextmanager
def writing_report(name: str, inputs: Collection[str]) -> Iterator[Callable[[Sheet], None]]:
    """Yields the function that adds a sheet. `inputs` are the files and folders as they were typed."""
    has_earlier = Path(name).is_file() and Path(name).stat().st_size > 0
    # In `--report *.wav` the first recording would be taken for the report's name.
    if has_earlier and not name.lower().endswith((".html", ".htm")):
        raise UsageError(f"--report would overwrite {name}. Give it a name that ends in .html.")
    refuse_other_kind(name, "page")
    summaries: list[Summary] = []
    # The first page needs every outcome, so the sheets wait on the disk.
    with replacing(name, OWNER_ONLY) as report, tempfile.TemporaryFile() as sheets:

        def add(sheet: Sheet) -> None:
            summaries.append(sheet.summary)
            sheets.write(f'<article id="sheet-{len(summaries)}">{sheet.html}</article>\n'.encode())

        yield add
        if has_earlier and (mistyped := _mistyped(summaries, set(inputs))) is not None:
            raise EdgevoiceError(
                f"{name} is left as it was, because {mistyped} could not be read. "
                "Correct that, or give the report another name."
            )
        report.write(render(START, summaries=summaries, lists=_lists(summaries), date=today()).encode())
        sheets.seek(0)
        shutil.copyfileobj(sheets, report)


def _lists(summaries: Sequence[Summary]) -> dict[str, list[tuple[int, Summary]]]:
    """The numbered sheets by what to do next. A referral that is not sure is still a referral."""
    titles = {
        "pathological": "To check",
        "unusable": "To record again",
        "borderline": wording("borderline").heading,
        "normal": wording("normal").heading,
    }
    lists: dict[str, list[tuple[int, Summary]]] = {title: [] for title in titles.values()}
    for number, each in enumerate(summaries, 1):
        is_unsure_pass = each.outcome == "normal" and each.result.uncertain
        lists[titles["unusable" if is_unsure_pass else each.outcome]].append((number, each))
    lists[titles["pathological"]].sort(key=lambda entry: -(entry[1].result.score or 0))
    return lists


def _mistyped(summaries: Sequence[Summary], inputs: Collection[str]) -> str | None:
    """An input that names no recording. One damaged file among good ones is a finding, not a slip."""
    unread = [each.path for each in summaries if not each.was_read]
    none_read = len(unread) == len(summaries)
    return next((path for path in unread if none_read or (path in inputs and not Path(path).is_file())), None)
