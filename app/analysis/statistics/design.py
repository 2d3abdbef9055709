"""A factorial design, the hypotheses that it allows, and each person's means in it."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import reduce
from itertools import combinations, product
from statistics import fmean
from typing import NamedTuple

import numpy as np

LEAST_IN_A_GROUP = 5
_LEAST_IN_A_CELL, _MOST_CELLS = 3, 400


class Factor(NamedTuple):
    name: str
    levels: tuple[str, ...]
    is_within: bool


class Observation(NamedTuple):
    who: str
    levels: Mapping[str, str]  # by factor
    value: float


class Hypothesis(NamedTuple):
    """That `between @ means @ within.T` is 0, where `means` has a row for each group of people."""

    factors: tuple[str, ...]
    between: np.ndarray
    within: np.ndarray

    @property
    def name(self) -> str:
        return ":".join(self.factors)


class Pair(NamedTuple):
    """The first level less the second, at some levels of other factors and over all the rest."""

    factor: str
    first: str
    second: str
    at: tuple[tuple[str, str], ...] = ()

    def __str__(self) -> str:
        where = ", ".join(f"{factor} = {level}" for factor, level in self.at)
        return f"{self.first} − {self.second}" + (f", at {where}" if where else "")


class Design:
    """Every level counts equally, which is what type III sums of squares with sum contrasts do."""

    def __init__(self, factors: Iterable[Factor]) -> None:
        self.factors = list(factors)
        self.levels = {factor.name: factor.levels for factor in self.factors}
        self.between = [factor for factor in self.factors if not factor.is_within]
        self.within = [factor for factor in self.factors if factor.is_within]
        self.groups = list(product(*(factor.levels for factor in self.between)))
        self.conditions = list(product(*(factor.levels for factor in self.within)))

    def effects(self) -> Iterator[Hypothesis]:
        for size in range(1, len(self.factors) + 1):
            yield from map(self.effect, combinations(self.levels, size))

    def effect(self, names: Collection[str]) -> Hypothesis:
        unit = {name: np.eye(len(self.levels[name])) for name in names}
        return self._hypothesis(names, {name: own[1:] - own[0] for name, own in unit.items()})

    def pairs(self) -> Iterator[Pair]:
        for factor in self.factors:
            for earlier, later in combinations(factor.levels, 2):
                yield Pair(factor.name, later, earlier)

    def allows(self, pair: Pair) -> bool:
        named = (pair.factor, pair.first), (pair.factor, pair.second), *pair.at
        return all(level in self.levels.get(factor, ()) for factor, level in named)

    def difference(self, pair: Pair) -> Hypothesis:
        def only(factor: str, level: str) -> np.ndarray:
            return np.array([[own == level for own in self.levels[factor]]], dtype=float)

        weights = {factor: only(factor, level) for factor, level in pair.at}
        weights[pair.factor] = only(pair.factor, pair.first) - only(pair.factor, pair.second)
        return self._hypothesis([pair.factor], weights)

    def _hypothesis(self, names: Collection[str], weights: Mapping[str, np.ndarray]) -> Hypothesis:
        def crossed(factors: Sequence[Factor]) -> np.ndarray:
            parts = (
                weights.get(own.name, np.full((1, len(own.levels)), 1 / len(own.levels)))
                for own in factors
            )
            return reduce(np.kron, parts, np.ones((1, 1)))

        in_order = tuple(name for name in self.levels if name in names)
        return Hypothesis(in_order, crossed(self.between), crossed(self.within))


class Cells(NamedTuple):
    design: Design
    values: np.ndarray  # (people, within conditions); NaN where someone has none
    groups: np.ndarray  # each person's

    @classmethod
    def of(cls, observations: Iterable[Observation], factors: Sequence[Factor]) -> "Cells":
        """Average repeats. A level at which nobody has a value is no part of the design."""
        usable = [own for own in observations if all(f.name in own.levels for f in factors)]
        met = {level for own in usable for level in own.levels.items()}
        left = (
            f._replace(levels=tuple(v for v in f.levels if (f.name, v) in met)) for f in factors
        )
        design = Design(factor for factor in left if len(factor.levels) > 1)
        repeats: defaultdict[tuple[str, tuple[str, ...]], list[float]] = defaultdict(list)
        groups: dict[str, int] = {}
        for who, levels, value in usable:
            repeats[who, tuple(levels[f.name] for f in design.within)].append(value)
            groups[who] = design.groups.index(tuple(levels[f.name] for f in design.between))
        means = {cell: fmean(values) for cell, values in repeats.items()}
        values = [[means.get((who, own), np.nan) for own in design.conditions] for who in groups]
        return cls(
            design,
            np.reshape(values, (len(groups), len(design.conditions))),
            np.array(list(groups.values()), dtype=int),
        )

    @property
    def sizes(self) -> np.ndarray:
        return np.bincount(self.groups, minlength=len(self.design.groups))

    @property
    def missing(self) -> int:
        return int(np.isnan(self.values).sum())

    def complete(self) -> "Cells":
        is_whole = ~np.isnan(self.values).any(axis=1)
        return Cells(self.design, self.values[is_whole], self.groups[is_whole])

    def obstacle(self) -> str | None:
        """Say why these cannot be tested, if they cannot."""
        design = self.design
        if not design.factors:
            return "there are values in only one condition"
        if len(design.groups) * len(design.conditions) > _MOST_CELLS:
            return f"the design has over {_MOST_CELLS} cells"
        for number, (group, size) in enumerate(zip(design.groups, self.sizes, strict=True)):
            where = f' in the group "{" / ".join(group)}"' if group else ""
            if size < LEAST_IN_A_GROUP:
                return f"there are fewer than five people{where}"
            counts = np.isfinite(self.values[self.groups == number]).sum(axis=0)
            if counts.min() < _LEAST_IN_A_CELL:
                cell = " / ".join((*group, *design.conditions[counts.argmin()]))
                return f'fewer than three people have a value in "{cell}"'
        return None if np.nanstd(self.values) > 1e-12 else "the values are all alike"
