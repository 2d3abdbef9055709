"""Commands that check a database, and erase from it."""

import sys
from typing import Annotated

from typer import Argument, Exit, Option, confirm

from app.cli import options as opt
from app.cli.output import counted, print_json, remark
from app.errors import Refusal
from app.progress import progress, tracked


def verify(db: opt.Db = None, as_json: opt.Json = False) -> None:
    """Check that every trial is whole, adds up, and comes out the same when run again."""
    from app.analysis.verify import verify as check
    from app.store.database import Database
    from app.store.reader import snapshot
    from app.store.soundness import file_problems

    path = opt.database_path(db)
    with Database(path) as database, snapshot(database) as reader:
        with progress("Checking the file", None, brief=True):
            problems = file_problems(reader)
        verdicts = [check(reader, trial) for trial in tracked("Verifying")(reader.trials())]
    problems += [f"trial {v.trial_id}: {problem}" for v in verdicts for problem in v.problems]
    if as_json:
        trials = [verdict._asdict() for verdict in verdicts]
        print_json({"database": path, "ok": not problems, "problems": problems, "trials": trials})
    else:
        sound, again = sum(not v.problems for v in verdicts), sum(v.run_again for v in verdicts)
        print(
            *problems,
            f"{sound} of {counted(len(verdicts), 'trial')} in {path} are sound.",
            sep="\n",
        )
        if again < len(verdicts):
            print(f"{len(verdicts) - again} imported or under other rules: not run again.")
    raise Exit(bool(problems))


def withdraw(
    participant: Annotated[str, Argument(metavar="ID")],
    db: opt.Db = None,
    dataset: Annotated[
        str | None, Option(metavar="NAME", help="Needed if several have this ID.")
    ] = None,
    yes: Annotated[bool, Option("--yes", help="Erase without asking.")] = False,
    as_json: opt.Json = False,
) -> None:
    """Erase a participant's data for good."""
    from app.store import withdrawal
    from app.store.database import Database
    from app.store.writer import rescue_folders

    path = opt.database_path(db)
    with Database(path) as database:
        with database.reading() as connection:
            found = [
                h
                for h in withdrawal.holdings(connection, participant)
                if dataset in (None, h.dataset)
            ]
        if not found:
            database.scrub()  # finishes an earlier withdrawal that another program held up
            raise Refusal(
                f'{path}: has no participant "{participant}"' + f' in "{dataset}"' * bool(dataset)
            )
        if len(found) > 1:
            names = ", ".join(f'"{held.dataset}"' for held in found)
            raise Refusal(
                f'"{participant}" is in {names}, and may be several people; add --dataset NAME'
            )
        held = found[0]
        erased = {"session": len(held.sessions), "trial": len(held.trials), "answer": held.answers}
        what = ", ".join(counted(count, thing) for thing, count in erased.items())
        remark(f'Participant "{participant}" of "{held.dataset}" has {what} in {path}.')
        if not yes and not confirm("Erase them for good?", err=True):
            sys.exit("Nothing was erased.")
        with progress("Erasing", None, brief=True):
            withdrawal.erase(database, participant, held.dataset)
    copies = withdrawal.copies_holding(path, participant, held.dataset, rescue_folders())
    if as_json:
        counts = {f"{thing}s": count for thing, count in erased.items()}
        print_json(
            {"database": path, "dataset": held.dataset, "erased": counts, "still_in": copies}
        )
        return
    print("Erased.", *(f"Still in: {copy}" for copy in copies), sep="\n")
    print(
        "Exports, reports, user models, imported logs and other stations may hold their data too."
    )
