"""Every command, through the command line and Python, at the usual size and at ten times that.

The trials are synthetic and nothing was tuned to them: ten minutes of `mit-4` each, four for each
made-up user, with 300 clicks and 12,000 pointer positions.
"""

import time
from random import Random

import numpy as np

from app import api
from app.analysis.recording import Recording
from app.models.user_models import UserModel, save_user_model
from app.simulation.batches import simulate
from app.store.database import Database
from app.store.reader import snapshot
from app.store.writer import Writer
from app.study.study import Study
from app.trial.records import Note, PointerMove, RawInput
from app.trial.runner import Trial, run_headless
from app.ui.panels.layout import MAP_AREA, Layout
from sim.operators.expert import Expert
from tests.app.importers.java_logs import as_java_log, write_log
from tests.app.study.studies import rehearse
from tests.app.study.test_dropouts import Scripted
from tests.benchmarks.measuring import first_frame_s, report, spread, timed, whole_process
from tests.end_to_end.xserver import xvfb
from tests.helpers import config_of, reschu
from tests.reference import commands

USUAL_TRIALS = 50
LAYOUT = {"window": [1620, 980], "inference_shown": True} | {
    name: list(map(round, area))
    for name, area in (Layout(5, "inference").panels | {"map_area": MAP_AREA}).items()
}
_IN_THE_WINDOW = ("play", "demo", "replay", "doctor")
_NO_WORK = ("shortcut",)


def _user(number):
    random = Random(number)
    pace = random.lognormvariate(0, 0.3)
    pauses = {
        "menu_to_engage": [pace * s for s in (0.5, 0.6, 1)],
        "search": [pace * s for s in (6, 12, 25)],
    }
    choices = {"look_first": random.random(), "drag_goal": random.random()}
    return UserModel(
        participant=f"p{number}", profile={"kind": "rich", "pauses": pauses, "choices": choices}
    )


