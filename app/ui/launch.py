"""The launcher: its first screen, and free play. Studies and data have modules of their own."""

from contextlib import nullcontext, suppress
from pathlib import Path
from typing import TYPE_CHECKING, cast

from app.common.paths import default_database
from app.common.strings import Strings
from app.common.this_pc import ThisPc
from app.ui.desk.desk import Closed, Desk
from app.ui.desk.home import HomePage
from app.ui.desk.page import BACK, DROPPED
from app.ui.toolkit.window import Window

if TYPE_CHECKING:
    from app.trial.modes import Mode
    from app.ui.desk.free_play import FreePlayPage
    from app.ui.run_trial import TrialResult


def launch(window: Window, strings: Strings, database: Path | None) -> None:
    """Run until the window is closed. `database` is for all that has none of its own yet."""
    desk, last_message = Desk(window, strings), ("", False)
    with suppress(Closed):
        while True:
            last = next(map(Path, ThisPc.load().recent), None)
            home = HomePage(strings, last)
            home.say(*last_message)
            choice = desk.show(home)
            with desk.acting_for(home):
                _follow(desk, choice, Path(home.dropped) if choice == DROPPED else last, database)
            last_message = home.message, home.is_error


def _follow(desk: Desk, choice: str, study: Path | None, database: Path | None) -> None:
    if choice == "try":
        _free_play(desk, database or default_database())
    elif choice == "data":
        from app.ui.launch_data import look_at_data

        theirs = study and ThisPc.load().database_of(study)
        look_at_data(desk, database or theirs or default_database(), None if database else study)
    else:
        from app.ui.launch_study import choose_study, run_study

        if study and choice != "studies":
            run_study(desk, study, database)
        else:
            choose_study(desk, database)


def _free_play(desk: Desk, database: Path) -> None:
    from app.ui.desk.free_play import FreePlayPage

    page = FreePlayPage(desk.strings, database)
    while (choice := desk.show(page)) != BACK:
        with desk.acting_for(page):
            if choice == DROPPED:
                page.fields["own_scenario"][0].text = page.dropped
            elif choice == "change":
                chosen = desk.browse(desk.words("database"), page.database, ".db", may_be_new=True)
                page.database = chosen or page.database
            else:
                _play(desk, page, cast("Mode", choice))


def _play(desk: Desk, page: "FreePlayPage", mode: "Mode") -> None:
    from app.common.files.reading import path_from
    from app.common.limits import seed_or_random
    from app.extensions.assistants import parse_assistant
    from app.models.operator_model import load_model
    from app.scenarios.loading import load_alone
    from app.store.database import Database
    from app.trial.config import TrialConfig
    from app.ui.panels.base import Presentation
    from app.ui.run_trial import play

    scenario, panel = load_alone(path_from(Path(), page.scenario)), page.settings["inference"]
    participant, assistant = (
        page.typed("participant") or None,
        parse_assistant(page.settings["assistant"]),
    )
    config = TrialConfig(scenario, seed_or_random(None), load_model(), participant, assistant)
    is_shown = panel != "hidden" or mode == "demo"
    presentation = Presentation(desk.strings, is_shown, lecture=panel == "large")
    results: list[TrialResult] = []
    with (
        nullcontext() if mode == "demo" else Database(page.database, create=True) as database,
        desk.window.filling_its_monitor() if panel == "large" else nullcontext(),
    ):
        play(desk.window, mode, config, presentation, database, results.append)
    trial_id, outcome, window_closed = results[-1]
    if window_closed:
        raise Closed
    if trial_id:
        page.say(page.words("stored", trial=trial_id, status=outcome.status, score=outcome.score))
