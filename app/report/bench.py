"""The reports of `reschu compare` for a list of models, and for groups."""

from pathlib import Path
from typing import Any

import numpy as np

from app.report.charts import state_diagram
from app.report.page import write_page
from app.training.groups import GroupComparison
from hmm.alphabet import SYMBOLS

_LEAST_SHOWN = 0.05  # of a state's actions


def write_bench(figures: dict[str, Any], path: Path) -> None:
    write_page("bench.html", path, **figures)


def write_groups(result: GroupComparison, path: Path) -> None:
    names, models = result.figures["state_names"], result.models
    emission = np.array([model.emission for model in models.values()]).transpose(1, 2, 0)
    actions = [
        [
            (SYMBOLS[at], own[at].tolist())
            for at in np.argsort(-own.max(axis=1))
            if own[at].max() >= _LEAST_SHOWN
        ]
        for own in emission
    ]
    diagrams = {name: state_diagram(model, names) for name, model in models.items()}
    write_page("groups.html", path, **result.figures, diagrams=diagrams, commonest=actions)