def _record(database, seed):
    player, random = _user(seed // 4), Random(seed)
    config = config_of("mit-4", seed, participant=player.participant)
    with Writer(database, config) as writer:
        writer.add(Note(0, "layout", LAYOUT))
        simulate(config, player, recorder=writer)
        for time_ms in range(0, 600_000, 50):
            place = random.randrange(1280), random.randrange(980)
            writer.add(PointerMove(time_ms, *place))
            for kind in ("mouse_down", "mouse_up") if time_ms % 2000 == 0 else ():
                click = kind, "left", None, *place, "map", 1, 1, None
                writer.add(RawInput(time_ms, time_ms * 1000, "mission", *click))


def _jobs(db, out, count):
    """Each command's arguments, and the same in Python if it is there."""
    on, scale = ("--db", db), count // USUAL_TRIALS
    models = [_user(number) for number in range(2 * scale)]
    for model in models:
        save_user_model(model, out / "users" / f"{model.participant}.json")
    log = as_java_log(run_headless(config_of("duke-4"), Expert(3000, 15_000)).events)
    for number in range(count):  # a log is known by its content, so each gets a click of its own
        own = f"\r\n10:00:00:0,1,103,1,select,{number},0\r\n"
        write_log(out / "logs" / f"{number}.1.txt", log.replace("\r\n", own, 1))
    study = out / "study" / "study.toml"
    with Database(out / "s.db", create=True) as database:
        rehearse(Study("example"), database, "left", Scripted(database, stops=True))
    few = "--states", "3-4", "--restarts", 8
    return {
        "new": (("new", study.parent), None),
        "check": (("check", study), None),
        "run --simulate": (
            ("run", study, "--simulate", "--participant", count, "--db", out / "s.db"),
            None,
        ),
        "dropout": (("dropout", "left", "--db", out / "s.db"), None),
        "simulate": (("simulate", "--trials", count), lambda: api.simulate(trials=count)),
        "trials": (("trials", *on), None),
        "monitor --once": (("monitor", "--once", *on), None),
        "power": (("power", study, "--d", 0.5), None),
        "deposit": (("deposit", "--out", out / "bids", *on), None),
        "backup": (("backup", "--out", out / "copies", *on), None),
        "verify": (("verify", *on), None),
        "export --no-pointer": (
            ("export", "--no-pointer", "--out", out / "t", *on),
            lambda: api.read_tables(db),
        ),
        "report": (("report", "--out", out / "r.html", *on), None),
        "import, Java logs": (
            ("import", out / "logs", "--db", out / "j.db"),
            lambda: api.import_logs(out / "k.db", out / "logs"),
        ),
        "import, a database": (("import", db, "--db", out / "m.db"), None),
        "withdraw": (("withdraw", "p1", "--yes", "--db", out / "m.db"), None),
        "evaluate": (("evaluate", *on), lambda: api.evaluate(db)),
        "train, 3 to 4 states": (
            ("train", *few, "--out", out / "m.json", *on),
            lambda: api.train(db, "baum-welch", [3, 4], 8),
        ),
        "compare, the same in 2 folds": (
            ("compare", *few, "--folds", 2, "--out", out / "c.html", *on),
            lambda: api.compare(db, [3, 4], 8, 2),
        ),
        "users identify": (("users", "identify", *on), lambda: api.identify(db)),
        "users fit": (("users", "fit", "--out", out / "fitted", *on), lambda: api.fit_users(db)),
        "users turing, 2 or 20 models": (
            ("users", "turing", out / "users", *on),
            lambda: api.turing(db, models),
        ),
        "users validate, as many people": (
            ("users", "validate", *on, *(f"--participant={own.participant}" for own in models)),
            None,
        ),
        "users sweep, the same": (
            ("users", "sweep", out / "users", "--trials", 2, "--out", out / "w"),
            lambda: api.sweep(models, trials=2),
        ),
    }


def _start_ms(path):
    """From opening the database to the first commit of a new trial."""
    config, began = config_of("mit-4", participant="new"), time.perf_counter()
    with Database(path, create=True) as database:
        with snapshot(database) as reader:
            reader.scenes_seen(config.dataset, "new")
        with Writer(database, config) as writer:
            Trial(config, writer).start()
    return (time.perf_counter() - began) * 1000


def interfaces(folder):
    report("reschu --help", f"{min(timed(lambda: reschu('--help')) for _ in range(3)):.2f} s")
    db, made = folder / "large.db", 0
    for count in (USUAL_TRIALS, 10 * USUAL_TRIALS):
        with Database(db, create=True) as database:
            for seed in range(made, made := count):
                _record(database, seed)
        report(f"With {count} trials", f"{db.stat().st_size / 2**20:.0f} MiB")
        jobs = _jobs(db, folder / str(count), count)
        untimed = [
            c
            for c, _ in commands()
            if not any(n.startswith(c) for n in (*jobs, *_IN_THE_WINDOW, *_NO_WORK))
        ]
        assert not untimed, untimed
        for name, (arguments, in_python) in jobs.items():
            figure = whole_process(*arguments)
            report(
                f"  {name}", figure + (f"; Python {timed(in_python):.1f} s" if in_python else "")
            )
        with xvfb(1620, 980) as env:
            for name in _IN_THE_WINDOW:
                arguments = name, *["1"] * (name == "replay"), "--db", db
                report(f"  {name}, to its first frame", f"{first_frame_s(env, *arguments):.2f} s")
    with Database(db) as database, snapshot(database) as reader:
        recording = Recording(reader, 1)
    seeks = [
        1000 * timed(lambda n=n: recording.seek(Random(n).randrange(600_000))) for n in range(200)
    ]
    report("Replay's seek, to the world being ready, median / p99", spread(seeks))
    for name, where in (("an empty database", folder / "empty.db"), ("the large one", db)):
        report(
            f"Starting a trial on {name}",
            f"{np.median([_start_ms(where) for _ in range(7)]):.0f} ms",
        )
