"""What all charts share: their style, and their form as SVG whose text stays text, or as PDF."""

import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from io import StringIO
from pathlib import Path
from typing import Any

import numpy as np
from markupsafe import Markup, escape
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, fontManager
from matplotlib.text import Text
from matplotlib.ticker import MaxNLocator

from app.common.fonts import LATIN, Fonts

Line = Sequence[tuple[float, float]]

MARK = "<!-- reschu report -->"  # tells our chart files from the user's own
PDF_MARK = "reschu report"
BLUE, FAINT, INK = "#0072b2", "#9fb3c8", "#22262c"
# Okabe and Ito's colours. Dashes and markers tell the lines apart without them.
LOOKS = (
    (BLUE, "-", "o"), ("#d55e00", "--", "s"), ("#009e73", ":", "^"), ("#cc79a7", "-.", "D"),
    ("#e69f00", "-", "v"), ("#56b4e9", "--", "P"), ("#6e6e6e", ":", "X"), ("#beb228", "-.", "*"),
)  # fmt: skip
_STYLE: Any = {
    "svg.fonttype": "none", "svg.hashsalt": "reschu", "text.parse_math": False,
    "font.sans-serif": ["DejaVu Sans", "Arial"], "axes.axisbelow": True, "grid.color": "#e3e8ee",
    "xtick.major.size": 0, "ytick.major.size": 0, "axes.formatter.useoffset": False,
}  # fmt: skip


class Chart(Markup):
    """SVG, with the figure that it was drawn from."""

    figure: Figure

    def save_pdf(self, path: Path) -> None:
        """Embed the fonts as TrueType, which journals ask for, unless a script needs others."""
        foreign = [own for own in self.figure.findobj(Text) if not LATIN.fullmatch(own.get_text())]
        for text in foreign:
            files = [str(face.regular) for face in Fonts().faces_for(text.get_text())]
            for file in set(files) - {own.fname for own in fontManager.ttflist}:
                fontManager.addfont(file)
            text.set_fontfamily(
                ["DejaVu Sans", *(FontProperties(fname=f).get_name() for f in files)]
            )
        with styled(), rc_context({"pdf.fonttype": 3 if foreign else 42}):
            about = {"Creator": PDF_MARK, "CreationDate": None}
            self.figure.savefig(path, format="pdf", metadata=about)


@contextmanager
def styled(font_pt: float = 9) -> Iterator[None]:
    with rc_context(_STYLE | {"font.size": font_pt}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # the viewer's fonts draw the text
        yield


def finished(axes: Axes, label: str, tips: Sequence[str] = ()) -> Chart:
    """Finish a chart. A dot whose URL is a number gets that tip, to show under the pointer."""
    figure = axes.figure
    assert isinstance(figure, Figure)
    nothing = dict.fromkeys(("Creator", "Date", "Format", "Type"))
    figure.savefig(out := StringIO(), format="svg", metadata=nothing)
    svg = out.getvalue().partition("<svg")[2].replace("</a>", "</g>")
    svg = re.sub(
        r'<a xlink:href="(\d+)"[^>]*>',
        lambda a: f"<g><title>{escape(tips[int(a[1])])}</title>",
        svg,
    )
    chart = Chart(f'{MARK}<svg role="img" aria-label="{escape(label)}"{svg}')
    chart.figure = figure
    return chart


def value_ticks(
    values: Sequence[float], means: np.ndarray, reach: np.ndarray, most: float
) -> np.ndarray:
    """Choose ticks. An interval from very few people is clipped rather than squash the dots."""
    low, high, span = min(values), max(values), np.ptp(values) or 1
    low = max(min(low, *(means - reach)), low - span, min(0, low))
    high = min(max(high, *(means + reach)), high + span, most)
    ends = (low, high) if high - low > 1e-9 else (min(0, low), max(0, high) or 1)
    return np.asarray(MaxNLocator(5, steps=[1, 2, 5, 10]).tick_values(*ends))
