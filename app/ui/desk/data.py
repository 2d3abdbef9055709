"""The page for looking after data, and looking at it."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from pygame import FRect

from app.common.strings import Strings
from app.common.this_pc import ThisPc
from app.store.listing import StoredTrial
from app.ui.desk.listing import Listing
from app.ui.desk.page import BODY, CONTROL_HEIGHT, Page, in_a_row
from app.ui.toolkit import theme
from app.ui.toolkit.widgets import Button

_LIST, _SIDE = FRect(48, 166, 850, 386), FRect(922, 112, 310, CONTROL_HEIGHT)


class DataPage(Page):
    def __init__(
        self,
        strings: Strings,
        database: Path,
        trials: Sequence[StoredTrial],
        dataset: str | None,
        pc: ThisPc,
        may_change: bool,
    ) -> None:
        super().__init__(strings)
        self.title, self._database, self._all, self._pc = self.words("data"), database, trials, pc
        self._exists, self._may_change = database.is_file(), may_change
        self._datasets = list(dict.fromkeys(own.dataset for own in reversed(trials)))
        self.with_tries = False  # pilots and rehearsals, in the report
        self._show(dataset if dataset in self._datasets else next(iter(self._datasets), ""))

    def controls(self) -> Iterator[Button]:
        has_trials = bool(self._trials)
        if self._datasets[1:]:
            following = self._datasets[
                (self._datasets.index(self.dataset) + 1) % len(self._datasets)
            ]
            area = FRect(_LIST.right - 170, BODY.top, 170, CONTROL_HEIGHT)
            yield self.button("next_dataset", area)._replace(act=partial(self._show, following))
        yield self.button(
            "report", _SIDE.move_to(height=56), enabled=has_trials, look="main", size=20
        )
        yield self._switch("with_tries", self, _SIDE.move(0, 62))
        yield self.button("export", _SIDE.move(0, 112), enabled=has_trials)
        yield self.button("backup", _SIDE.move(0, 196), enabled=self._exists)
        yield self._switch("backs_up", self._pc, _SIDE.move(0, 244), bool(self._pc.backup_folders))
        yield self.button("merge", _SIDE.move(0, 398))
        replay, withdraw, _ = in_a_row(FRect(_LIST.left, 564, _LIST.width, CONTROL_HEIGHT), 3)
        yield self.button("replay", replay, enabled=bool(self.trial))
        yield self.button("withdraw", withdraw, enabled=self._exists)
        if self._may_change:
            yield self.button("change", FRect(BODY.right - 130, 622, 130, CONTROL_HEIGHT))

    def draw_body(self) -> None:
        self.painter.text(
            self.dataset, FRect(BODY.left, BODY.top, 660, CONTROL_HEIGHT), 21, bold=True
        )
        folder = self._pc.backup_folders[:1]
        text = self.words("last_backup", folder=folder[0]) if folder else self.words("no_backup")
        self.aside(text, _SIDE.move(0, 288).move_to(height=90), 14)
        self.label("database", 622, width=110)
        self.painter.text(
            str(self._database), FRect(160, 622, 930, CONTROL_HEIGHT), 15, theme.SOFT_INK
        )

    def _switch(self, name: str, owner: object, area: FRect, enabled: bool = True) -> Button:
        is_on = getattr(owner, name)
        label = f"{'☑' if is_on else '☐'}  {self.words(name)}"
        flip = partial(setattr, owner, name, not is_on)
        return Button(name, area.move_to(height=36), label, flip, enabled, "menu", 15)

    def _show(self, dataset: str) -> None:
        self.dataset = dataset
        self.trial: StoredTrial | None = None
        self._trials = [own for own in reversed(self._all) if own.dataset == dataset]
        columns = {"trial": 0.6, "id": 1.4, "kind": 1.7, "status": 1.1, "score": 0.6, "begun": 1.1}
        heads = {self.words(f"column_{key}"): share for key, share in columns.items()}
        self.listing = Listing(
            _LIST, heads, list(map(self._row, self._trials)), self._select, self.words("no_trials")
        )

    def _row(self, trial: StoredTrial) -> list[str]:
        kind = trial.purpose + (
            "" if trial.person[1] == "real" else f", {self.words(f'kind_{trial.person[1]}')}"
        )
        score = "" if trial.score is None else str(trial.score)
        return [
            str(trial.trial_id),
            trial.participant or "",
            kind,
            trial.status,
            score,
            (trial.started_utc or "")[:10],
        ]

    def _select(self, number: int) -> None:
        self.trial = self._trials[number]
