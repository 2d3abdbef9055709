"""A trial's causal features as a table, with the outcomes that followed."""

from typing import Any, NamedTuple

import numpy as np
import polars as pl

from app.common.errors import Refusal
from app.common.files.reading import read_toml
from app.common.paths import ASSETS
from app.models.inferring import Surroundings
from hmm.feature_table import COLUMNS, NAMES, feature_values
from hmm.grammar.actions import actions
from hmm.grammar.moments import moments
from hmm.grammar.outcomes import outcomes_of
from hmm.inference.outlook import FIX_S
from hmm.moments import Stretch, last_of_each_second
from hmm.outcomes import Outcomes
from sim.core.events import TimedEvent, VehicleAdded


class PastTrial(NamedTuple):
    """A whole trial, as a model gets it to learn from."""

    trial_id: int
    participant: str | None
    events: list[TimedEvent]
    known: Surroundings

    def features(self, by: str = "action") -> pl.DataFrame:
        """Give a row for each vehicle: at the start and after each action, or at each second."""
        if by not in ("action", "second"):
            raise Refusal(f'by: should be "action" or "second", not {by!r:.40}')
        every, outcomes = moments(self.events, self.known.hazards), outcomes_of(self.events)
        acted = np.array([at for at, moment in enumerate(every) if moment.step], dtype=int)
        times_ms = np.array([moment.time_ms for moment in every])
        if by == "action":
            rows = np.concatenate(([0], acted))
            at_ms = times_ms[rows]
        else:
            rows = last_of_each_second(times_ms, outcomes.end_ms)
            at_ms = 1000 * np.arange(len(rows))
        values = feature_values(Stretch.of([every[at] for at in rows], *self.known[1:]))
        fleet = [own.event.vehicle for own in self.events if isinstance(own.event, VehicleAdded)]
        place = pl.DataFrame(
            {"time_s": at_ms.repeat(len(fleet)) / 1000, "vehicle": fleet * len(rows)}
        )
        following = acted.searchsorted(rows, "right")
        ahead = self._next_action(following, at_ms, fleet)
        ahead |= _of_the_needs(outcomes, values.shape[:2]) if by == "second" else {}
        return place.select(
            pl.lit(self.trial_id, pl.Int64).alias("trial_id"),
            pl.lit(self.participant, pl.String).alias("participant"),
            pl.all(),
        ).hstack(
            [
                *pl.from_numpy(values.reshape(-1, len(COLUMNS)), COLUMNS, orient="row"),
                *pl.DataFrame(ahead, nan_to_null=True).cast(
                    {n: pl.Int8 for n in _FLAGS if n in ahead}
                ),
            ]
        )

    def _next_action(
        self, following: np.ndarray, at_ms: np.ndarray, fleet: list[int]
    ) -> dict[str, Any]:
        done = actions(self.events)
        symbols = pl.Series([*(own.symbol for own in done), None], dtype=pl.String)
        done_ms = np.array([*(own.time_ms for own in done), np.nan])
        on_one = np.array([at for at, own in enumerate(done) if own.vehicle], dtype=int)
        vehicles = np.array([*(done[at].vehicle for at in on_one), np.nan], dtype=float)
        vehicle = vehicles[on_one.searchsorted(following), None]
        return {
            "y_next": np.where(np.isnan(vehicle), np.nan, vehicle == fleet).ravel(),
            "y_action": symbols.gather(following.repeat(len(fleet))),
            "y_gap_s": ((done_ms[following] - at_ms) / 1000).repeat(len(fleet)),
        }


_FLAGS = "y_next", "y_served", "y_fix"


def _of_the_needs(outcomes: Outcomes, shape: tuple[int, ...]) -> dict[str, np.ndarray]:
    wait_s, served, fix = np.full((3, *shape), np.nan)
    waits, threats = outcomes.waits, outcomes.threats
    wait_s[waits.second, waits.row], served[waits.second, waits.row] = waits.until_s, waits.served
    has_time = 1000 * (threats.second + FIX_S) <= outcomes.end_ms
    is_fixed = threats.served & (threats.until_s <= FIX_S)
    fix[threats.second, threats.row] = np.where(has_time, is_fixed, np.nan)
    return {"y_wait_s": wait_s.ravel(), "y_served": served.ravel(), "y_fix": fix.ravel()}


def feature_columns() -> pl.DataFrame:
    """Describe every column of the table."""
    book = read_toml(ASSETS / "features.toml")
    rows = [(column, "place", meaning) for column, meaning in book["place"].items()]
    for column, name in zip(COLUMNS, map(str.lower, NAMES), strict=True):
        clock, _, fades = name.rpartition(", ")
        family, _, which = name.partition(": ")
        if name in book["features"]:
            meaning = book["features"][name]
        elif clock in book["clocks"]:
            way = "before" if clock.startswith("until") else "since"
            meaning = (
                f"exp(−t / {fades}), where t is the time {way} {book['clocks'][clock]}; else 0."
            )
        else:
            meaning = book["families"][family].format(which)
        rows.append((column, "feature", meaning))
    rows += [(column, "outcome", meaning) for column, meaning in book["outcomes"].items()]
    return pl.DataFrame(rows, ["column", "role", "meaning"], orient="row")
