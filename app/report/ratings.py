"""Sorts questionnaire scores into the report's charts, each under its own condition."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from app.analysis.codebook import Row
from app.store.listing import StoredTrial


class Series(NamedTuple):
    title: str
    unit: str
    meaning: str
    observations: list[tuple[Row, float | None]]  # each with a trial of its person and condition


def rating_series(
    scores: Iterable[Row], used: list[Row], stored: Mapping[int, StoredTrial], titles: Iterable[str]
) -> Iterator[Series]:
    """Yield a series for each scale and each place where it is asked, such as before or after."""
    by_id = {row["trial_id"]: row for row in used}
    by_condition = {_place(row): row for row in used if stored[row["trial_id"]].conditions}
    found: dict[tuple[str, str, str, str], list[tuple[Row, float | None]]] = {}
    for score in scores:
        rated = stored.get(score["trial_id"])
        trial = by_id.get(score["trial_id"])
        if not score["asked"] or (rated and rated.purpose != "mission"):
            # A rating of the whole session has no within levels, and so is of no one condition.
            trial = trial or by_condition.get(_place(score))
        if trial:
            what = "each trial" if rated and rated.purpose == "mission" else rated and rated.purpose
            when = f"{score['asked']} {what}" if what else "before the missions"
            key = score["label"], score["questionnaire"], score["scale"], when
            found.setdefault(key, []).append((trial, score["score"]))
    labels = Counter([*titles, *(label for label, *_ in {key[:3] for key in found})])
    places = Counter(key[:3] for key in found)
    for (label, questionnaire, scale, when), observations in found.items():
        title = f"{label} ({questionnaire}: {scale})" if labels[label] > 1 else label
        if places[label, questionnaire, scale] > 1:
            title += f", {when}"
        yield Series(title, "", f"The scale {scale} of {questionnaire}, {when}.", observations)


def _place(row: Row) -> tuple[int, frozenset[tuple[str, str]]]:
    return row["session_id"], frozenset(e for e in row.items() if e[0].startswith("factor_"))
