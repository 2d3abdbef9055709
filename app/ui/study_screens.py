"""Makes the screen for each of a study's pages and forms, for a session and for a preview alike."""

from collections.abc import Mapping
from functools import cache

from app.common.markup import blocks_of
from app.common.strings import Strings
from app.study.items import Item
from app.study.plan import Plan, PlannedStep
from app.study.presenter import StorePage
from app.ui.illustrations import Unpainted, illustration_for
from app.ui.screens.document import Illustration
from app.ui.screens.form import FormScreen
from app.ui.screens.gaze_screens import RestScreen
from app.ui.screens.pages import BreakScreen, PageScreen, TextScreen, titled

_CHOICES = {"consent": ("agree", "decline"), "call": ()}  # the experimenter's key ends a call
_CLOSING = ("visit", "screened_out", "declined")
_USUAL_TEXTS = {
    "visit": "study.visit_over", "screened_out": "study.screened_out", "declined": "study.declined",
    "call": "study.call_them", "gaze_check": "study.follow_the_dot",
}  # fmt: skip


class StudyScreens:
    def __init__(self, plan: Plan, materials: Mapping[str, bytes], paints: bool = True) -> None:
        """Unless it `paints`, pictures only take up their room, which is much quicker."""
        self._paints = paints
        self._plan, self._materials = plan, materials
        self.strings = Strings(plan.own_words, [materials[name] for name in plan.fonts])

    def page(self, step: PlannedStep) -> PageScreen:
        strings = self.strings
        if step.type == "rest":
            return RestScreen(strings, step.duration_s or 0)
        usual_title = strings(f"study.{'debrief' if step.type in _CLOSING else step.type}")
        if step.type == "break":
            text = step.text or strings("study.rest")
            return BreakScreen(strings, step.title or usual_title, text, step.duration_s or 0)
        blocks = blocks_of(step.text or strings(_USUAL_TEXTS[step.type]), step.is_markdown)
        choices = {name: strings(f"form.{name}") for name in _CHOICES.get(step.type, ("next",))}
        choices = {"close": strings("end.close")} if step.type in _CLOSING else choices

        def picture(source: str) -> Illustration:
            shown = illustration_for(source, step, self._plan, self._materials, strings)
            return shown if self._paints else Unpainted(shown.size)

        return TextScreen(
            strings, *titled(blocks, step.title, usual_title), choices, cache(picture)
        )

    def form(self, step: PlannedStep, items: list[Item], store: StorePage) -> FormScreen:
        assert step.questionnaire
        return FormScreen(self.strings, step.questionnaire, items, store, step.items())
