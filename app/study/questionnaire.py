"""Questionnaires: the order of their items, and their scores."""

from collections.abc import Mapping
from itertools import combinations
from pathlib import Path
from random import Random
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from app.common.errors import Refusal, did_you_mean
from app.common.files.reading import find_file, read_toml
from app.common.files.validation import validate
from app.common.paths import ASSETS
from app.study.items import Item, ItemId, Prose, Response
from sim.core.settings import AnyCase, Label, Settings

_BUNDLED = ASSETS / "questionnaires"
_NOT_EARLIER = "should be the id of an earlier item"


class Scale(Settings):
    name: Label
    label: Label | None = None  # for the report
    items: tuple[ItemId, ...] = Field(min_length=1)
    method: Annotated[Literal["mean", "sum"], AnyCase] = "mean"
    weighted_by: ItemId | None = None  # a pairs item: each item counts as often as it won


class Questionnaire(Settings):
    format: Literal[1] = 1
    name: Label
    title: Annotated[str, Field(max_length=200)] = ""
    instructions: Prose = ""
    shuffle: bool = False
    grid: bool = False  # neighbouring items with the same Likert scale share its labels
    items: tuple[Item, ...] = Field(min_length=1, max_length=500)
    scales: tuple[Scale, ...] = Field(default=(), max_length=100)

    @model_validator(mode="after")
    def _refers_to_its_own_items(self) -> Self:
        problems, items = [], {item.id: item for item in self.items}
        numeric = {
            id for id, item in items.items() if item.type not in ("text", "pairs", "multiple")
        }
        for number, item in enumerate(self.items, 1):
            if items[item.id] is not item:
                problems.append(f'items, item {number}: the id "{item.id}" is used again later')
            problems += [
                f'items, item {number}: among: there is no item "{id}"'
                for id in item.among
                if id not in items
            ]
            earlier = {other.id: other for other in self.items[: number - 1]}
            for id, criterion in item.show_if.items():
                causes = earlier[id].problems_with(criterion) if id in earlier else [_NOT_EARLIER]
                problems += [f"items, item {number}: show_if.{id}: {cause}" for cause in causes]
        for number, scale in enumerate(self.scales, 1):
            place = f"scales, item {number}"
            problems += [
                f'{place}: "{id}" is not an item with a number for its answer'
                for id in scale.items
                if id not in numeric
            ]
            pairs = items.get(scale.weighted_by or "")
            if scale.weighted_by and not (pairs and set(pairs.among) == set(scale.items)):
                problems.append(f"{place}: weighted_by must name a pairs item among the same items")
            if [other.name for other in self.scales].index(scale.name) < number - 1:
                problems.append(f'{place}: the name "{scale.name}" is already used')
        if problems:
            raise ValueError("\n".join(problems))
        return self

    def names_of(self, scale: Scale) -> tuple[str, ...]:
        """Give the names by which a study can refer to a scale."""
        return scale.name, scale.label or scale.name, f"{self.name}:{scale.name}"

    @property
    def has_right_answers(self) -> bool:
        return any(item.right for item in self.items)

    def shuffled(self, random: Random) -> list[Item]:
        """Shuffle the items. Fixed ones keep their places, and so do those that others rest on."""
        needed = {id for item in self.items for id in item.show_if}
        free = [
            item
            for item in self.items
            if self.shuffle and not (item.fixed or item.among or item.show_if or item.id in needed)
        ]
        drawn = iter(random.sample(free, len(free)))
        return [next(drawn) if item in free else item for item in self.items]

    def as_asked(self, random: Random, order: Random) -> list[Item]:
        """The items in order, with each set of pairs spelt out in a shuffled order and sides.

        A pair's options are each item's label and, on a second line, its question.
        """
        labels = {item.id: f"{item.label or item.id}\n{item.text}" for item in self.items}
        asked = []
        for item in self.shuffled(order):
            pairs = list(combinations(item.among, 2))
            random.shuffle(pairs)
            for pair in pairs:
                sides = tuple(random.sample(pair, 2))
                shown = {"id": ":".join((item.id, *pair)), "among": sides}
                asked.append(
                    item.model_copy(update=shown | {"options": tuple(map(labels.get, sides))})
                )
            if not pairs:
                asked.append(item)
        return asked

    def scored_as(self, later: "Questionnaire") -> Self | None:
        """Give this form with another's key, unless their scales are answered differently."""
        own, theirs = ({item.id: item for item in form.items} for form in (self, later))
        for id in {id for scale in later.scales for id in (*scale.items, scale.weighted_by) if id}:
            if id not in own or _range(own[id]) != _range(theirs[id]):
                return None
        items = tuple(
            item.model_copy(update={"reverse": theirs[item.id].reverse})
            if item.id in theirs and _range(item) == _range(theirs[item.id])
            else item
            for item in self.items
        )
        return self.model_copy(update={"items": items, "scales": later.scales})

    def scores_like(self, other: "Questionnaire") -> bool:
        """Whether the scales that both have give the same score for the same answers."""
        own, theirs = self._scoring(), other._scoring()
        return all(own[name] == theirs[name] for name in own.keys() & theirs.keys())

    def _scoring(self) -> dict[str, object]:
        items = {item.id: (_range(item), item.reverse) for item in self.items}
        return {
            scale.name: (scale.method, scale.weighted_by, {id: items[id] for id in scale.items})
            for scale in self.scales
        }

    def scores(self, answers: Mapping[str, Response]) -> dict[str, float | None]:
        """Score each scale. One with any answer missing has no score."""
        return {scale.name: self._score(scale, answers) for scale in self.scales}

    def _score(self, scale: Scale, answers: Mapping[str, Response]) -> float | None:
        items = {item.id: item for item in self.items}
        counted: list[str | None] = list(scale.items)
        if scale.weighted_by:
            pairs = combinations(items[scale.weighted_by].among, 2)
            counted = [
                answers.get(":".join((scale.weighted_by, *pair)), Response()).text for pair in pairs
            ]
        values = [items[id].value(answers.get(id)) if id else None for id in counted]
        known = [value for value in values if value is not None]
        if len(known) < len(values):
            return None
        return sum(known) / (len(known) if scale.method == "mean" else 1)


def _range(item: Item) -> object:
    return item.type, item.bounds, set(item.among)


def load_questionnaire(name_or_file: str, folder: Path = Path()) -> Questionnaire:
    """Read a questionnaire. With `based_on`, it adds its items and scales to a bundled one."""
    path = find_file(name_or_file, folder, _BUNDLED, "questionnaire")
    own = {"name": path.stem} | read_toml(path)
    if "based_on" in own:
        name, bundled = str(own.pop("based_on")).lower(), [file.stem for file in _BUNDLED.iterdir()]
        if name not in bundled:
            raise Refusal(
                f"{path}: based_on: is not a bundled questionnaire; {did_you_mean(name, bundled)}"
            )
        base = load_questionnaire(name).model_dump(mode="json", exclude_unset=True)
        lists = {
            key: base.get(key, []) + own[key]
            for key in ("items", "scales")
            if isinstance(own.get(key), list)
        }
        own = base | own | lists
    return validate(Questionnaire, own, path)
