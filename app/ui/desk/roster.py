"""A study's page: who has been run, and the start of the next session."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from functools import partial
from pathlib import Path

from pygame import FRect

from app.common.strings import Strings
from app.study.roster import Entry, finished_by_order, next_id
from app.ui.desk.listing import Listing
from app.ui.desk.page import BODY, CONTROL_HEIGHT, Page, in_a_row
from app.ui.toolkit import theme
from app.ui.toolkit.text_field import TextField
from app.ui.toolkit.widgets import ENTER, Button

_LIST, _SIDE = FRect(48, 112, 850, 420), FRect(922, 112, 310, CONTROL_HEIGHT)


class RosterPage(Page):
    def __init__(
        self,
        strings: Strings,
        name: str,
        entries: Sequence[Entry],
        orders: int,
        station: int | None,
        database: Path,
    ) -> None:
        super().__init__(strings)
        self.title, self.entries, self._orders, self._database = name, entries, orders, database
        self._is_new, self._shows_groups, self._kind = not database.is_file(), False, "real"
        self._next_id = next_id(entries, station=station)
        suggested = TextField(64, self._next_id)
        self.fields = {"participant": (suggested, _SIDE.move(0, 38), self.words("code_hint"))}
        self._list()

    @property
    def entry(self) -> Entry | None:
        """The session that the ID means: a real one, unless a pilot's row was chosen."""
        theirs = [
            own for own in self.entries if own.session.participant == self.typed("participant")
        ]
        return next(
            (own for kind in (self._kind, "real") for own in theirs if own.session.kind == kind),
            None,
        )

    def controls(self) -> Iterator[Button]:
        entry = self.entry
        is_a_persons = not entry or entry.session.kind != "simulated"
        can_run = (
            bool(self.typed("participant")) and is_a_persons and (not entry or entry.can_go_on)
        )
        label = self.words("run")
        if entry and entry.can_go_on:
            label = (
                self.words("start_visit", visit=entry.visit)
                if entry.visit
                else self.words("resume")
            )
        yield self.button(
            "run",
            _SIDE.move(0, 94).move_to(height=64),
            label,
            can_run,
            look="main",
            keys=ENTER,
            size=22,
        )
        if self.typed("participant") != self._next_id:
            area, label = FRect(1082, 110, 150, 34), self.words("next_id", id=self._next_id)
            offer = self.button("next_id", area, label, size=14)
            yield offer._replace(act=partial(self._fill_in, self._next_id, "real"))
        is_open = bool(entry and entry.can_go_on and entry.status != "dropped_out")
        yield self.button("dropout", _SIDE.move(0, 170), enabled=is_open)
        for name, area in zip(("pilot", "rehearse"), in_a_row(_SIDE.move(0, 250), 2), strict=True):
            yield self.button(name, area)
        yield self.button("this_pc", _SIDE.move(0, 324))
        yield self.button("data", _SIDE.move(0, 378))
        yield self.button("folder", _SIDE.move(0, 432))
        groups = self.button(
            "groups",
            FRect(_LIST.right - 170, 544, 170, CONTROL_HEIGHT),
            self.words("hide_groups" if self._shows_groups else "show_groups"),
        )
        yield groups._replace(act=self._toggle_groups)
        yield self.button("change", FRect(BODY.right - 130, 622, 130, CONTROL_HEIGHT))

    def draw_body(self) -> None:
        self.label("participant", _SIDE.top - 4, _SIDE.left)
        self.aside(self.words("their_key"), _SIDE.move(0, 220).move_to(height=24), 14)
        counts = finished_by_order(self.entries, self._orders)
        finished = sum(
            own.status == "finished" and own.session.kind == "real" for own in self.entries
        )
        text = self.words("have_finished", count=finished)
        if self._orders > 1 and finished:
            lacking = max(counts) * len(counts) - sum(counts)
            text += " " + self.words("by_order", counts=", ".join(map(str, counts)))
            text += " " + (
                self.words("to_balance", count=lacking) if lacking else self.words("balanced")
            )
        self.painter.paragraph(text, FRect(_LIST.left, 544, 660, 66), 16)
        self.label("database", 622, width=110)
        self.painter.text(
            str(self._database), FRect(160, 622, 930, CONTROL_HEIGHT), 15, theme.SOFT_INK
        )
        if self._is_new:
            self.aside(self.words("new_database"), FRect(160, 656, 930, 22), 14)

    def _toggle_groups(self) -> None:
        self._shows_groups = not self._shows_groups
        self._list()

    def _list(self) -> None:
        columns = {"id": 1.2, "kind": 0.9, "status": 2.7, "steps": 0.8, "begun": 1.1}
        columns |= {"group": 1.3} if self._shows_groups else {}
        heads = {self.words(f"column_{key}"): share for key, share in columns.items()}
        self.listing = Listing(
            _LIST, heads, list(map(self._row, self.entries)), self._select, self.words("nobody_yet")
        )

    def _row(self, entry: Entry) -> list[str]:
        session, status = entry.session, self.words(f"status_{entry.status}", visit=entry.visit)
        if any(entry.due):
            status += ": " + " – ".join(f"{own:%d %b %H:%M}" if own else "…" for own in entry.due)
        begun = f"{datetime.fromisoformat(session.started_utc).astimezone():%Y-%m-%d}"
        group = f"{entry.groups} #{session.order_number}".strip()
        return [
            session.participant,
            self.words(f"kind_{session.kind}"),
            status,
            entry.steps,
            begun,
            group,
        ]

    def _select(self, number: int) -> None:
        session = self.entries[number].session
        self._fill_in(session.participant, session.kind)

    def _fill_in(self, participant: str, kind: str) -> None:
        self.fields["participant"][0].text, self._kind = participant, kind
