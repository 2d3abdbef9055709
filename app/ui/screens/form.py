"""A questionnaire, a page at a time. Each page is stored before the next one shows."""

from pygame import FRect, Rect

from app.common.errors import Refusal
from app.common.strings import Strings
from app.study.presenter import StorePage
from app.study.questionnaire import Item, Questionnaire, Response
from app.ui.screens.form_items import CONTROLS, Control, Entry
from app.ui.screens.pages import BODY, FOOT, PageScreen, foot_button
from app.ui.toolkit import theme
from app.ui.toolkit.inputs import Input
from app.ui.toolkit.painter import LINE_SPACING
from app.ui.toolkit.widgets import ENTER, Button

_GAP, _PAIR_DROP = 10, 120
_PROGRESS = FRect(BODY.left, FOOT.bottom + 4, BODY.width, 24)


class FormScreen(PageScreen):
    def __init__(
        self, strings: Strings, questionnaire: Questionnaire, items: list[Item], store: StorePage
    ) -> None:
        super().__init__(strings, questionnaire.title)
        self._instructions, self._store = questionnaire.instructions, store
        self._waiting, self.controls = items, list[Control]()
        self._count, self._trouble = len(items), ""

    @property
    def takes_text(self) -> bool:
        return bool(self._entries)

    @property
    def caret_px(self) -> Rect | None:
        return self.painter.caret_px

    @property
    def _entries(self) -> list[Entry]:
        return [control for control in self.controls if isinstance(control, Entry)]

    def stalled(self, from_ns: int, until_ns: int, length_ns: int) -> None:
        self.first_shown_ns = self.first_shown_ns and self.first_shown_ns + until_ns - from_ns

    def resize(self, window_px: tuple[int, int]) -> None:
        super().resize(window_px)
        if not self.controls:
            self._fill_page()

    def _fill_page(self) -> None:
        """Lay out as many items as fit. A pair has a page to itself."""
        self.controls = []
        inner = BODY.inflate(-48, -24)
        lines = self.painter.wrap(self._instructions, inner.width, 17)
        is_pair = bool(self._waiting[0].among)
        line_count = min(4, len(lines)) if self._instructions and not is_pair else 0
        self._lead = inner.move_to(height=line_count * 17 * LINE_SPACING)
        top = self._lead.bottom + (_PAIR_DROP if is_pair else _GAP if line_count else 0)
        for item in self._waiting:
            control = CONTROLS[item.type](item, self.strings, self._elapsed_ms)
            control.place(self.painter, inner.left, top, inner.width)
            is_full = control.area.bottom > inner.bottom
            if self.controls and (is_full or item.among or self.controls[0].item.among):
                break
            self.controls.append(control)
            top = control.area.bottom + _GAP

    def _elapsed_ms(self) -> int:
        assert self.first_shown_ns is not None
        return (self.clock_ns - self.first_shown_ns) // 10**6

    def buttons(self) -> list[Button]:
        is_settled = all(control.is_settled for control in self.controls)
        onward = foot_button("next", self.strings("form.next"), self._next)
        own = [button for control in self.controls for button in control.buttons()]
        return [*own, onward._replace(look="main", enabled=is_settled)]

    def take(self, given: Input) -> None:
        focused = next((entry for entry in self._entries if entry.field.focused), None)
        ends_number = given.is_key(*ENTER) and focused and focused.item.type == "number"
        if given.is_key("tab") or ends_number:
            self._focus_after(focused, -1 if given.shift and not ends_number else 1)
            return
        for control in self.controls:
            control.take(given, self.pointer)
        super().take(given)

    def _focus_after(self, focused: Entry | None, direction: int) -> None:
        """Move the focus. Past the last field none has it, so typing on cannot spoil an answer."""
        stops = [None, *self._entries]
        wanted = stops[(stops.index(focused) + direction) % len(stops)]
        for entry in self._entries:
            entry.field.focused = entry is wanted

    def _next(self) -> None:
        try:
            self._store(
                {c.item.id: c.answer or Response() for c in self.controls}, self._elapsed_ms()
            )
        except Refusal as refusal:  # the answers stay on screen, so Next can be tried again
            self._trouble = f"{self.strings('form.not_saved')} {refusal}"
            return
        self._waiting, self._trouble = self._waiting[len(self.controls) :], ""
        self.done = not self._waiting
        if self._waiting:
            self.turn_page()
            self._fill_page()

    def draw_body(self) -> None:
        painter = self.painter
        painter.box(BODY, theme.PAPER, theme.BORDER, radius=8)
        if self._lead.height:
            painter.paragraph(self._instructions, self._lead, 17, theme.SOFT_INK)
        for control in self.controls:
            control.draw(painter)
        if self._count > len(self.controls):
            done = self._count - len(self._waiting) + sum(bool(c.answer) for c in self.controls)
            progress = self.strings("form.progress", done=done, count=self._count)
            painter.text(progress, _PROGRESS, 16, theme.SOFT_INK, "right")
        remark = FRect(FOOT.left, FOOT.top + 4, FOOT.width - 300, 70)
        if self._trouble:
            painter.paragraph(self._trouble, remark, 16, theme.ALARM)
        elif not all(control.is_settled for control in self.controls):
            painter.paragraph(
                self.strings("form.answer_all"), remark.move(0, 10), 16, theme.SOFT_INK
            )
