"""Draws the README's chart from the figures that `run.py` has kept."""

import json
from collections.abc import Iterator
from pathlib import Path

FIGURES = Path(__file__).resolve().parent / "figures.json"
CHART = FIGURES.parents[1] / "docs" / "speed.svg"

# By the figure's name: what is timed, and what it is set against.
ROWS = {
    "cold-python: scan": ("A cold, verified scan of SQLAlchemy", "Semgrep"),
    "cold-java: scan": ("A cold, verified scan of Tomcat", "Semgrep"),
    "pins-java: pin change": ("Tomcat's next commit, median of 50", "cold"),
    "pins-java: edits source": ("The same, of those that edit source", "cold"),
    "ci-java: restored cache": ("A CI job with a restored cache", "cold"),
    "engine-large: no-op 100000 each": ("100,000 steps with nothing to do", "Ninja"),
}
WIDTH, ROW, LEFT, LONGEST = 800, 52, 270, 330
STYLE = """text { font: 14px system-ui, sans-serif; fill: #1f2328 } .ratio { font-weight: 600; text-anchor: end }
.ours { fill: #0969da } .theirs { fill: #afb8c1 }
@media (prefers-color-scheme: dark) { text { fill: #e6edf3 } .ours { fill: #4493f8 } .theirs { fill: #59636e } }"""


def row(top: int, title: str, peer: str, ours: float, theirs: float) -> Iterator[str]:
    """Each row has its own scale, on which the slower of the two fills the width."""
    ratio = theirs / ours
    yield f'<text x="8" y="{top + 23}">{title}</text>'
    for y, kind, name, seconds in ((top, "ours", "ousast", ours), (top + 19, "theirs", peer, theirs)):
        length = LONGEST * seconds / max(ours, theirs)
        yield f'<rect class="{kind}" x="{LEFT}" y="{y}" width="{length:.1f}" height="16" rx="2"/>'
        time = f"{seconds:.1f}" if seconds >= 10 else f"{seconds:.2f}"
        yield f'<text x="{LEFT + length + 6:.1f}" y="{y + 13}">{name}, {time} s</text>'
    yield f'<text class="ratio" x="{WIDTH - 8}" y="{top + 23}">{ratio:.{int(ratio < 10)}f}×</text>'


def draw() -> None:
    figures: dict[str, list[float]] = json.loads(FIGURES.read_text()) if FIGURES.exists() else {}
    shown = [name for name in ROWS if name in figures]
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {len(shown) * ROW}" role="img">',
        "<title>Wall-clock times of ousast beside Semgrep, Ninja and its own cold runs</title>",
        f"<style>{STYLE}</style>",
    ]
    for number, name in enumerate(shown):
        lines += row(8 + number * ROW, *ROWS[name], *figures[name])
    CHART.write_text("\n".join([*lines, "</svg>\n"]), encoding="utf-8")
