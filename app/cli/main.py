"""The `reschu` command. Each subcommand imports what it needs when it runs, to start quickly."""

import gc
import os
import signal
import sys
from io import TextIOWrapper

import typer

from app.cli import (
    compare,
    data,
    doctor,
    maintenance,
    models,
    monitor,
    paper,
    play,
    replay,
    report,
    shortcut,
    simulate,
    study,
    sweep,
    users,
)
from app.common import jobs
from app.common.errors import Refusal
from app.common.limits import OBJECTS_PER_COLLECTION

_INTERRUPTED = 130

cli = typer.Typer(
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
cli.callback(invoke_without_command=True)(play.launcher)
cli.command()(play.play)
cli.command()(play.demo)
cli.command()(study.new)
cli.command()(study.check)
cli.command()(study.run)
cli.command()(study.dropout)
cli.command()(monitor.monitor)
cli.command()(doctor.doctor)
cli.command()(shortcut.shortcut)
cli.command()(simulate.simulate)
cli.command()(data.trials)
cli.command()(replay.replay)
cli.command()(maintenance.verify)
cli.command()(maintenance.backup)
cli.command()(maintenance.withdraw)
cli.command("import")(data.import_)
cli.command()(data.export)
cli.command()(report.report)
cli.command()(paper.power)
cli.command()(paper.deposit)
cli.command()(models.train)
cli.command()(models.evaluate)
cli.command()(compare.compare)
users.users.command()(sweep.sweep)
cli.add_typer(users.users, name="users")


def _unwind(*signal_and_frame: object) -> None:
    """Treat a polite kill like Ctrl-C, and ignore a second one."""
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    raise KeyboardInterrupt


def main() -> None:
    if sys.getfilesystemencoding() == "ascii":  # in which no path with an accent can be stored
        os.execve(
            sys.executable,
            [sys.executable, "-X", "utf8", *sys.orig_argv[1:]],
            os.environ | {"PYTHONUTF8": "1"},
        )
    gc.set_threshold(OBJECTS_PER_COLLECTION)
    signal.signal(signal.SIGTERM, _unwind)
    jobs.serve()
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # for consoles that lack a character
    try:
        cli(prog_name="reschu")
    except SystemExit as leaving:
        if leaving.code == _INTERRUPTED:
            print(
                "reschu: stopped. Recorded trials are kept, and no file is half written.",
                file=sys.stderr,
            )
        raise
    except Refusal as refusal:
        sys.exit(f"reschu: {refusal}")
    except OSError as error:
        sys.exit(f"reschu: {error.filename or 'the system refused'}: {error.strerror}")
    except UnicodeEncodeError as error:
        text = error.object[max(0, error.start - 30) : error.end + 30]
        sys.exit(f"reschu: {text!a} is not in this system's encoding; rename it")
    finally:
        gc.freeze()  # or the exit would spend half a second collecting the libraries' objects
