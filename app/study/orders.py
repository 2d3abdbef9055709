"""Counterbalancing: which conditions a participant meets, and in what order."""

from collections.abc import Iterable, Mapping
from itertools import count, product
from typing import NamedTuple

from app.common.errors import Refusal, did_you_mean
from app.study.protocol import FactorLevel, Protocol
from sim.core.settings import as_text
from sim.core.streams import stream

Condition = dict[str, FactorLevel]  # by factor


class Order(NamedTuple):
    number: int  # from 1, as `reschu check` lists them
    between: Condition
    within: list[Condition]


def balanced_square(size: int) -> list[list[int]]:
    """Build Williams' design: each condition is equally often in each place and after each other.

    An odd size needs the square and its mirror image.
    """
    first = [(step + 1) // 2 if step % 2 else -(step // 2) % size for step in range(size)]
    rows = [[(condition + shift) % size for condition in first] for shift in range(size)]
    return rows if size % 2 == 0 or size == 1 else rows + [row[::-1] for row in rows]


def conditions(protocol: Protocol, varies: str) -> list[Condition]:
    factors = [factor for factor in protocol.factors if factor.varies == varies]
    names = [factor.name for factor in factors]
    crossed = product(*(factor.levels for factor in factors))
    return [dict(zip(names, levels, strict=True)) for levels in crossed]


def cycle_length(protocol: Protocol) -> int:
    """How many participants make the design balanced."""
    rows = (
        len(balanced_square(len(conditions(protocol, "within"))))
        if protocol.order == "latin"
        else 1
    )
    return len(conditions(protocol, "between")) * rows


def order_for(protocol: Protocol, slot: int, station: int = 1) -> Order:
    """The order for a station's `slot`th participant, counted from 0.

    Stations start at evenly spaced places in the cycle and each goes through all of it, so together
    they fill it without talking, and no order belongs to one station.
    """
    groups = conditions(protocol, "between")
    within = conditions(protocol, "within")
    cycle = cycle_length(protocol)
    place = (slot + (station - 1) * cycle // protocol.stations) % cycle
    row, group = divmod(place, len(groups))
    if protocol.order == "latin":
        within = [within[index] for index in balanced_square(len(within))[row]]
    elif protocol.order == "shuffled":
        stream(protocol.seed, "study", "order", station, slot).shuffle(within)
    return Order(place + 1, groups[group], within)


def next_slot(
    protocol: Protocol,
    in_use: Iterable[int],
    station: int = 1,
    groups: Mapping[str, str] | None = None,
) -> int:
    """Find the lowest free slot that is in these groups, given by factor.

    A dropout who came back shares one, and fills the next cycle's.
    """
    taken: set[int] = set()
    for slot in sorted(in_use):
        taken.add(next(s for s in count(slot, cycle_length(protocol)) if s not in taken))
    return next(
        slot
        for slot in count()
        if slot not in taken
        and (groups or {}).items() <= names(order_for(protocol, slot, station).between).items()
    )


def names(condition: Condition) -> dict[str, str]:
    return {factor: level.name for factor, level in condition.items()}


def groups_named(protocol: Protocol, typed: Iterable[str]) -> dict[str, str]:
    """Read groups, each as LEVEL or FACTOR=LEVEL, into levels by factor."""
    between = [factor for factor in protocol.factors if factor.varies == "between"]
    known = [(factor.name, level.name) for factor in between for level in factor.levels]
    groups: dict[str, str] = {}
    for name in typed:
        found = [
            pair
            for pair in known
            if as_text(name).casefold() in (pair[1].casefold(), "=".join(pair).casefold())
        ]
        if not known:
            raise Refusal(f'group "{name}": the study has no factor that varies between people')
        if len(found) != 1:
            hint = did_you_mean(name, ["=".join(pair) for pair in found or known])
            raise Refusal(f'group "{name}": should name one level of a between factor; {hint}')
        if groups.setdefault(*found[0]) != found[0][1]:
            raise Refusal(f'group "{name}": "{found[0][0]}" has been given a level already')
    return groups
