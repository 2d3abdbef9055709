"""A trial's estimates and signals as tables, made a column at a time."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from app.analysis.outlook_by_second import outlook_columns, standing
from app.analysis.trial_data import TrialData
from app.models.estimates import Estimate, Outlook
from app.trial.signal_names import OF_GAZE
from app.trial.signals import each_second, signal_names
from hmm.moments import last_of_each_second

_NONE_DUE = (None, None, None)


def estimates(data: TrialData) -> pl.DataFrame:
    column = data.estimate_column
    due_s = np.array([own or _NONE_DUE for own in column("due_s")], dtype=float).reshape(-1, 3)
    columns = {
        "index": np.arange(len(due_s)),
        "time_s": np.array(column("time_ms")) / 1000,
        "cause": pl.Series(column("cause"), dtype=pl.String),
        "action_index": pl.Series(column("action_index"), dtype=pl.Int64),
        "surprise_bits": pl.Series(column("surprise_bits"), dtype=pl.Float64),
    } | dict(zip(("due_low_s", "due_s", "due_high_s"), due_s.T, strict=True))
    frame = pl.DataFrame(columns, nan_to_null=True)
    return _row_per_state(frame, column("probabilities"), data.model.state_names)


def slow_states(data: TrialData) -> pl.DataFrame:
    chances = standing(data, "slow_states")
    seconds = pl.DataFrame({"time_s": np.arange(len(chances))})
    return _row_per_state(seconds, chances, data.model.slow_state_names)


def outlook(data: TrialData) -> pl.DataFrame:
    """Give a row for each whole second and vehicle; none for a model without an outlook."""
    fleet, states = sorted(data.measured.vehicles), standing(data, "state")
    names = pl.Series(data.model.state_names or [None], dtype=pl.String)
    columns = {
        "time_s": np.arange(len(states)).repeat(len(fleet)),
        "vehicle": np.tile(np.array(fleet, dtype=int), len(states)),
        "state": names.gather(np.array(states, dtype=int).repeat(len(fleet))),
    } | {name: values.ravel() for name, values in outlook_columns(data).items()}
    return pl.DataFrame(columns, nan_to_null=True)


def signals(data: TrialData) -> pl.DataFrame:
    """Give a row for each whole second and signal that has a value then."""
    seconds = list(each_second(data.model, data.events, _for_signals(data)))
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


def _for_signals(data: TrialData) -> list[Estimate | None]:
    """Give the estimate that stood at each whole second, with only what signals need."""
    found: list[Estimate | None] = [None] * (data.length_ms // 1000 + 1 if data.events else 0)
    if not (times_ms := data.estimate_column("time_ms")):
        return found
    chances, slow, stored = map(data.estimate_column, ("probabilities", "slow_states", "outlook"))
    until_ms = times_ms[-1] if data.filter_failed else data.length_ms
    for second, at in enumerate(last_of_each_second(np.array(times_ms), until_ms).tolist()):
        if at >= 0:  # a user's model may have given its first answer a moment late
            ahead = stored[at] and Outlook.from_stored(stored[at])
            found[second] = Estimate(
                times_ms[at], "event", 0, 0, chances[at], [], None, None, None, slow[at], ahead
            )
    return found


def _row_per_state(frame: pl.DataFrame, chances: list[Any], names: Sequence[str]) -> pl.DataFrame:
    state = np.tile(np.arange(len(names)), len(frame))
    return frame[np.arange(len(frame)).repeat(len(names))].hstack(
        [
            pl.Series("probability", np.array(chances if names else [], dtype=float).ravel()),
            pl.Series("state", state + 1),
            pl.Series("state_name", names, dtype=pl.String).gather(state),
        ]
    )
