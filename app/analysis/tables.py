"""The database as tidy data frames. The export and the Python interface both come from here."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from app.analysis import estimate_tables, event_tables, instrument_tables
from app.analysis.each_trial import each_trial
from app.analysis.study_tables import STUDY_TABLES, WHO, ReadSession, read_sessions, study_rows
from app.analysis.trial_data import TrialData
from app.common import codebook
from app.common.codebook import Row
from app.common.progress import Track
from app.store.listing import StoredTrial
from app.store.reader import Reader
from hmm.grammar.actions import actions

Schema = dict[str, Any]

_TYPES: dict[str, Any] = {"int": pl.Int64, "float": pl.Float64, "text": pl.String}
_BATCH_TRIALS = 20
# A table that is not made below is exported as it is stored, with these columns renamed or scaled.
_STORED_AS = {"index": ("seq", None), "time_s": ("time_ms", 1e3), "clock_s": ("clock_us", 1e6)}


class Tables:
    def __init__(self, reader: Reader, chosen: list[StoredTrial] | None = None) -> None:
        """With `chosen`, the tables hold only those trials and their sessions."""
        self._reader, self.trials = reader, reader.usable_trials if chosen is None else chosen
        wanted = {trial.session_id for trial in self.trials}
        self.sessions = sessions = [
            own
            for own in read_sessions(reader)
            if chosen is None or own.session.session_id in wanted
        ]
        self._study_rows = [
            (name, row)
            for name, row in study_rows(reader, sessions, reader.usable_trials)
            if chosen is None or "session_id" in row
        ]
        keys = [name for trial in self.trials for name in trial.conditions or ()]
        columns = (column for _, row in self._study_rows for column in row)
        keys += [name.removeprefix("factor_") for name in columns if name.startswith("factor_")]
        self.factors = list(dict.fromkeys(keys))
        self._places = self._places_in_sessions(sessions)

    def schema(self, table: str) -> Schema:
        return {name: _TYPES[c.type] for name, c in codebook.columns(table, self.factors).items()}

    def batches(
        self, names: Collection[str], track: Track = iter
    ) -> Iterator[tuple[str, pl.DataFrame]]:
        """Every table in pieces, a few trials at a time, so that memory stays flat."""
        waiting: defaultdict[str, list[Row]] = defaultdict(list)
        for name, row in self._study_rows:
            waiting[name].append({k: v for k, v in row.items() if k != "label"})  # the report's
        for session, *_, records in self.sessions:
            who = dict(zip(WHO, session[:4], strict=True))
            for name, row in instrument_tables.of_steps(session.session_id, who, records):
                waiting[name].append(row)
            for frame in instrument_tables.step_gaze(
                session.session_id, records if "step_gaze" in names else ()
            ):
                yield "step_gaze", _as_table(frame, self.schema("step_gaze"))
        triggers = waiting.pop("triggers", [])
        # Samples are many and need no work, so they do not pass through other processes.
        schemas = {name: self.schema(name) for name in names if name not in STUDY_TABLES}
        of_samples = {name: schemas.pop(name) for name in names if name in ("gaze", "channels")}
        each_ms = 50 if "signals" in names else 15
        made = each_trial(self._reader, self.trials, partial(_tables_of, schemas), track, each_ms)
        for count, (trial, tables) in enumerate(zip(self.trials, made, strict=True), 1):
            tables |= _tables_of(of_samples, TrialData(self._reader, trial))
            for name, table in tables.items():
                if isinstance(table, pl.DataFrame):
                    yield name, table
                else:
                    own = self._places.get(trial.trial_id, {}) if name == "trials" else {}
                    waiting[name] += [{"trial_id": trial.trial_id} | row | own for row in table]
            triggers += waiting.pop("triggers", [])
            if count % _BATCH_TRIALS == 0:
                yield from self._frames(names, waiting)
        # Those of a session's trials go in among those of its other steps.
        waiting["triggers"] = sorted(triggers, key=lambda r: (r["session_id"] or 0, r["sent_utc"]))
        yield from self._frames(names, waiting)

    def whole(self, names: Collection[str]) -> dict[str, pl.DataFrame]:
        pieces: dict[str, list[pl.DataFrame]] = {name: [] for name in names}
        for name, frame in self.batches(names):
            pieces[name].append(frame)
        return {name: pl.concat(frames, rechunk=True) for name, frames in pieces.items()}

    def _frames(
        self, names: Collection[str], waiting: dict[str, list[Row]]
    ) -> Iterator[tuple[str, pl.DataFrame]]:
        for name in names:
            rows, schema = waiting.pop(name, []), self.schema(name)
            if unknown := set().union(*rows) - schema.keys():
                raise KeyError(f"{name}: the codebook lacks {', '.join(sorted(unknown))}")
            columns = {key: [row.get(key) for row in rows] for key in schema}
            yield name, pl.DataFrame(columns, schema)

    def _places_in_sessions(self, sessions: list[ReadSession]) -> dict[int, Row]:
        known = {session.session_id: (session.order_number, plan) for session, plan, *_ in sessions}
        attempts: Counter[tuple[int, int]] = Counter()
        places: dict[int, Row] = {}
        for trial in self._reader.usable_trials:
            if trial.session_id and trial.session_id in known and trial.step:
                order, plan = known[trial.session_id]
                attempts[trial.session_id, trial.step] += 1
                position = plan.position(trial.step)
                attempt = attempts[trial.session_id, trial.step]
                places[trial.trial_id] = {"order": order, "position": position, "attempt": attempt}
                places[trial.trial_id]["visit"] = plan.steps[trial.step - 1].visit
        return places


def _tables_of(schemas: dict[str, Schema], data: TrialData) -> dict[str, list[Row] | pl.DataFrame]:
    """Make one trial's part of each of these tables."""
    tables: dict[str, list[Row] | pl.DataFrame] = {}
    for name in {"trials"} & schemas.keys() if data.trial.status == "damaged" else schemas:
        if make := _DERIVED.get(name):
            tables[name] = list(make(data))
        elif frame_of := _FRAMES.get(name):
            frame = frame_of(data)
            trial_ids = pl.Series("trial_id", np.full(frame.height, data.id))
            tables[name] = _as_table(frame.hstack([trial_ids]), schemas[name])
        else:
            tables[name] = _stored(data, name, schemas[name])
    return tables


