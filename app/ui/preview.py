"""Lays out every page and form of a study without a window: to find faults, and as pictures."""

import re
from collections.abc import Iterator
from pathlib import Path

import pygame
from pygame import Surface

from app.common.errors import Refusal
from app.common.files.writing import check_free, remove, together, writing
from app.common.strings import Strings
from app.study.items import Response
from app.study.orders import cycle_length, order_for
from app.study.plan import Plan, PlannedStep
from app.study.progress import as_shown
from app.study.study import Study
from app.study.visit import feedback
from app.ui.screens.pages import PageScreen, TextScreen
from app.ui.study_screens import StudyScreens

SMALLEST_PX = 1280, 720
_LATER_NS = 900_000_000  # when every button has come on
_OURS = re.compile(r"\d{3}-(?:[\w-]+)-page-\d+\.png")


def check_layout(study: Study, folder: Path | None = None, force: bool = False) -> list[Path]:
    """Refuse what will not fit the smallest window. With a folder, also write each screenful."""
    pygame.font.init()
    problems: list[str] = []
    written: list[Path] = []
    with together():
        for number, (step, screen) in enumerate(_screens(study, with_pictures=bool(folder)), 1):
            name = step.questionnaire.name if step.questionnaire else step.type
            levels = step.conditions.values() if step.type == "briefing" else ()
            slug = re.sub(r"\W+", "-", " ".join([name, *levels])).strip("-")[:60] or "form"
            for page, picture in enumerate(screenfuls(screen, SMALLEST_PX), 1):
                if folder:
                    written.append(path := folder / f"{number:03}-{slug}-page-{page}.png")
                    check_free(path, force)
                    with writing(path) as partial, partial.open("wb") as file:
                        pygame.image.save(picture, file, "page.png")
            what = f'questionnaire "{name}"' if step.questionnaire else f"a page of type {name}"
            problems += [f"{study.path}: {what}: {cause}" for cause in _misfits(screen)]
        for stale in folder.glob("*.png") if folder else ():  # it could pass for current
            if _OURS.fullmatch(stale.name) and stale not in written:
                check_free(stale, force)
                remove(stale)
    if problems:
        raise Refusal("\n".join(dict.fromkeys(problems)))
    return written


def screenfuls(screen: PageScreen, size_px: tuple[int, int]) -> Iterator[Surface]:
    surface = Surface(size_px, depth=32)
    screen.resize(size_px)
    screen.shown(0, 0)
    screen.update(_LATER_NS)
    while True:
        screen.draw(surface, lambda: None)
        yield surface
        if not screen.leaf_on():
            return


def _misfits(screen: PageScreen) -> Iterator[str]:
    where = "at {} × {}".format(*SMALLEST_PX)
    for text in sorted(screen.painter.cut_short):
        yield f'"{text:.60}" does not fit {where}; shorten it, or split it up'
    if isinstance(screen, TextScreen) and screen.document.too_tall:
        yield f"a row of a table is taller than the page {where}"


def _screens(study: Study, with_pictures: bool) -> Iterator[tuple[PlannedStep, PageScreen]]:
    """Yield each different screen once, in the order in which some participant meets it."""
    seen = set()
    for slot in range(cycle_length(study.protocol)):
        plan = study.plan(order_for(study.protocol, slot), "000")
        screens = StudyScreens(plan, study.materials, with_pictures)
        for step in _shown_steps(plan, screens.strings):
            if (key := (step.type, step.title, step.text, repr(step.questionnaire))) in seen:
                continue
            seen.add(key)
            if step.questionnaire:
                yield step, screens.form(step, step.items(), lambda answers, page_ms: None)
            else:
                yield step, screens.page(step)


def _shown_steps(plan: Plan, strings: Strings) -> Iterator[PlannedStep]:
    for step in (as_shown(step, plan, "000", []) for step in plan.steps if not step.scenario):
        items = step.items() if step.questionnaire else []
        if step.type == "feedback" and step.after_failing:
            check = plan.steps[step.after_failing - 1]
            all_wrong = {item.id: Response() for item in check.items()}
            yield step.model_copy(update=feedback(check, all_wrong, strings))
        else:
            yield step.model_copy(update={"text": None}) if step.type == "call" else step
        if step.type == "call" or any(item.screens_out for item in items):
            yield step.model_copy(update={"type": "screened_out", "questionnaire": None})
