"""The report's view inside the missions: measures by phase, and minute by minute."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from statistics import fmean
from typing import Any

from app.analysis.intervals import summarise
from app.analysis.results import Results
from app.common import codebook
from app.report.measure_charts import labelled, leading_factors, person_means
from app.report.print_charts import Place, interaction_plot, time_course

_MOST_LINES = 6
_TITLES = {"arrivals_per_min": "Arrivals", "waiting": "Vehicles waiting"}
_OF_PROBES = (
    "rating", "detection_response_s", "detection_hit_share", "resumption_lag_s", "freeze_accuracy",
    "chat_accuracy",
)  # fmt: skip
_BY_PHASE = (
    "arrivals_per_min", "score", "damage", "utilisation", "automated_share", *_OF_PROBES,
    "dwell_map", "pupil_change",
)  # fmt: skip
_BY_MINUTE = ("waiting", "automated_share", *_OF_PROBES)


class Courses:
    """There is a line for each condition; with many, for each level of the leading factor."""

    def __init__(self, results: Results) -> None:
        self._is_synthetic, factors = results.is_synthetic, leading_factors(results)
        self.heading = factors[0].name if factors and results.conditions[_MOST_LINES:] else ""
        others = ", ".join(own.name for own in factors[1:]) if self.heading else ""
        self._pooled = f", over all levels of {others}" if others else ""
        self._lines = list(factors[0].levels) if self.heading else results.conditions
        self._trials = [
            (row["levels"][self.heading] if self.heading else row["condition"], row)
            for row in (results.tested if self.heading else results.trials)
        ]

    def by_phase(self) -> Iterator[dict[str, Any]]:
        names: defaultdict[int, dict[str, None]] = defaultdict(dict)
        for _, row in self._trials:
            for place, phase in enumerate(row["phases"]):
                names[place][phase["phase"]] = None
        ticks = [" or ".join(own) for own in names.values()]
        if len(set(ticks)) < len(ticks):
            ticks = [f"{number} {name}" for number, name in enumerate(ticks, 1)]
        places = {
            f"{line}/{at}": Place("", tick, line)
            for line in self._lines
            for at, tick in enumerate(ticks)
        }
        for title, label, cells in self._measures(_BY_PHASE, "phases"):
            met = {name for means in cells.values() for name in means}
            summaries = {name: summarise(cells, name) for name in places if name in met}
            chart = interaction_plot(
                cells, list(summaries.values()), places, ("phase", label), self._is_synthetic
            )
            rows = [
                (line, [getattr(summaries.get(f"{line}/{at}"), "mean", None) for at in names])
                for line in self._lines
            ]
            yield {"title": title, "label": label, "chart": chart, "ticks": ticks, "rows": rows}

    def by_minute(self) -> Iterator[dict[str, Any]]:
        if not any(row["has_course"] for _, row in self._trials):
            return
        switches: defaultdict[str, list[float]] = defaultdict(list)
        for line, row in self._trials:
            switches[line] += row["switched_on"]
        phases = {
            tuple((own["phase"], own["from_s"] / 60, own["to_s"] / 60) for own in row["phases"])
            for _, row in self._trials
        }
        shared = next(iter(phases)) if len(phases) == 1 else ()
        longest = max(len(row["minutes"]) for _, row in self._trials)
        for title, label, cells in self._measures(_BY_MINUTE, "minutes"):
            lines: defaultdict[str, list[tuple[float, float]]] = defaultdict(list)
            for line, at in ((line, at) for line in self._lines for at in range(longest)):
                if people := [own[key] for own in cells.values() if (key := f"{line}/{at}") in own]:
                    lines[line].append((at + 0.5, fmean(people)))
            chart = time_course(lines, label, shared, switches, self._is_synthetic)
            yield {"title": title, "label": label, "chart": chart}

    def _measures(self, measures: Iterable[str], parts: str) -> Iterator[tuple[str, str, Any]]:
        titles, columns = codebook.chart_titles() | _TITLES, codebook.columns("phases")
        for measure in measures:
            cells = person_means(
                (row["who"], f"{line}/{at}", part.get(measure))
                for line, row in self._trials
                for at, part in enumerate(row[parts])
            )
            values = [value for means in cells.values() for value in means.values()]
            if values and (measure != "automated_share" or any(values)):
                unit = columns[measure].unit if measure in columns else ""
                yield titles[measure], labelled(titles[measure], unit) + self._pooled, cells
