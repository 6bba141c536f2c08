"""Makes self-contained HTML pages from Jinja2 templates. Every value is escaped, so text stays text."""

from collections.abc import Iterable, Sequence
from functools import cache
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING

from edgevoice.text import printable

if TYPE_CHECKING:
    from jinja2 import Environment


def render(template: Path, /, **values: object) -> str:
    """Fills a template, which may extend `page.html` and include the files beside it."""
    return _environment(template.parent).get_template(template.name).render(values)


@cache
def _environment(folder: Path) -> "Environment":
    import jinja2  # late, as most commands write no page

    return jinja2.Environment(
        loader=jinja2.FileSystemLoader([folder, Path(__file__).parent]),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=lambda value: printable(value) if type(value) is str else value,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )


STYLE = """
body { font: 15px/1.45 system-ui, sans-serif; color: #1b2530 }
body { max-width: 60rem; margin: 2rem auto; padding: 0 1rem }
h1 { font-size: 1.5rem; overflow-wrap: anywhere } h2 { font-size: 1.15rem; margin: 1.8rem 0 .5rem }
table { border-collapse: collapse; margin: .6rem 0; font-variant-numeric: tabular-nums }
th, td { padding: .25rem .7rem; text-align: right; border-bottom: 1px solid #d5dbe1 }
th { border-bottom-color: #1b2530 } th:first-child, td:first-child { text-align: left; padding-left: 0 }
img, svg { max-width: 100%; height: auto } figure { margin: 1rem 0; break-inside: avoid }
figcaption, footer { color: #4d5a67; font-size: .9rem } footer { margin-top: 2rem }
"""


class Markup(str):
    """HTML that is already safe."""


def _safe(content: object) -> str:
    return content if isinstance(content, Markup) else escape(str(content))


def element(tag: str, /, *children: object, **attributes: object) -> Markup:
    """In an attribute's name, `_` stands for `-`, and a last one is dropped, as in `class_`."""
    named = "".join(
        f' {name.rstrip("_").replace("_", "-")}="{escape(str(value))}"' for name, value in attributes.items()
    )
    return Markup(f"<{tag}{named}>" + ("" if tag == "img" else f"{''.join(map(_safe, children))}</{tag}>"))


def table(header: Sequence[object], rows: Iterable[Sequence[object]]) -> Markup:
    head = element("tr", *(element("th", cell, scope="col") for cell in header))
    body = (element("tr", *(element("td", cell) for cell in row)) for row in rows)
    return element("table", element("thead", head), element("tbody", *body))


def page_start(title: str, style: str = "") -> str:
    """All that comes before the body's content. Its policy lets the page load and run nothing."""
    return (
        '<!doctype html>\n<html lang="en"><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        '<meta http-equiv="Content-Security-Policy"'
        " content=\"default-src 'none'; img-src data:; style-src 'unsafe-inline'\">"
        f"{element('title', title)}<style>{STYLE}{style}</style><body>\n"
    )


def page(title: str, *content: object, style: str = "") -> bytes:
    return (page_start(title, style) + "\n".join(map(_safe, content)) + "\n").encode(errors="replace")
