"""SVG shapes, and the small scales that the report's tables hold. Colour never carries a meaning alone."""

from collections.abc import Iterable

from edgevoice.pages import Markup, element

STYLE = """
svg { display: block } svg text { font-size: 11px; fill: #3c4854 }
.frame { fill: none; stroke: #8794a1 } .shade { fill: #cfe2f3 }
.wave { fill: #27445f; stroke: #27445f; stroke-width: .6 }
.edge { stroke: #0b62b5; stroke-width: 1.5; stroke-dasharray: 5 3 }
.rule { stroke: #1b2530; stroke-width: 1.5 }
.mark { fill: #1b2530 } .towards { fill: #b4480e } .away { fill: #3f7cb0 }
"""
SCALE_WIDTH, SCALE_HEIGHT = 120, 14


def svg(width: float, height: float, description: str, parts: Iterable[Markup]) -> Markup:
    size = {"viewBox": f"0 0 {width} {height}", "width": width, "height": height}
    return element("svg", *parts, role="img", aria_label=description, **size)


def _shape(tag: str, look: str, **numbers: float) -> Markup:
    return element(tag, class_=look, **{name: f"{number:.1f}" for name, number in numbers.items()})


def box(x: float, y: float, width: float, height: float, look: str) -> Markup:
    return _shape("rect", look, x=x, y=y, width=width, height=height)


def line(x1: float, y1: float, x2: float, y2: float, look: str) -> Markup:
    return _shape("line", look, x1=x1, y1=y1, x2=x2, y2=y2)


def label(x: float, y: float, text: str, anchor: str = "middle") -> Markup:
    return element("text", text, x=f"{x:.1f}", y=f"{y:.1f}", text_anchor=anchor)


def range_scale(value: float, low: float, high: float, look: str) -> Markup:
    """The range fills the middle third. A value beyond the scale sits at its end."""
    third, middle = SCALE_WIDTH / 3, SCALE_HEIGHT / 2
    x = min(max(third * (1 + (value - low) / (high - low or 1e-9)), 5), SCALE_WIDTH - 5)
    parts = [
        line(0, middle, SCALE_WIDTH, middle, "frame"),
        box(third, 1, third, SCALE_HEIGHT - 2, "shade"),
        _shape("circle", look, cx=x, cy=middle, r=4),
    ]
    return svg(SCALE_WIDTH, SCALE_HEIGHT, "The value beside the normal range", parts)


def points_bar(points: float, largest: float) -> Markup:
    centre = SCALE_WIDTH / 2
    length = centre * points / largest
    bar = box(centre + min(length, 0), 2, abs(length), SCALE_HEIGHT - 4, "towards" if points > 0 else "away")
    return svg(
        SCALE_WIDTH, SCALE_HEIGHT, f"{points:+.2f}", [bar, line(centre, 0, centre, SCALE_HEIGHT, "rule")]
    )


def score_scale(score: float, threshold: float, band: tuple[float, float]) -> Markup:
    """The threshold is in the middle, with the uncertain band shaded."""
    width = 250
    reach = 1.15 * max(1.0, 2 * (band[1] - band[0]), *(abs(each - threshold) for each in (score, *band)))
    at_score, low, high = (width / 2 * (1 + (each - threshold) / reach) for each in (score, *band))
    parts = [
        box(low, 16, high - low, 14, "shade"),
        line(0, 23, width, 23, "frame"),
        line(width / 2, 14, width / 2, 32, "rule"),
        _shape("circle", "mark", cx=at_score, cy=23, r=5),
        label(min(max(at_score, 36), width - 36), 11, f"score {score:+.2f}"),
        label(0, 44, "pass", "start"),
        label(width / 2, 44, f"threshold {threshold:+.2f}"),
        label(width, 44, "refer", "end"),
    ]
    return svg(width, 48, "The score beside the threshold", parts)
