"""Sorts questionnaire scores into series, each under its own condition."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from app.common.codebook import Row
from app.store.listing import StoredTrial
from app.study.analysis_plan import matching


class Asked(NamedTuple):
    """Which rows of the exported scores a series is made of."""

    questionnaire: str
    scale: str
    asked: str | None  # before or after each trial; None if it is asked once
    steps: list[int]


class Series(NamedTuple):
    title: str
    unit: str
    meaning: str
    observations: list[tuple[Row, float | None]]  # each with a trial of its person and condition
    source: str | Asked  # a column of the trials table, or a scale
    other_names: tuple[str, ...] = ()  # by which a study may call it

    def is_called(self, name: str) -> bool:
        return matching(name, (self.title, *self.other_names)) is not None


def rating_series(
    scores: Iterable[Row], used: list[Row], stored: Mapping[int, StoredTrial], titles: Iterable[str]
) -> Iterator[Series]:
    """Yield a series for each scale and each place where it is asked, such as before or after."""
    by_id = {row["trial_id"]: row for row in used}
    by_condition = {_place(row): row for row in used if stored[row["trial_id"]].conditions}
    found: dict[tuple[str, str, str, str], list[tuple[Row, float | None]]] = {}
    steps: defaultdict[tuple[str, ...], set[int]] = defaultdict(set)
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
            steps[key].add(score["step"])
    labels = Counter([*titles, *(label for label, *_ in {key[:3] for key in found})])
    places = Counter(key[:3] for key in found)
    for (label, questionnaire, scale, when), observations in found.items():
        title = f"{label} ({questionnaire}: {scale})" if labels[label] > 1 else label
        if places[label, questionnaire, scale] > 1:
            title += f", {when}"
        asked = when.split()[0] if when.endswith("each trial") else None
        source = Asked(
            questionnaire, scale, asked, sorted(steps[label, questionnaire, scale, when])
        )
        meaning = f"The scale {scale} of {questionnaire}, {when}."
        yield Series(
            title, "", meaning, observations, source, (label, scale, f"{questionnaire}:{scale}")
        )


def _place(row: Row) -> tuple[int, frozenset[tuple[str, str]]]:
    return row["session_id"], frozenset(e for e in row.items() if e[0].startswith("factor_"))
