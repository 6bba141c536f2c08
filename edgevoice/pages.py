"""Makes self-contained HTML pages from Jinja2 templates. Every value is escaped, so text stays text."""

from functools import cache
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
