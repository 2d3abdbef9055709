"""A questionnaire, a page at a time. Each page is stored before the next one shows."""

from pygame import FRect, Rect

from app.common.errors import Refusal
from app.common.strings import Strings
from app.study.items import Item, Response
from app.study.presenter import StorePage
from app.study.questionnaire import Questionnaire
from app.ui.screens.form_items import Control, Entry, Slider
from app.ui.screens.form_options import GridRow, Options, Pair
from app.ui.screens.pages import BODY, FOOT, PageScreen, foot_button
from app.ui.toolkit import theme
from app.ui.toolkit.inputs import Input
from app.ui.toolkit.widgets import ENTER, Button, button_at, draw_focus

CONTROLS: dict[str, type[Control]] = {
    "likert": Options, "choice": Options, "multiple": Options, "pairs": Pair, "slider": Slider,
    "number": Entry, "text": Entry,
}  # fmt: skip
_GAP, _PAIR_DROP, _LEAD_SIZE = 12, 100, 17
_ZOOMS = 1, 0.9, 0.8, 0.72  # for an item that would not fit a page otherwise


def _scale_of(item: Item) -> object:
    return item.type == "likert" and (item.options, item.points, item.low, item.high)


class FormScreen(PageScreen):
    def __init__(
        self,
        strings: Strings,
        questionnaire: Questionnaire,
        items: list[Item],
        store: StorePage,
        among: list[Item] | None = None,
    ) -> None:
        """Ask these items. `among` is all of the questionnaire's, in their order."""
        super().__init__(strings)
        self._form, self._store, self._all = questionnaire, store, among or items
        self._waiting, self.controls = items, list[Control]()
        self._trouble = ""
        self._stop: Control | str | None = None  # where the keyboard is: a control, or "next"
        self._shows_focus = False

    @property
    def takes_text(self) -> bool:
        return isinstance(self._stop, Entry)

    @property
    def caret_px(self) -> Rect | None:
        return self.painter.caret_px

    def stalled(self, from_ns: int, until_ns: int, length_ns: int) -> None:
        self.first_shown_ns = self.first_shown_ns and self.first_shown_ns + until_ns - from_ns

    def resize(self, window_px: tuple[int, int]) -> None:
        super().resize(window_px)
        if self.controls:  # text wraps a little differently at each size
            self._place(self.controls, fills_page=False)
        else:
            self._fill_page()

    def leaf_on(self) -> bool:
        self._waiting = self._waiting[len(self.controls) :]
        if self._waiting:
            self._fill_page()
        return bool(self._waiting)

    def _fill_page(self) -> None:
        first_pair = next((n for n, item in enumerate(self._waiting) if item.among), None)
        items = self._waiting if first_pair is None else self._waiting[: first_pair or 1]
        self.controls = self._place([self._control(item) for item in items[:20]], fills_page=True)
        self._stop = None

    def _control(self, item: Item) -> Control:
        place, scale = self._all.index(item), _scale_of(item)
        neighbours = self._all[max(0, place - 1) : place] + self._all[place + 1 : place + 2]
        is_in_grid = self._form.grid and scale and scale in map(_scale_of, neighbours)
        return (GridRow if is_in_grid else CONTROLS[item.type])(
            item, self.strings, self._elapsed_ms
        )

    def _place(self, controls: list[Control], fills_page: bool) -> list[Control]:
        """Lay controls out, and return as many as fit. A pair has a page to itself."""
        is_pair = isinstance(controls[0], Pair)
        lead = "" if is_pair else self._form.instructions
        self._lead = BODY.move_to(height=self.painter.text_height(lead, BODY.width, _LEAD_SIZE))
        top = self._lead.bottom + (_PAIR_DROP if is_pair else _GAP if lead else 0)
        for count, control in enumerate(controls):
            if isinstance(control, GridRow) and count:
                control.has_head = _scale_of(controls[count - 1].item) != _scale_of(control.item)
                top -= (
                    0
                    if control.has_head or not getattr(controls[count - 1], "is_in_grid", 0)
                    else _GAP
                )
            for zoom in _ZOOMS if not count else _ZOOMS[:1]:
                control.place(self.painter, BODY.left, top, BODY.width, zoom)
                if control.area.bottom <= BODY.bottom:
                    break
            else:
                if count and fills_page:
                    return controls[:count]
                self.painter.cut_short.add(control.item.text)
            top = control.area.bottom + _GAP
        return controls

    def _elapsed_ms(self) -> int:
        assert self.first_shown_ns is not None
        return (self.clock_ns - self.first_shown_ns) // 10**6

    @property
    def _is_settled(self) -> bool:
        return all(control.is_settled for control in self.controls)

    def buttons(self) -> list[Button]:
        onward = foot_button("next", self.strings("form.next"), self._next)
        own = [button for control in self.controls for button in control.buttons()]
        return [*own, onward._replace(look="main", enabled=self._is_settled)]

    def take(self, given: Input) -> None:
        field = self._stop.field if isinstance(self._stop, Entry) else None
        is_enter = given.is_key(*ENTER) and not (field and (field.lines > 1 or field.composing))
        if self._stop == "next" and (is_enter or given.is_key("space")) and self._is_settled:
            self._next()
        elif given.is_key("tab") or is_enter:
            self._move_on(-1 if given.shift else 1)
        else:
            if given.kind == "mouse_down":
                under = (own for own in self.controls if own.outline.collidepoint(self.pointer))
                self._stop_at(next(under, None), is_shown=False)
            for control in self.controls:
                control.take(given, self.pointer)
            is_click = given.kind == "mouse_down" and given.button == "left"
            if is_click and (button := button_at(self.buttons(), self.pointer)):
                button.press()

    def _move_on(self, way: int) -> None:
        stops: list[Control | str] = [*self.controls, "next"]
        place = stops.index(self._stop) + way if self._stop else min(0, way)
        self._stop_at(stops[place % len(stops)], is_shown=True)

    def _stop_at(self, stop: Control | str | None, is_shown: bool) -> None:
        self._stop, self._shows_focus = stop, is_shown
        self.focus.name = "next" if stop == "next" else None
        for control in self.controls:
            control.has_focus = control is stop

    def _next(self) -> None:
        try:
            self._store(
                {c.item.id: c.answer or Response() for c in self.controls}, self._elapsed_ms()
            )
        except Refusal as refusal:  # the answers stay on screen, so Next can be tried again
            self._trouble = f"{self.strings('form.not_saved')} {refusal}"
            return
        self._trouble, self.done = "", not self.leaf_on()
        if not self.done:
            self.turn_page()

    def draw_body(self) -> None:
        painter = self.painter
        self.draw_title(self._form.title, BODY)
        if self._lead.height:
            painter.paragraph(self._form.instructions, self._lead, _LEAD_SIZE, theme.SOFT_INK)
        for control in self.controls:
            control.draw(painter)
            if control.has_focus and self._shows_focus:
                draw_focus(painter, control.outline.inflate(6, -2))
        remark = FRect(FOOT.left, FOOT.top, FOOT.width - 300, 26)
        if self._trouble:
            painter.paragraph(self._trouble, remark.move(0, -8).move_to(height=76), 16, theme.ALARM)
            return
        # With items that depend on answers, nobody can know how many there will be.
        if len(self._all) > len(self.controls) and not any(item.show_if for item in self._all):
            done = self._all.index(self.controls[0].item) + sum(
                bool(c.answer) for c in self.controls
            )
            progress = self.strings("form.progress", done=done, count=len(self._all))
            painter.text(progress, remark.move(0, 26), 16, theme.SOFT_INK)
        painter.text(self._advice(), remark, 16, theme.SOFT_INK)

    def _advice(self) -> str:
        if self._shows_focus and isinstance(self._stop, Options | Slider):
            return self.strings(
                "form.keys_multiple" if self._stop.item.type == "multiple" else "form.keys"
            )
        return "" if self._is_settled else self.strings("form.answer_all")
