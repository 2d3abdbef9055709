"""The chosen trials as one experiment: its plan, factors, exclusions and measures."""

from collections import Counter
from collections.abc import Callable, Iterator
from functools import cached_property, partial

from app.analysis import conditions
from app.analysis.each_trial import each_trial
from app.analysis.exclusions import reasons_to_exclude
from app.analysis.ratings import Series, rating_series
from app.analysis.selection import TrialSelection
from app.analysis.statistics.design import Cells, Factor, Observation
from app.analysis.study_tables import read_sessions, study_rows
from app.analysis.trial_data import TrialData
from app.common import codebook
from app.common.codebook import Row
from app.common.errors import Refusal
from app.common.progress import Track
from app.store.listing import StoredTrial
from app.store.reader import Reader
from app.store.sessions import StoredSession
from app.study.analysis_plan import AnalysisPlan, matching, phase_factor

# Where these are 0 throughout, there is nothing to show.
_ONLY_IF_USED = ("suggestions_automatic", "automated_share", "cues")


def _nothing_more(data: TrialData) -> Row:
    return {}


def _row(more: Callable[[TrialData], Row], data: TrialData) -> Row:
    return data.row() | {"phases": data.phases} | more(data)


class Results:
    def __init__(
        self,
        reader: Reader,
        chosen: TrialSelection,
        track: Track = iter,
        more: Callable[[TrialData], Row] = _nothing_more,
    ) -> None:
        """Read the trials. `more` adds to each one's row while its events are at hand."""
        self.reader, self.chosen = reader, chosen
        self.sessions = [s for s in read_sessions(reader) if s.session.study in chosen.datasets]
        self.studies = conditions.protocols(reader, [own.session for own in self.sessions])
        self.planned_by = self._first_session()
        first = conditions.protocols(reader, [self.planned_by] if self.planned_by else [])
        self.plan = next((own.analysis for own in first.values()), AnalysisPlan())

        self.trials: list[Row] = []
        self.excluded: list[Row] = []
        for row in self._read(track, more):
            (self.excluded if row["excluded"] else self.trials).append(row)
        if not self.trials:
            example = f"trial {self.excluded[0]['trial_id']}: {self.excluded[0]['excluded']}"
            raise Refusal(f"{reader.path}: the study's rules exclude every trial ({example})")
        self.is_synthetic = any(row["source"] == "simulated" for row in self.trials)
        self.missions = [row for row in self.trials if row["purpose"] == "mission"] or self.trials
        people = [(row["who"], row["levels"]) for row in self.missions]
        self.factors = conditions.factors_of(people, self.studies)
        self.tested = [row for row in self.missions if self._is_in_a_cell(row)]

    def _first_session(self) -> StoredSession | None:
        """Find the session whose study file counts as the plan. A pilot's yields to a real one."""
        kinds = {trial.person[1] for trial in self.chosen.trials}
        sessions = [own.session for own in self.sessions if own.session.kind in kinds]
        first = min(sessions, key=lambda own: (own.kind != "real", own.started_utc), default=None)
        return first if len(self.chosen.datasets) == 1 else None

    def _read(self, track: Track, more: Callable[[TrialData], Row]) -> Iterator[Row]:
        in_cells = conditions.with_visits(self.chosen, self.sessions)
        names, is_pooled = conditions.condition_names(in_cells, self.studies), self._is_pooled
        self._condition_order = list(dict.fromkeys(names.values()))
        failed = Counter(
            own.session.session_id
            for own in self.sessions
            for mark in own.marks.values()
            if mark.status == "failed"
        )
        plans = {own.session.session_id: own.plan for own in self.sessions}
        rows = each_trial(self.reader, self.chosen.trials, partial(_row, more), track)
        for trial, in_cell, row in zip(self.chosen.trials, in_cells.trials, rows, strict=True):
            row |= {"condition": names[trial.trial_id], "who": self._who(trial)}
            row["conditions"] = in_cell.conditions or {}
            row["levels"] = conditions.levels_of(in_cell, is_pooled)
            plan = plans.get(trial.session_id or 0)
            row["position"] = plan.position(trial.step) if plan and trial.step else None
            reasons = reasons_to_exclude(row, failed[trial.session_id or 0], self.plan.exclude)
            yield row | {"excluded": "; ".join(reasons)}

    @property
    def _is_pooled(self) -> bool:
        return len(self.chosen.datasets) > 1

    def _who(self, trial: StoredTrial) -> str:
        """Name a trial's person. The ID alone is shared by datasets, rehearsals and pilots."""
        name = trial.participant or f"trial {trial.trial_id}"
        marks = [trial.dataset] if self._is_pooled else []
        if (kind := trial.person[1]) != "real":
            marks.append(kind)
        return name + "".join(f" ({mark})" for mark in marks)

    def _is_in_a_cell(self, row: Row) -> bool:
        return all(row["levels"].get(factor.name) in factor.levels for factor in self.factors)

    @cached_property
    def conditions(self) -> list[str]:
        met = {row["condition"] for row in self.trials}
        return [name for name in self._condition_order if name in met]

    @cached_property
    def stored(self) -> list[StoredTrial]:
        """Every trial of these datasets, chosen or not."""
        return [own for own in self.reader.usable_trials if own.dataset in self.chosen.datasets]

    @cached_property
    def _study_rows(self) -> list[tuple[str, Row]]:
        rows = study_rows(self.reader, self.sessions, self.stored)
        return [(name, row) for name, row in rows if row["dataset"] in self.chosen.datasets]

    def study_table(self, name: str) -> list[Row]:
        return [row for table, row in self._study_rows if table == name]

    @cached_property
    def series(self) -> list[Series]:
        """Every measure that has a value: those that are charted or primary, and the scales."""
        own = [self.of_the_trials(name) for name in self._wanted()]
        by_id = {trial.trial_id: trial for trial in self.stored}
        scores = self.study_table("scores")
        scales = rating_series(scores, self.trials, by_id, [each.title for each in own])
        return [
            each for each in (*own, *scales) if any(v is not None for _, v in each.observations)
        ]

    def _wanted(self) -> Iterator[str]:
        charted = codebook.chart_titles()
        for name in dict.fromkeys([*charted, *codebook.measure_titles()]):
            is_used = name not in _ONLY_IF_USED or any(row.get(name) for row in self.trials)
            if (name in charted and is_used) or matching(name, self.plan.primary):
                yield name

    def of_the_trials(self, name: str) -> Series:
        _, unit, meaning = codebook.columns("trials")[name]
        observations = [(row, row.get(name)) for row in self.trials]
        return Series(codebook.measure_titles()[name], unit, meaning, observations, name, (name,))

    def is_primary(self, series: Series) -> bool:
        return any(series.is_called(name) for name in self.plan.primary)

    def cells(self, series: Series) -> Cells:
        return Cells.of(self.observations(series), self.factors)

    def observations(self, series: Series) -> list[Observation]:
        tested = {row["trial_id"] for row in self.tested}
        return [
            Observation(row["who"], row["levels"], value)
            for row, value in series.observations
            if value is not None and row["trial_id"] in tested
        ]

    @cached_property
    def phase(self) -> Factor | None:
        """The phases as a factor, if every trial has the same ones."""
        met = [dict.fromkeys(own["phase"] for own in row["phases"]) for row in self.tested]
        if not met or len(met[0]) < 2 or any(own != met[0] for own in met):
            return None
        return Factor(phase_factor(own.name for own in self.factors), tuple(met[0]), True)

    def cells_by_phase(self, series: Series) -> Cells | None:
        """Give a measure's cells with the phase as a factor. A total is taken per minute."""
        if not (self.phase and isinstance(column := series.source, str)):
            return None
        observations, is_total = [], codebook.is_total(column)
        for row, phase in ((own, phase) for own in self.tested for phase in own["phases"]):
            minutes = (phase["to_s"] - phase["from_s"]) / 60
            if minutes and (value := phase.get(column)) is not None:
                levels = row["levels"] | {self.phase.name: phase["phase"]}
                observations.append(
                    Observation(row["who"], levels, value / minutes if is_total else value)
                )
        cells = Cells.of(observations, [*self.factors, self.phase])
        return cells if self.phase.name in cells.design.levels else None
