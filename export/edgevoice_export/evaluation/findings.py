"""What an evaluation found, as tables and figures, and its forms: text, JSON, CSV, SVG and a page."""

import base64
import io
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from edgevoice.pages import render
from edgevoice.text import csv_line, printable
from edgevoice_export.statistics.metrics import Estimate

if TYPE_CHECKING:
    from matplotlib.axes import Axes

ROW = "Row"  # heads the first column of every CSV, by which our tables are told from the user's


class Rounded(NamedTuple):
    """A number in a table. A bare float or Estimate shows three decimals."""

    number: float | Estimate | None
    form: str = ".1f"


Cell = str | int | float | Estimate | Rounded | None


class Table(NamedTuple):
    name: str  # of its file
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    note: str = ""

    @property
    def is_prose(self) -> bool:
        return all(isinstance(cell, str) for row in self.rows for cell in row)


class Figure(NamedTuple):
    name: str  # of its file
    caption: str
    draw: "Callable[[Axes], object]"  # called only when it is wanted, since matplotlib is slow to import
    width_inches: float = 4.6


class Heading(NamedTuple):
    """Starts a part of the findings whose figures were made in another way."""

    title: str
    note: str


Part = Table | Figure | Heading


class Findings(NamedTuple):
    facts: dict[str, Any]
    parts: Sequence[Part]

    def joined(self, key: str, other: "Findings") -> "Findings":
        return Findings({**self.facts, key: other.facts}, [*self.parts, *other.parts])

    @classmethod
    def merged(cls, *sections: "Findings") -> "Findings":
        facts = {key: value for section in sections for key, value in section.facts.items()}
        return cls(facts, [part for section in sections for part in section.parts])


def plain_facts(facts: Any) -> Any:
    """As JSON values. An estimate `x` becomes the number `x` and the pair `x_interval`."""
    if isinstance(facts, list):
        return [plain_facts(item) for item in facts]
    if not isinstance(facts, dict):
        return facts
    plain: dict[str, Any] = {}
    for key, value in facts.items():
        if isinstance(value, Estimate):
            plain[key], plain[f"{key}_interval"] = value.value, list(value[1:])
        else:
            plain[key] = plain_facts(value)
    return plain


def _numbers(cell: Cell) -> list[str]:
    """A cell's value, and the ends of its interval if it has one. Nothing if it is empty or text."""
    number, form = cell if isinstance(cell, Rounded) else (cell, "d" if isinstance(cell, int) else ".3f")
    if number is None or isinstance(number, str):
        return []
    return [format(own, form) for own in (number if isinstance(number, Estimate) else [number])]


def _pieces(cell: Cell) -> list[str]:
    """What a cell shows. A line may break between the pieces."""
    if isinstance(cell, str):
        return [printable(cell)]
    value, *ends = _numbers(cell) or ["-"]
    return [value, "({} to {})".format(*ends)] if ends else [value]


def _lines(part: Table | Heading) -> Iterable[str]:
    yield printable(part.title)
    if isinstance(part, Table):
        rows = [[" ".join(_pieces(cell)) for cell in row] for row in (part.header, *part.rows) if any(row)]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        align = str.ljust if part.is_prose else str.rjust
        for first, *rest in rows:
            yield "  ".join(["", first.ljust(widths[0]), *map(align, rest, widths[1:])]).rstrip()
    if part.note:
        yield f"  {printable(part.note)}"


def as_text(findings: Findings) -> str:
    return "\n\n".join("\n".join(_lines(part)) for part in findings.parts if not isinstance(part, Figure))


def as_csv(table: Table) -> str:
    """An estimate takes three columns, so that every number stands alone."""
    widths = [max(len(_numbers(row[at])) or 1 for row in table.rows) for at in range(len(table.header))]
    header = [
        (heading.removesuffix(" (95 % interval)") or "Value") + suffix
        for heading, width in zip([ROW, *table.header[1:]], widths, strict=True)
        for suffix in ("", " low", " high")[:width]
    ]
    lines = [csv_line(header)]
    for row in table.rows:
        cells: list[object] = []
        for cell, width in zip(row, widths, strict=True):
            own = [cell] if isinstance(cell, str | int) else list(map(float, _numbers(cell)))
            cells += [*own, *[None] * (width - len(own))]
        lines.append(csv_line(cells))
    return "".join(lines)


def rendered(figure: Figure, image_format: str) -> bytes:
    import matplotlib
    from matplotlib.figure import Figure as Canvas

    # An SVG keeps its text as text, and comes out the same each time.
    settings: Any = {"svg.fonttype": "none", "svg.hashsalt": "edgevoice", "text.parse_math": False}
    with matplotlib.rc_context(settings):
        canvas = Canvas(figsize=(figure.width_inches, 3.7), layout="constrained")
        axes = canvas.subplots()
        axes.spines[["top", "right"]].set_visible(False)
        figure.draw(axes)
        if axes.get_legend_handles_labels()[0]:
            axes.legend(frameon=False, fontsize=8).set_in_layout(False)
        image = io.BytesIO()
        canvas.savefig(
            image, format=image_format, dpi=150, metadata={"Date": None} if image_format == "svg" else None
        )
    return image.getvalue()


def as_page(title: str, findings: Findings) -> bytes:
    def image(figure: Figure) -> str:
        return "data:image/svg+xml;base64," + base64.b64encode(rendered(figure, "svg")).decode()

    template = Path(__file__).with_name("report.html")
    return render(template, title=title, parts=findings.parts, image=image, pieces=_pieces).encode()
