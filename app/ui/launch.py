"""Shows the launcher, runs what is chosen there, and comes back to it."""

from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from app.common.catalogue import ASSISTANTS, describe_scenarios
from app.common.errors import Refusal
from app.common.files.reading import path_from
from app.common.limits import seed_or_random
from app.common.strings import Strings
from app.ui.screens.launcher import LauncherScreen
from app.ui.toolkit import loop
from app.ui.toolkit.window import Window

if TYPE_CHECKING:
    from app.ui.run_trial import TrialResult


def launch(window: Window, strings: Strings, database_path: Path) -> None:
    launcher = LauncherScreen(strings, describe_scenarios(), list(ASSISTANTS), str(database_path))
    while True:
        launcher.done = False
        loop.run(window, launcher)
        launcher.message, launcher.message_is_error = strings("ready.preparing"), False
        launcher.draw(window.surface, window.listen)
        window.show(crosshair=False)
        launcher.message = ""
        try:
            if not _run_choice(window, strings, launcher):
                return
        except Refusal as refusal:
            launcher.message, launcher.message_is_error = str(refusal), True


def _run_choice(window: Window, strings: Strings, launcher: LauncherScreen) -> bool:
    """Return whether to go back to the launcher."""
    if launcher.mode is None:
        return False
    if launcher.mode == "browse":
        from app.ui.toolkit.file_dialog import choose_file  # pygame_gui is slow to load

        field = launcher.fields["study"]
        start = _path(field.text).absolute() if field.text else Path.cwd()
        field.text = choose_file(window, strings("launcher.study"), start, ".toml") or field.text
        return True
    if launcher.mode == "run" or launcher.mode == "pilot":
        launcher.message = _run_study(window, launcher)
        return True
    from app.extensions.assistants import parse_assistant
    from app.models.operator_model import load_model
    from app.scenarios.loading import load_alone
    from app.store.database import Database
    from app.trial.config import TrialConfig
    from app.ui.panels.base import Presentation
    from app.ui.run_trial import play

    participant, is_demo = launcher.typed("participant") or None, launcher.mode == "demo"
    scenario = load_alone(_path(launcher.scenario))
    assistant = parse_assistant(launcher.assistant)
    config = TrialConfig(scenario, seed_or_random(None), load_model(), participant, assistant)
    is_shown = launcher.inference != "hidden" or is_demo
    presentation = Presentation(strings, is_shown, lecture=launcher.inference == "large")
    results: list[TrialResult] = []
    path = _path(launcher.typed("database"))
    with nullcontext() if is_demo else Database(path, create=True) as database:
        play(window, launcher.mode, config, presentation, database, results.append)
    trial_id, outcome, window_closed = results[-1]
    if trial_id:
        fields = {"trial": trial_id, "status": outcome.status, "score": outcome.score}
        launcher.message = strings("launcher.stored", **fields)
    return not window_closed


def _run_study(window: Window, launcher: LauncherScreen) -> str:
    from app.store.database import Database
    from app.study.admission import SessionRequest
    from app.study.session import Session, study_for
    from app.ui.study_presenter import WindowPresenter

    path, station = _path(launcher.typed("database")), launcher.typed("station")
    if station and not station.isdecimal():
        raise Refusal(f'the station is a number, not "{station}"')
    kind: Literal["real", "pilot"] = "pilot" if launcher.mode == "pilot" else "real"
    request = SessionRequest(
        launcher.fields["participant"].text, kind, int(station) if station else None
    )
    study = study_for(_path(launcher.typed("study")), request, path)
    with Database(path, create=True) as database, WindowPresenter(window, database) as presenter:
        result = Session(study, request, database, presenter).run()
    if result.status != "stopped":
        launcher.fields["participant"].text = ""  # so that the next person cannot inherit it
    return result.in_words(request)


def _path(typed: str) -> Path:
    return path_from(Path(), typed)
