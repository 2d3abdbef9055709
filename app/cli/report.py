"""The command that writes the HTML report."""

from pathlib import Path
from typing import Annotated

from typer import Option

from app.cli import options as opt
from app.cli.output import counted, note, print_json
from app.common.progress import tracked


@opt.choosing_trials
def report(
    which: opt.TrialFilter,
    out: Annotated[Path, Option(metavar="FILE", help="The HTML file to write.")],
    figures: Annotated[
        Path | None,
        Option(metavar="DIR", help="Also write the charts, tests, methods and an R script here."),
    ] = None,
    scoring: opt.Scoring = None,
    force: opt.Force = False,
    as_json: opt.Json = False,
) -> None:
    """Write one HTML file: the tests, data quality, figures and a methods section."""
    from app.analysis.selection import choose
    from app.common.files.writing import check_free, together
    from app.report.study_report import write_report
    from app.store.reader import open_reader

    check_free(out, force)
    path = which.path
    with open_reader(path, scoring) as reader, together():
        chosen = choose(reader, **which.filters)
        results = write_report(reader, chosen, out, tracked("Reporting"), figures, force)
    note(reader.omissions)
    if as_json:
        used = {
            "trials": len(results.trials),
            "left_out": chosen.left_out,
            "excluded": len(results.excluded),
        }
        print_json({"database": path, "out": out, **used})
        return
    left_out = f"; left out {chosen.account()}" if chosen.left_out else ""
    left_out += f"; {len(results.excluded)} excluded by rule" if results.excluded else ""
    print(f"Wrote {out}: {counted(len(results.trials), 'trial')} from {path}{left_out}")
