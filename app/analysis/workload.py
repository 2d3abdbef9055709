"""Interaction, neglect and wait times (Cummings et al. 2007), as read from a trial's episodes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from app.analysis.durations import Duration, mean_until_served, restricted_mean
from sim.episodes import Episode, Episodes
from sim.spells import share_of


class Need(NamedTuple):
    """A spell in which a vehicle waits at a target or has a threatened route."""

    event: int  # the index of the one that began it
    from_ms: int
    until_ms: int


class Delay(NamedTuple):
    """How long a need went without attention."""

    from_ms: int
    duration: Duration
    queued_s: float  # the part in which the operator was at work on other vehicles
    served_in: Episode | None


@dataclass
class VehicleWorkload:
    """One vehicle's share of the operator."""

    interactions: list[Episode]
    neglects: list[tuple[int, Duration]] = field(default_factory=list)  # with when each began
    delays: list[Delay] = field(default_factory=list)

    def begun_in(self, span: range) -> "VehicleWorkload":
        return VehicleWorkload(
            [run for run in self.interactions if run.from_ms in span],
            [neglect for neglect in self.neglects if neglect[0] in span],
            [delay for delay in self.delays if delay.from_ms in span],
        )


def workload_of(episodes: Episodes, vehicle: int) -> VehicleWorkload:
    result = VehicleWorkload([run for run in episodes.interactions if run.vehicle == vehicle])
    automated = [done for done in episodes.automated if done.vehicle == vehicle]
    # An absence ends a spell of neglect or waiting, as work does, but it serves nothing.
    absences = [absence for absence in episodes.absences if absence.vehicle == vehicle]
    needs, left_ms = list(_needs(episodes, vehicle)), 0
    handlings = sorted(result.interactions + automated + absences, key=lambda e: e.index)
    for handling in (*handlings, None):
        back_ms = max(left_ms, handling.from_ms if handling else episodes.end_ms)
        serving = None if handling in absences else handling
        # A need that outlives the last handling counts from the end of that.
        due = [
            (max(need.from_ms, left_ms), need.until_ms)
            for need in needs
            if need.until_ms > left_ms and (handling is None or need.event < handling.index)
        ]
        needed_ms = due[0][0] if due else back_ms
        if due or needed_ms > left_ms or not absences:
            neglect = Duration((needed_ms - left_ms) / 1000, is_cut_short=not due)
            result.neglects.append((left_ms, neglect))
        for since_ms, gone_ms in due:
            served_in, until_ms = serving if gone_ms >= back_ms else None, min(gone_ms, back_ms)
            queued_ms = sum(
                max(0, min(run.until_ms, until_ms) - max(run.from_ms, since_ms))
                for run in episodes.interactions
            )
            duration = Duration((until_ms - since_ms) / 1000, is_cut_short=served_in is None)
            result.delays.append(Delay(since_ms, duration, queued_ms / 1000, served_in))
        if handling:
            left_ms = max(left_ms, handling.until_ms)
    return result


def workload(
    shares: Sequence[VehicleWorkload], span: range, length_ms: int
) -> dict[str, float | None]:
    """The measures of these vehicles together, within a span of mission time of this length."""
    runs = [(run.from_ms, run.until_ms) for share in shares for run in share.interactions]
    shares = [share.begun_in(span) for share in shares]
    interactions = [run for share in shares for run in share.interactions]
    delays = [delay for share in shares for delay in share.delays]
    interaction_s = mean_until_served(interactions)
    neglect_s = restricted_mean(neglect for share in shares for _, neglect in share.neglects)
    delay_s = restricted_mean(delay.duration for delay in delays)

    def fan_out(waited_s: float) -> float | None:
        if neglect_s is None or interaction_s is None or not interaction_s + waited_s:
            return None
        return neglect_s / (interaction_s + waited_s) + 1

    row = {
        "interactions": len(interactions),
        "utilisation": share_of(runs, span.start, span.start + length_ms),
        "interaction_time_s": interaction_s,
        "neglect_time_s": neglect_s,
        "fan_out": fan_out(0),
        "fan_out_with_waits": fan_out(delay_s or 0),
    }
    if delay_s is None:
        return row | dict.fromkeys(("wait_queued_s", "wait_unnoticed_s", "wait_time_s"))
    total_s = sum(delay.duration.seconds for delay in delays)
    queued_s = delay_s * sum(delay.queued_s for delay in delays) / total_s if total_s else 0.0
    serving_s = mean_until_served(delay.served_in for delay in delays if delay.served_in)
    return row | {
        "wait_queued_s": queued_s,
        "wait_unnoticed_s": max(0.0, delay_s - queued_s),
        "wait_time_s": delay_s + (serving_s or 0),
    }


def _needs(episodes: Episodes, vehicle: int) -> Iterator[Need]:
    """Yield a vehicle's needs. A wait and a threat that overlap are one."""
    spells = [Need(w.index, w.from_ms, w.until_ms) for w in episodes.waits if w.vehicle == vehicle]
    spells += [
        Need(t.index, t.from_ms, episodes.end_ms if t.cleared_ms is None else t.cleared_ms)
        for t in episodes.threats
        if t.vehicle == vehicle
    ]
    need = None
    for spell in sorted(spells):
        if need and spell.from_ms < need.until_ms:
            need = need._replace(until_ms=max(need.until_ms, spell.until_ms))
            continue
        if need:
            yield need
        need = spell
    if need:
        yield need
