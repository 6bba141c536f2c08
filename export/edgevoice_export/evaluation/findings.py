"""What an evaluation found, and its three forms: text, JSON and a page."""

import base64
import io
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from edgevoice.pages import render
from edgevoice.text import printable
from edgevoice_export.statistics.metrics import Estimate

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class Table(NamedTuple):
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    note: str = ""


class Figure(NamedTuple):
    caption: str
    draw: "Callable[[Axes], object]"  # called only for a page, since matplotlib is slow to import
    width_inches: float = 4.6


class Findings(NamedTuple):
    facts: dict[str, Any]
    parts: list[Table | Figure]

    def joined(self, key: str, other: "Findings") -> "Findings":
        return Findings({**self.facts, key: other.facts}, self.parts + other.parts)


def estimate_text(estimate: Estimate | None) -> str:
    return "-" if estimate is None else "{:.3f} ({:.3f} to {:.3f})".format(*estimate)


def plain_facts(facts: Any) -> Any:
    """As JSON values. An estimate `x` becomes the number `x` and the pair `x_interval`."""
    if isinstance(facts, list):
        return [plain_facts(item) for item in facts]
    if not isinstance(facts, dict):
        return facts
    plain: dict[str, Any] = {}
    for key, value in facts.items():
        if isinstance(value, Estimate):
            plain[key], plain[f"{key}_interval"] = value.value, value[1:]
        else:
            plain[key] = plain_facts(value)
    return plain


def _table_lines(found: Table) -> Iterable[str]:
    rows = [[printable(cell) for cell in row] for row in (found.header, *found.rows)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    yield found.title
    for first, *rest in rows:
        yield "  ".join(["", first.ljust(widths[0]), *map(str.rjust, rest, widths[1:])])
    if found.note:
        yield f"  {found.note}"


def as_text(findings: Findings) -> str:
    return "\n\n".join("\n".join(_table_lines(part)) for part in findings.parts if isinstance(part, Table))


def rendered(figure: Figure, image_format: str) -> bytes:
    from matplotlib.figure import Figure as Canvas

    canvas = Canvas(figsize=(figure.width_inches, 3.7), layout="constrained")
    axes = canvas.subplots()
    axes.spines[["top", "right"]].set_visible(False)
    figure.draw(axes)
    if axes.get_legend_handles_labels()[0]:
        axes.legend(frameon=False, fontsize=8)
    image = io.BytesIO()
    canvas.savefig(image, format=image_format, dpi=150)
    return image.getvalue()


def as_page(title: str, findings: Findings) -> bytes:
    def image(figure: Figure) -> str:
        return "data:image/png;base64," + base64.b64encode(rendered(figure, "png")).decode()

    return render(
        Path(__file__).with_name("report.html"), title=title, parts=findings.parts, image=image
    ).encode()
