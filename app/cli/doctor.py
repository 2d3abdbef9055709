"""The check of a lab's PC."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit

from app.cli import options as opt
from app.cli.output import print_json, print_table, remark
from app.cli.play import Fullscreen, Monitor, WindowSize, open_window


def doctor(
    study: Annotated[
        Path | None, Argument(metavar="[STUDY]", help="Check its instruments too.")
    ] = None,
    gaze: opt.Gaze = None,
    triggers: opt.Triggers = None,
    db: opt.Db = None,
    size: WindowSize = None,
    fullscreen: Fullscreen = False,
    monitor: Monitor = 1,
    as_json: opt.Json = False,
) -> None:
    """Check whether this PC is fit for a study. Give it the options that the study will use."""
    from app.trial.instruments import load_instruments
    from app.ui.diagnostics import check_pc

    instruments = load_instruments(study, gaze, triggers)
    remark("Checking. A window will play by itself for a few seconds.")
    findings = check_pc(
        lambda: open_window(size, fullscreen, monitor), opt.database_path(db), instruments
    )
    verdicts = {finding.verdict for finding in findings}
    is_fit = "problem" not in verdicts
    if as_json:
        print_json({"fit": is_fit, "findings": [finding._asdict() for finding in findings]})
    else:
        print_table(["check", "verdict", "finding"], findings)
        caveat = ", but read the warnings" if "warning" in verdicts else ""
        print(
            f"\nThis PC is fit for a study{caveat}."
            if is_fit
            else "\nThis PC is not fit for a study yet."
        )
    raise Exit(0 if is_fit else 1)
