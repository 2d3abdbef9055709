"""Commands for planning a study's size, and for publishing its data."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from app.cli import options as opt
from app.cli.output import counted, note, print_json, print_table
from app.common.limits import bounds
from app.common.progress import tracked


@opt.choosing_trials
def power(
    which: opt.TrialFilter,
    study: Annotated[
        str | None, Argument(metavar="[STUDY]", help="Its design; by default that of the trials.")
    ] = None,
    d: Annotated[
        float | None,
        Option("--d", help="Cohen's d; within people, of their differences.", **bounds("d")),
    ] = None,
    eta2: Annotated[
        float | None, Option(help="Or partial eta squared, for any effect.", **bounds("eta2"))
    ] = None,
    measure: Annotated[
        str | None, Option(metavar="NAME", help="By default the primary ones.")
    ] = None,
    effect: Annotated[
        str | None, Option(metavar="NAME", help="Such as fleet, or fleet:advice.")
    ] = None,
    target: Annotated[float, Option(help="The power to reach.", **bounds("target"))] = 0.8,
    seed: Annotated[int, Option(help="Of the simulation.", **bounds("seed"))] = 0,
    out: Annotated[
        Path | None, Option(metavar="FILE", help="Also draw the curves, as HTML.")
    ] = None,
    force: opt.Force = False,
    as_json: opt.Json = False,
) -> None:
    """Estimate how many people a study needs, from a pilot's trials or a stated effect size."""
    from app.analysis.sample_size import PowerRequest, sample_size
    from app.analysis.selection import TrialSelection, choose
    from app.common.files.writing import check_free
    from app.store.reader import Reader

    def announced(reader: Reader) -> TrialSelection:
        chosen = choose(reader, **which.filters)
        which.announce(counted(len(chosen.trials), "trial"), chosen)
        return chosen

    if out:
        check_free(out, force)
    request = PowerRequest(measure, effect, d, eta2, target, seed)
    result = sample_size(request, study, which.path, announced, tracked("Reading"))
    if out:
        from app.report.power import write_power

        write_power(result, out)
    if as_json:
        print_json(result)
        return
    for curve in result["curves"]:
        _print_curve(curve, target)
    print(*result["notes"], _recruit(result["curves"], target), sep="\n")


def _recruit(curves: list[dict[str, Any]], target: float) -> str:
    needed = [curve.get("cautious", curve["needed"]) for curve in curves]
    how = f"of {target:.0%}" + (", at the cautious end" if "cautious" in curves[0] else "")
    if None in needed:
        return f"No study of up to 2,000 people gives each test above a power {how}."
    return f"Recruit {max(needed):,} people in all, so that each table above has a power {how}."


def _print_curve(curve: dict[str, Any], target: float) -> None:
    def people(key: str) -> str:
        return f"{curve[key]:,}" if curve[key] else "over 2,000"

    name = ", ".join(filter(None, (curve["measure"], curve["effect"])))
    cautious = (
        f" (cautiously {people('cautious')})" if "cautious" in curve and curve["needed"] else ""
    )
    print(f"{name}: {people('needed')} people{cautious} for a power of {target:.0%}")
    print(
        "In sets of {set_size}; partial eta squared {partial_eta2:.3f}; alpha {alpha:.3g}".format(
            **curve
        )
    )
    rows = (
        [r["people"], f"{r['power']:.0%}", f"{r['low']:.0%} to {r['high']:.0%}"]
        for r in curve["points"]
    )
    print_table(["people", "power", "range"], rows)
    print()


@opt.choosing_trials
def deposit(
    which: opt.TrialFilter,
    out: Annotated[Path, Option(metavar="DIR", help="A new folder for the dataset.")],
    key: Annotated[
        Path | None, Option(metavar="FILE", help="Also write which ID got which number, elsewhere.")
    ] = None,
    scoring: opt.Scoring = None,
    force: opt.Force = False,
    as_json: opt.Json = False,
) -> None:
    """Write a BIDS dataset that is safe to publish, with no IDs, dates or typed text."""
    from app.analysis.deposit import dataset
    from app.analysis.selection import choose
    from app.store.reader import open_reader

    with open_reader(which.path, scoring) as reader:
        chosen = choose(reader, **which.filters)
        result = dataset.deposit(reader, chosen, out, key, force, tracked("Depositing"))
    note(reader.omissions)
    if as_json:
        print_json({"database": which.path, "out": out, "key": key, **result})
        return
    people = counted(result["people"], "participant")
    print(f"Wrote {counted(result['trials'], 'trial')} by {people} to {out}")
    print("It leaves out:", *(f"  {what}" for what in result["left_out"]), sep="\n")
    print(
        "Before you publish it, read the pages in its code folder, and add authors and a licence."
    )
    if key:
        print(f"Keep {key} private: it says who is who.")
