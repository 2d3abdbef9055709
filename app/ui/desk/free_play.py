"""The page for trying the task, or demonstrating it."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from pygame import FRect

from app.common.catalogue import ASSISTANTS, DEFAULT_SCENARIO, describe_scenarios
from app.common.strings import Strings
from app.ui.desk.page import BODY, CONTROL_HEIGHT, Page, in_a_row
from app.ui.toolkit.text_field import TextField
from app.ui.toolkit.widgets import ENTER, Button

MODES = "tutorial", "practice", "mission", "demo"
_ROWS = {"scenario": 112, "assistant": 258, "inference": 318, "participant": 378, "database": 438}
_STARTS = in_a_row(FRect(BODY.left, 534, BODY.width, 70), len(MODES), 20)


def _area(top: float) -> FRect:
    return FRect(300, top, BODY.right - 300, CONTROL_HEIGHT)


class FreePlayPage(Page):
    def __init__(self, strings: Strings, database: Path) -> None:
        super().__init__(strings)
        self.title, self._scenarios, self.database = (
            self.words("try"),
            describe_scenarios(),
            database,
        )
        self.settings = {"scenario": DEFAULT_SCENARIO, "assistant": "none", "inference": "shown"}
        self.fields = {
            "own_scenario": (TextField(1000), _area(194), self.words("own_scenario")),
            "participant": (
                TextField(64),
                _area(_ROWS["participant"]),
                self.words("participant_hint"),
            ),
        }

    @property
    def scenario(self) -> str:
        return self.typed("own_scenario") or self.settings["scenario"]

    def controls(self) -> Iterator[Button]:
        options = {
            "scenario": {name: name for name in self._scenarios},
            "assistant": {"none": self.words("none"), **{name: name for name in ASSISTANTS}},
            "inference": {size: self.words(size) for size in ("shown", "large", "hidden")},
        }
        for name, labels in options.items():
            chosen = self.scenario if name == "scenario" else self.settings[name]
            yield from self.options(
                name, _area(_ROWS[name]), labels, chosen, partial(self._set, name)
            )
        yield self.button("change", FRect(BODY.right - 130, _ROWS["database"], 130, CONTROL_HEIGHT))
        for mode, area in zip(MODES, _STARTS, strict=True):
            main = {"look": "main", "keys": ENTER} if mode == "mission" else {}
            yield self.button(mode, area, "", True, size=23, **main)

    def draw_body(self) -> None:
        for name, top in _ROWS.items():
            self.label(name, top)
        self.aside(self._scenarios.get(self.scenario, ""), _area(160).move_to(height=26), 16)
        self.painter.text(
            str(self.database), _area(_ROWS["database"]).inflate(-140, 0).move(-70, 0), 16
        )
        for mode, area in zip(MODES, _STARTS, strict=True):
            self.painter.paragraph(
                self.words(f"about_{mode}"), area.move(0, 78), 15, align="centre"
            )

    def _set(self, name: str, value: str) -> None:
        self.settings[name] = value
        if name == "scenario":
            self.fields["own_scenario"][0].text = ""
