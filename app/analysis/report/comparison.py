"""The report of `reschu compare`: the paper's figures 4 to 7 and table 2, on the user's data."""

from collections.abc import Sequence
from math import cos, hypot, sin, tau
from pathlib import Path
from textwrap import wrap
from typing import Any

import numpy as np

from app.analysis.claims import BY_BIC, PAPERS_LEARNERS
from app.analysis.comparing import Comparison
from app.analysis.report.line_chart import line_chart
from app.analysis.report.page import write_page
from hmm.alphabet import SYMBOLS
from hmm.inference.context import Context
from hmm.inference.hsmm import Hsmm
from hmm.model import Hmm

_LEAST_EDGE, _ITERATIONS_SHOWN = 0.05, 60
_RING, _NODE = 165, 17  # radii in the state diagram


def write_comparison(comparison: Comparison, split: str, path: Path) -> None:
    models = []
    for name in (*PAPERS_LEARNERS, BY_BIC, "hsmm", "context"):
        model, names, *_ = comparison.models[name]
        chain = comparison.context_chain if isinstance(model, Context) else model
        chain = chain.chain if isinstance(chain, Hsmm) else chain
        seconds = {}
        if isinstance(model, Hsmm):
            seconds = {"median gap, s": model.gaps[0], "median duration, s": model.durations[0]}
        models.append(
            {
                "name": name,
                "names": names,
                "emission": chain.emission.T.tolist(),
                "seconds": {label: np.exp(logs).tolist() for label, logs in seconds.items()},
                **_diagram(chain, names),
            }
        )
    curves = {
        name: [(n, curve[min(n, len(curve) - 1)]) for n in range(1, _ITERATIONS_SHOWN + 1)]
        for name, curve in comparison.curves.items()
    }
    write_page(
        "comparison.html",
        path,
        **comparison.figures,
        split=split,
        symbols=SYMBOLS,
        models=models,
        bic_chart=line_chart({"BIC": list(comparison.figures["bic"].items())}),
        iteration_chart=line_chart(curves),
    )


def _diagram(model: Hmm, names: Sequence[str]) -> dict[str, Any]:
    """States on a ring. Each edge bows to its own right, so that a pair's two edges lie apart."""
    outward = [
        (sin(tau * n / model.states), -cos(tau * n / model.states)) for n in range(model.states)
    ]
    edges = []
    for i, j in ((i, j) for i in range(model.states) for j in range(model.states)):
        if i != j and (share := model.transition[i, j]) >= _LEAST_EDGE:
            (x0, y0), (x1, y1) = ((_RING * x, _RING * y) for x, y in (outward[i], outward[j]))
            length = hypot(x1 - x0, y1 - y0)
            dx, dy = (x1 - x0) / length, (y1 - y0) / length
            points = (
                (x0 + dx * _NODE - dy * 5, y0 + dy * _NODE + dx * 5),
                ((x0 + x1) / 2 - dy * 26, (y0 + y1) / 2 + dx * 26),
                (x1 - dx * (_NODE + 3) - dy * 6, y1 - dy * (_NODE + 3) + dx * 6),
            )
            label = [0.36 * a + 0.48 * b + 0.16 * c for a, b, c in zip(*points, strict=True)]
            path = "M{:.0f} {:.0f}Q{:.0f} {:.0f} {:.0f} {:.0f}".format(
                *(v for point in points for v in point)
            )
            edges.append(
                {"path": path, "share": share, "x": round(label[0]), "y": round(label[1]) + 4}
            )
    nodes = []
    for number, (x, y) in enumerate(outward):
        stays = model.transition[number, number]
        lines = wrap(names[number], 19) + [f"stays {stays:.0%}"] * bool(stays >= _LEAST_EDGE)
        anchor = "middle" if abs(x) < 0.3 else "start" if x > 0 else "end"
        top = y * (_RING + _NODE + 6 + 7 * len(lines)) - 7 * len(lines) + 11
        place = {
            "x": round(_RING * x),
            "y": round(_RING * y),
            "text_x": round(x * (_RING + _NODE + 6)),
        }
        nodes.append(place | {"text_y": round(top), "anchor": anchor, "lines": lines})
    return {"nodes": nodes, "edges": edges}
