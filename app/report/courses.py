"""The report's view inside the missions: measures by phase, and minute by minute."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from statistics import fmean
from typing import Any

from app.analysis import codebook
from app.analysis.codebook import Row
from app.analysis.trial_data import TrialData
from app.report.charts import course_chart
from sim.spells import share_of, time_within

_MINUTE_MS = 60_000
_TITLES = {"arrivals_per_min": "Arrivals", "waiting": "Vehicles waiting"}
_OF_PROBES = (
    "rating", "detection_response_s", "detection_hit_share", "resumption_lag_s", "freeze_accuracy",
    "chat_accuracy",
)  # fmt: skip
_BY_PHASE = (
    "arrivals_per_min",
    "score",
    "damage",
    "utilisation",
    "automated_share",
    *_OF_PROBES,
    "dwell_map",
    "pupil_change",
)
_BY_MINUTE = ("waiting", "automated_share", *_OF_PROBES)

Observation = tuple[Row, int, Row]  # a trial, a place on the axis, and the measures there


class Courses:
    def __init__(self) -> None:
        self._by_phase: list[Observation] = []
        self._by_minute: list[Observation] = []
        self._phase_names: defaultdict[int, dict[str, None]] = defaultdict(dict)
        self._is_wanted = False

    def add(self, trial: Row, data: TrialData) -> None:
        self._is_wanted |= bool(data.phases or data.probes.rows or data.trial.policy)
        for place, phase in enumerate(data.phases):
            self._by_phase.append((trial, place, phase))
            self._phase_names[place][phase["phase"]] = None
        waits = [(wait.from_ms, wait.until_ms) for wait in data.measured.episodes.waits]
        for from_ms in range(0, data.length_ms, _MINUTE_MS):
            until_ms = min(from_ms + _MINUTE_MS, data.length_ms)
            row = data.probes.measures(range(from_ms, from_ms + _MINUTE_MS))
            row["waiting"] = time_within(waits, from_ms, until_ms) / (until_ms - from_ms)
            row["automated_share"] = share_of(data.automated, from_ms, until_ms)
            self._by_minute.append((trial, from_ms // _MINUTE_MS + 1, row))

    def by_phase(self, order: Sequence[str], is_synthetic: bool) -> list[dict[str, Any]]:
        ticks = [" or ".join(names) for names in self._phase_names.values()]
        return list(_charts(self._by_phase, _BY_PHASE, order, "phase", is_synthetic, ticks))

    def by_minute(self, order: Sequence[str], is_synthetic: bool) -> list[dict[str, Any]]:
        observations = self._by_minute if self._is_wanted else []
        return list(_charts(observations, _BY_MINUTE, order, "minute", is_synthetic))


def _charts(
    observations: Sequence[Observation],
    measures: Iterable[str],
    order: Sequence[str],
    x_label: str,
    is_synthetic: bool,
    ticks: Sequence[str] = (),
) -> Iterator[dict[str, Any]]:
    titles, columns = codebook.chart_titles() | _TITLES, codebook.columns("phases")
    for measure in measures:
        means = _means(observations, measure)
        if not means or (measure == "automated_share" and not any(means.values())):
            continue
        lines = {
            name: sorted((x, y) for (own, x), y in means.items() if own == name) for name in order
        }
        unit = columns[measure].unit if measure in columns else ""
        title = titles[measure] + (f" ({unit})" if unit else "")
        x_title = x_label + (", with synthetic trials" if is_synthetic else "")
        shown = {name: line for name, line in lines.items() if line}
        rows = [(name, [means.get((name, x)) for x in range(len(ticks))]) for name in shown]
        chart = course_chart(shown, x_title, title, ticks)
        yield {"title": title, "chart": chart, "ticks": ticks, "rows": rows}


def _means(observations: Iterable[Observation], measure: str) -> dict[tuple[str, int], float]:
    """Average within each person first, so that each counts once."""
    values: defaultdict[tuple[str, int], defaultdict[str, list[float]]] = defaultdict(
        lambda: defaultdict(list)
    )
    for trial, place, row in observations:
        if row.get(measure) is not None:
            values[trial["condition"], place][trial["who"]].append(row[measure])
    return {cell: fmean(map(fmean, people.values())) for cell, people in values.items()}
