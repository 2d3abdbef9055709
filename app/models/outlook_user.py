"""The user model that takes from the outlook model whom to serve, and when."""

from math import ceil, dist

import numpy as np

from hmm.grammar.moments import MomentReader
from hmm.inference.gaps import survival
from hmm.inference.outlook import OutlookFilter, OutlookModel
from hmm.model import Array
from hmm.moments import VEHICLE, Facts, Moment, Stretch
from sim.core import commands as cmd
from sim.core.events import TimedEvent
from sim.core.streams import stream
from sim.core.view import Vehicle, View
from sim.operators.interfaces import Decision
from sim.operators.planning.assignment import closest_pairs, redirect
from sim.operators.planning.detours import detours
from sim.operators.users.gestures import Click
from sim.operators.users.profiles import OutlookProfile, RichProfile, Urges
from sim.operators.users.rich_user import RichUser

WORK = tuple(Urges.model_fields)
_COLUMNS = [
    VEHICLE.at[name]
    for name in ("waiting", "threatened", "travelling", "bare goal", "idle", "disabled", "current")
]


def rates_of_work(follower: OutlookFilter, moments: list[Moment]) -> Array:
    """Give the model's rate of acting on each vehicle, for each kind of work that it could have.

    The shape is (moments, vehicles, WORK), and the unit is per second.
    """
    stretch = Stretch.of(moments)
    outlooks = follower.follow(stretch)
    shares, log_medians, spreads = outlooks.gap.swapaxes(0, 1)
    per_s = -np.log((shares * survival(0.0, log_medians, spreads)).sum(axis=1))  # over a second
    facts = np.moveaxis(Facts.of(stretch.facts).vehicles[..., _COLUMNS], -1, 0)
    waiting, threatened, travelling, bare, idle, disabled, current = facts
    could = waiting, threatened * (travelling + bare), travelling + bare + idle
    possible = np.stack([*could, (1 - disabled) * (1 - current)], axis=-1)
    return np.asarray(possible * (per_s[:, None] * outlooks.next)[..., None])


class OutlookUser(RichUser):
    """Starts work at the model's rates, scaled to one person, and does it with their gestures."""

    def __init__(self, profile: OutlookProfile, model: OutlookModel, seed: int, name: str) -> None:
        super().__init__(RichProfile(pauses=profile.pauses, choices=profile.choices), seed, name)
        self._urges = np.array([getattr(profile.urges, work) for work in WORK])
        self._filter = OutlookFilter(model)
        self._reader: MomentReader | None = None
        self._unread: list[TimedEvent] = []
        self._timing = stream(seed, "operator", name, "timing")
        self._rates = np.zeros((1, len(WORK)))
        # Work starts when the rate, summed over free time, has used this draw up.
        self._patience = self._timing.expovariate(1)
        self._free_since_ms: int | None = None

    def notice(self, timed: TimedEvent) -> None:
        self._unread.append(timed)

    def _begin(self, clicks: list[Click]) -> Decision:
        self._free_since_ms = None
        return super()._begin(clicks)

    def _between_jobs(self, view: View) -> Decision:
        now_ms = view.now_ms
        if self._free_since_ms is not None:
            self._patience -= self._rates.sum() * (now_ms - self._free_since_ms) / 1000
        self._free_since_ms = now_ms
        self._catch_up(view)
        total = self._rates.sum()
        if self._patience <= 0 and total:
            self._patience = self._timing.expovariate(1)
            chosen = self._timing.choices(range(self._rates.size), self._rates.ravel().tolist())[0]
            row, work = divmod(chosen, len(WORK))
            return self._begin(self._clicks_for(view, view.vehicles[row + 1], WORK[work]))
        due_ms = ceil(1000 * self._patience / total) if total > 1e-9 else 1000
        return Decision(patience_ms=max(1, min(due_ms, 1000 - now_ms % 1000)))

    def _catch_up(self, view: View) -> None:
        self._reader = reader = self._reader or MomentReader(view.scenario.hazards)
        reads = [*reader.read(self._unread), *reader.advance(view.now_ms)]
        self._unread = []
        if moments := [read for read in reads if isinstance(read, Moment)]:
            self._rates = rates_of_work(self._filter, moments)[-1] * self._urges

    def _clicks_for(self, view: View, vehicle: Vehicle, work: str) -> list[Click]:
        """Spell the work out. Where there is nothing to be done, it only looks."""
        commands: tuple[cmd.Command, ...] = ()
        if work == "engage":
            commands = (cmd.Engage(vehicle.number),)
        elif work == "detour":
            commands = next((advice.commands for advice in detours(view, [vehicle])), ())
        elif work == "goal":
            commands = _better_goal(view, vehicle)
        return self._gestures.spell(view, commands) or list(
            self._gestures.open_menu(vehicle.number)
        )


def _better_goal(view: View, vehicle: Vehicle) -> tuple[cmd.Command, ...]:
    """Send it to the nearest free target if that is nearer, or else as the expert would."""
    here = view.position(vehicle)
    free = [t for t in view.targets.values() if not (t.vehicle or t.unfit_for(vehicle.kind))]
    nearest = min(free, key=lambda target: dist(here, target.place), default=None)
    if nearest and (
        not vehicle.target or dist(here, nearest.place) < dist(here, vehicle.route[-1].place)
    ):
        return (cmd.SetGoal(vehicle.number, nearest.place),)
    wanted = closest_pairs(view)
    is_moved = wanted.get(vehicle.number, vehicle.target) != vehicle.target
    advice = redirect(view, vehicle.number, wanted) if is_moved else None
    return advice.commands if advice else ()
