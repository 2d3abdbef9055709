"""A trial's estimates as tables. Polars unpacks the stored JSON, many times quicker than Python."""

import numpy as np
import polars as pl

from app.analysis.trial_data import TrialData
from app.models.estimates import Estimate
from app.trial.signal_names import OF_GAZE
from app.trial.signals import each_second, signal_names
from hmm.learn.outlook_scores import BySecond
from hmm.moments import last_of_each_second

_NUMBERS, _ROWS = pl.List(pl.Float64), pl.List(pl.List(pl.Float64))
_OUTLOOK = pl.Struct({"next": _ROWS, "waits": _ROWS, "threats": _ROWS})
# What follows the vehicle in each row of a stored outlook.
_PARTS = {
    "next": ("next",),
    "waits": ("wait_low_s", "wait_s", "wait_high_s"),
    "threats": ("fix", "hazard_s", "risk"),
}


def estimates(data: TrialData) -> pl.DataFrame:
    schema = {
        "time_ms": pl.Int64, "cause": pl.String, "action_index": pl.Int64,
        "surprise_bits": pl.Float64, "due_s": pl.String, "probabilities": pl.String,
    }  # fmt: skip
    due = pl.col("due_s").str.json_decode(_NUMBERS).list
    frame = pl.DataFrame(data.estimate_rows(list(schema)), schema, orient="row").with_row_index()
    frame = frame.with_columns(
        time_s=(pl.col("time_ms") / 1000).round(6),
        due_low_s=due.get(0),
        due_s=due.get(1),
        due_high_s=due.get(2),
    )
    return _row_per_state(frame, "probabilities", data.model.state_names)


def slow_states(data: TrialData) -> pl.DataFrame:
    seconds = _each_second(data, "slow_states")
    return _row_per_state(seconds, "slow_states", data.model.slow_state_names)


def outlook(data: TrialData) -> pl.DataFrame:
    """Give a row for each whole second and vehicle; none for a model without an outlook."""
    seconds = _each_second(data, "outlook")
    parts = seconds["outlook"].str.json_decode(_OUTLOOK).struct.unnest()
    fleet = np.array(sorted(data.measured.vehicles), dtype=int)
    columns = {
        "time_s": np.arange(len(seconds)).repeat(len(fleet)),
        "vehicle": np.tile(fleet, len(seconds)),
    }
    for part, names in _PARTS.items():
        lengths = parts[part].list.len().to_numpy()
        cells = parts[part].explode().drop_nulls().explode().to_numpy().reshape(-1, 1 + len(names))
        rows = len(fleet) * np.arange(len(seconds)).repeat(lengths) + fleet.searchsorted(
            cells[:, 0]
        )
        for name, values in zip(names, cells[:, 1:].T, strict=True):
            columns[name] = np.full(len(fleet) * len(seconds), np.nan)
            columns[name][rows] = values
    known = pl.Series(data.model.state_names or [None], dtype=pl.String)
    states = known.gather(seconds["state"].gather(columns["time_s"]))
    return pl.DataFrame(columns, nan_to_null=True).with_columns(state=states)


def signals(data: TrialData) -> pl.DataFrame:
    """Give a row for each whole second and signal that has a value then."""
    times_ms = np.array([row[0] for row in data.estimate_rows(["time_ms"])])
    standing: list[Estimate | None] = [None] * (data.length_ms // 1000 + 1 if data.events else 0)
    if len(times_ms):  # a model that failed has none from then on
        until_ms = times_ms[-1] if data.filter_failed else data.length_ms
        chosen = last_of_each_second(times_ms, until_ms).tolist()
        standing[: len(chosen)] = data.estimates_at(chosen)
    seconds = list(each_second(data.model, data.events, standing))
    # What rests on an instrument is as it was known live, when its last samples had yet to come.
    derived = set(signal_names(data.model)) - set(OF_GAZE)
    for note in (n for n in data.notes if n.kind == "signals" and n.time_ms < 1000 * len(seconds)):
        seconds[note.time_ms // 1000] |= {k: v for k, v in note.data.items() if k not in derived}
    columns = {
        "time_s": np.arange(len(seconds)).repeat([len(own) for own in seconds]),
        "signal": pl.Series([name for own in seconds for name in own], dtype=pl.String),
        "value": np.array([value for own in seconds for value in own.values()], dtype=float),
    }
    return pl.DataFrame(columns)


def by_second(data: TrialData) -> BySecond | None:
    """Give the outlook as it is scored, if the trial has one up to its last event."""
    table = outlook(data)
    seconds = table["time_s"].n_unique()
    if not seconds or seconds <= data.events[-1].time_ms // 1000:
        return None
    names = data.model.state_names
    values = table.select("next", "fix", *_PARTS["waits"]).to_numpy().reshape(seconds, -1, 5)
    state = (
        table["state"].gather_every(values.shape[1]).cast(pl.Enum(names)).to_physical().fill_null(0)
    )
    return BySecond(values[..., 0], values[..., 2:], values[..., 1], state.to_numpy(), names)


def _each_second(data: TrialData, column: str) -> pl.DataFrame:
    """Take the estimate that stood at each whole second."""
    schema = {"time_ms": pl.Int64, "state": pl.Int64, column: pl.String}
    rows = data.estimate_rows(list(schema)) if data.model.has_outlook else []
    times_ms = np.array([row[0] for row in rows])
    # A user's model may have given its first answer a moment late.
    chosen = (
        [rows[max(0, at)] for at in last_of_each_second(times_ms, times_ms[-1])] if rows else []
    )
    return pl.DataFrame(chosen, schema, orient="row").with_row_index("time_s")


def _row_per_state(frame: pl.DataFrame, column: str, names: tuple[str, ...]) -> pl.DataFrame:
    frame = frame.with_columns(probability=pl.col(column).str.json_decode(_NUMBERS))
    frame = frame if names else frame.clear()
    frame = frame.drop(column).explode("probability")
    state = np.arange(len(frame)) % max(1, len(names))
    return frame.with_columns(
        state=state + 1, state_name=pl.Series(names, dtype=pl.String).gather(state)
    )
