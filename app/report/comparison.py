"""The report of `reschu compare`: the paper's figures 4 to 7 and table 2, on the user's data."""

from pathlib import Path

import numpy as np

from app.report.charts import calibration_charts, line_chart, state_diagram
from app.report.page import write_page
from app.training.claims import BY_BIC, PAPERS_LEARNERS
from app.training.comparing import Comparison
from hmm.alphabet import SYMBOLS
from hmm.inference.context import ContextModel
from hmm.inference.hsmm import Hsmm
from hmm.inference.slow_states import name_slow_states
from hmm.model import Hmm
from hmm.moments import ACTS

_ITERATIONS_SHOWN = 60


def write_comparison(comparison: Comparison, split: str, path: Path) -> None:
    models = []
    for name in (*PAPERS_LEARNERS, BY_BIC, "hsmm", "context"):
        model, names, *_ = comparison.models[name]
        chain = comparison.context_chain if isinstance(model, ContextModel) else model
        chain = chain.chain if isinstance(chain, Hsmm) else chain
        assert isinstance(chain, Hmm)
        seconds = {}
        if isinstance(model, Hsmm):
            seconds = {"median gap, s": model.gaps[0], "median duration, s": model.durations[0]}
        about = {"name": name, "names": names, "diagram": state_diagram(chain, names)}
        medians = {label: np.exp(logs).tolist() for label, logs in seconds.items()}
        models.append(about | {"emission": chain.emission.T.tolist(), "seconds": medians})
    curves = {
        name: [(n, curve[min(n, len(curve) - 1)]) for n in range(1, _ITERATIONS_SHOWN + 1)]
        for name, curve in comparison.curves.items()
    }
    shown = comparison.figures | {"split": split, "symbols": SYMBOLS, "models": models}
    shown["bic_chart"] = line_chart(
        {"BIC": list(comparison.figures["bic"].items())}, "states", "BIC"
    )
    shown["iteration_chart"] = line_chart(curves, "iteration", "bits per action")
    shown["calibration_charts"] = calibration_charts(comparison.figures["calibration"])
    multipliers = comparison.slow_states.multipliers
    shown["slow_states"] = dict(
        zip(name_slow_states(multipliers), multipliers.tolist(), strict=True)
    )
    shown |= {"acts": ACTS, "redraw_s": comparison.slow_states.redraw_s}
    write_page("comparison.html", path, **shown)
