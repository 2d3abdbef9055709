"""The check of a lab's PC."""

from typer import Exit

from app.cli import options as opt
from app.cli.output import print_json, print_table, remark
from app.cli.play import Fullscreen, Monitor, WindowSize, open_window
from app.common.errors import Refusal


def doctor(
    db: opt.Db = None,
    size: WindowSize = None,
    fullscreen: Fullscreen = False,
    monitor: Monitor = 1,
    as_json: opt.Json = False,
) -> None:
    """Check whether this PC is fit for a study. Give it the options that the study will use."""
    from app.devices.pc_check import Finding
    from app.store.disk_check import check_storage
    from app.ui.diagnostics import check_window

    remark("Checking. A window will play by itself for a few seconds.")
    try:
        with open_window(size, fullscreen, monitor) as window:
            findings = check_window(window)
    except Refusal as refusal:
        findings = [Finding("display", "problem", str(refusal))]
    findings += check_storage(opt.database_path(db))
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
