"""Shows the launcher, runs what is chosen there, and comes back to it."""

from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from app.catalogue import ASSISTANTS, describe_scenarios
from app.errors import Refusal
from app.files.reading import path_from
from app.seeds import seed_or_random
from app.ui import loop
from app.ui.screens.launcher import LauncherScreen
from app.ui.window import Window
from app.words import Words

if TYPE_CHECKING:
    from app.ui.sitting import Played


def launch(window: Window, words: Words, database_path: Path) -> None:
    launcher = LauncherScreen(words, describe_scenarios(), list(ASSISTANTS), str(database_path))
    while True:
        launcher.done = False
        loop.run(window, launcher)
        launcher.message, launcher.message_is_error = words("ready.preparing"), False
        launcher.draw(window.surface, window.listen)
        window.show(crosshair=False)
        launcher.message = ""
        try:
            if not _run_choice(window, words, launcher):
                return
        except Refusal as refusal:
            launcher.message, launcher.message_is_error = str(refusal), True


def _run_choice(window: Window, words: Words, launcher: LauncherScreen) -> bool:
    """Return whether to go back to the launcher."""
    if launcher.mode is None:
        return False
    if launcher.mode == "run" or launcher.mode == "pilot":
        launcher.message = _run_study(window, launcher)
        return True
    from app.assistants.assistance import assistance
    from app.models import load_model
    from app.scenarios import load_alone
    from app.store.database import Database
    from app.trial import Setup
    from app.ui.panels.base import Presentation
    from app.ui.sitting import play

    participant, is_demo = launcher.typed("participant") or None, launcher.mode == "demo"
    scenario = load_alone(_path(launcher.scenario))
    setup = Setup(
        scenario, seed_or_random(None), load_model(), participant, assistance(launcher.assistant)
    )
    is_shown = launcher.inference != "hidden" or is_demo
    presentation = Presentation(words, is_shown, lecture=launcher.inference == "large")
    results: list[Played] = []
    path = _path(launcher.typed("database"))
    with nullcontext() if is_demo else Database(path, create=True) as database:
        play(window, launcher.mode, setup, presentation, database, results.append)
    trial_id, outcome, window_closed = results[-1]
    if trial_id:
        fields = {"trial": trial_id, "status": outcome.status, "score": outcome.score}
        launcher.message = words("launcher.stored", **fields)
    return not window_closed


def _run_study(window: Window, launcher: LauncherScreen) -> str:
    from app.store.database import Database
    from app.study.admission import Visit
    from app.study.session import Session, study_for
    from app.ui.study_stage import WindowStage

    path, station = _path(launcher.typed("database")), launcher.typed("station")
    if station and not station.isdecimal():
        raise Refusal(f'the station is a number, not "{station}"')
    kind: Literal["real", "pilot"] = "pilot" if launcher.mode == "pilot" else "real"
    visit = Visit(launcher.fields["participant"].text, kind, int(station) if station else None)
    study = study_for(_path(launcher.typed("study")), visit, path)
    with Database(path, create=True) as database:
        result = Session(study, visit, database, WindowStage(window, database)).run()
    if result.status != "stopped":
        launcher.fields["participant"].text = ""  # so that the next person cannot inherit it
    return result.in_words(visit)


def _path(typed: str) -> Path:
    return path_from(Path(), typed)