def _as_table(frame: pl.DataFrame, schema: Schema) -> pl.DataFrame:
    return pl.DataFrame([frame[name].cast(kind) for name, kind in schema.items()])


def _stored(data: TrialData, name: str, schema: Schema) -> pl.DataFrame:
    sources = [_STORED_AS.get(column, (column, None)) for column in schema]
    rows = data.reader.tuples(name, data.id, [stored for stored, _ in sources])
    columns = []
    for at, ((column, kind), (_, per_s)) in enumerate(zip(schema.items(), sources, strict=True)):
        cells = [row[at] for row in rows]
        columns.append(pl.Series(column, np.array(cells) / per_s if per_s else cells, kind))
    return pl.DataFrame(columns)


def _vehicles(data: TrialData) -> Iterator[Row]:
    for number, tally in data.measured.vehicles.items():
        yield {"vehicle": number, "kind": tally.kind} | data.measured.of_vehicle(number)


def _actions(data: TrialData) -> Iterator[Row]:
    for index, (time_ms, symbol, vehicle, assisted) in enumerate(actions(data.events)):
        row: Row = {"index": index, "time_s": time_ms / 1000, "symbol": symbol, "vehicle": vehicle}
        yield row | {"assisted": int(assisted)}


def _alerts(data: TrialData) -> Iterator[Row]:
    for index, (time_ms, sign, level) in enumerate(data.alerts):
        yield {"index": index, "time_s": time_ms / 1000, "sign": sign, "level": level}


def _state_shares(data: TrialData) -> Iterator[Row]:
    time_ms: Counter[int] = Counter()
    for start_ms, end_ms, state in data.spells():
        time_ms[state] += end_ms - start_ms
    for state, name in enumerate(data.model.state_names if time_ms.total() else ()):
        share = time_ms[state] / time_ms.total()
        yield {"model": data.model.name, "state": state + 1, "state_name": name, "share": share}


# Each gives a trial's rows of the codebook's table of that name.
_DERIVED: dict[str, Callable[[TrialData], Iterable[Row]]] = {
    "trials": lambda data: [data.row()],
    "vehicles": _vehicles,
    "actions": _actions,
    "alerts": _alerts,
    "state_shares": _state_shares,
    "visual_tasks": lambda data: event_tables.visual_tasks(data.events, data.shown_s),
    "suggestions": lambda data: event_tables.suggestions(data.events, data.shown_s),
    "probes": lambda data: data.probes.rows,
    "switches": lambda data: event_tables.switches(data.events),
    "phases": lambda data: data.phases,
    "fixations": instrument_tables.fixations,
    "layout": instrument_tables.layout,
    "presentations": instrument_tables.presentations,
    "triggers": instrument_tables.triggers,
}
# The same, for the long tables that come as whole frames.
_FRAMES: dict[str, Callable[[TrialData], pl.DataFrame]] = {
    "estimates": estimate_tables.estimates,
    "signals": estimate_tables.signals,
    "outlook": estimate_tables.outlook,
    "slow_states": estimate_tables.slow_states,
    "gaze": instrument_tables.gaze,
    "channels": instrument_tables.channels,
}
