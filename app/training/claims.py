"""Judges the claims of Boussemart et al. (2011) by the results of a comparison."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from hmm.alphabet import SYMBOLS
from hmm.learn.evaluation import with_interval
from hmm.model import Array, Hmm

PAPERS_LEARNERS = ("supervised", "smooth", "baum-welch")
BY_BIC, ONE_STATE = "baum-welch, size by BIC", "context, one state"
_SAME_BITS = 0.05  # per action
_NOT_MALE = np.array([symbol.startswith(("uuv", "hale")) for symbol in SYMBOLS])


def claims(
    figures: dict[str, Any], sums: dict[str, Array], models: dict[str, Hmm]
) -> list[dict[str, str]]:
    return [
        {"claim": claim, "verdict": verdict, "evidence": evidence}
        for claim, verdict, evidence in _claims(figures, sums, models)
    ]


def _claims(
    figures: dict[str, Any], sums: dict[str, Array], models: dict[str, Hmm]
) -> Iterator[tuple[str, str, str]]:
    def verdict(holds: bool) -> str:
        return "holds" if holds else "does not hold"

    size = figures["states_by_bic"]
    tried = figures["bic"]
    # Untried sizes could still win, if the best lies at the edge on the side of four.
    is_open = (size == max(tried) and size <= 4) or (size == min(tried) and size >= 4)
    yield (
        "BIC chooses four states.",
        "undecided" if is_open else verdict(size == 4),
        f"It chooses {size}, among sizes {min(tried)} to {max(tried)}."
        + (" That is the largest tried, so try a wider range." if size == max(tried) else ""),
    )
    for claim, better, worse in (
        (
            "Unsupervised learning forecasts better than classic supervised.",
            "baum-welch",
            "supervised",
        ),
        ("Unsupervised learning forecasts better than smooth supervised.", "baum-welch", "smooth"),
        ("Smooth supervised learning forecasts better than classic.", "smooth", "supervised"),
    ):
        gain, low, high = with_interval(sums[worse], "bits_per_action", sums[better]) or (0, 0, 0)
        too_few = low is None
        ends = "too few people for an interval" if too_few else f"{low:.3f} to {high:.3f}"
        yield (
            claim,
            "undecided" if too_few or low <= 0 <= high else verdict(gain > 0),
            f"It saves {gain:.3f} bits per action ({ends}). {_baselines(figures, better, worse)}",
        )
    classic, smooth, unsupervised = (
        figures["learners"][name]["iterations"] for name in PAPERS_LEARNERS
    )
    yield (
        "Classic converges first, then unsupervised, then smooth.",
        verdict(classic < unsupervised < smooth),
        f"They take {classic}, {unsupervised} and {smooth} iterations.",
    )
    classic, smooth, unsupervised = (
        models[name].emission[:, _NOT_MALE].sum(axis=1).max() for name in PAPERS_LEARNERS
    )
    yield (
        "Only the unsupervised model gives UUVs and HALEs a state of their own.",
        verdict(bool(unsupervised > 0.8 > max(classic, smooth))),
        f"Their largest share of a state is {unsupervised:.0%}, against {classic:.0%} (classic) "
        f"and {smooth:.0%} (smooth); over 80% counts as their own.",
    )


def _baselines(figures: dict[str, Any], better: str, worse: str) -> str:
    """Set two learners beside the models without hidden states, which may beat them both."""
    bits = {name: row["bits_per_action"][0] for name, row in figures["learners"].items()}
    sentence = (
        f"The two take {bits[better]:.2f} and {bits[worse]:.2f}; without hidden states, "
        f"frequencies take {bits['frequencies']:.2f} and the previous action "
        f"{bits['previous action']:.2f}."
    )
    if bits[worse] > bits["frequencies"] - _SAME_BITS:
        sentence += f" So the {worse} model is no better than frequencies."
    if min(bits[better], bits[worse]) > bits["previous action"] - _SAME_BITS:
        sentence += " Neither beats the previous action."
    return sentence
