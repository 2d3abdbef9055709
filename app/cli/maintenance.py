"""Commands that check a database, and erase from it."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option, confirm, prompt

from app.cli import options as opt
from app.cli.output import counted, note, print_json, remark
from app.common.errors import Refusal
from app.common.progress import progress, tracked


@opt.choosing_trials
def verify(which: opt.TrialFilter, as_json: opt.Json = False) -> None:
    """Check that every trial is whole, adds up, and comes out the same when run again."""
    from app.analysis.selection import for_tables
    from app.analysis.verify import verify_all
    from app.store.reader import open_reader

    path = which.path
    with open_reader(path) as reader:
        chosen = for_tables(reader, **which.filters)
        trials_to_check = reader.trials() if chosen is None else chosen
        problems, verdicts = verify_all(reader, trials_to_check, tracked("Verifying"))
    problems += [f"trial {v.trial_id}: {problem}" for v in verdicts for problem in v.problems]
    problems += reader.omissions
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


def backup(
    out: Annotated[Path, Option(metavar="DIR", help="The folder for the copy, such as a stick.")],
    db: opt.Db = None,
    as_json: opt.Json = False,
) -> None:
    """Make a checked copy of the database, under a new name. A session may be running."""
    from app.common.this_pc import ThisPc
    from app.store.backup import back_up
    from app.store.database import Database

    with Database(opt.database_path(db)) as database:
        copy = back_up(database, out, show=True)
    pc = ThisPc.load()  # so that a withdrawal can name the copies that hold someone
    pc.backup_folders = list(dict.fromkeys([str(out.resolve()), *pc.backup_folders]))
    pc.save()
    if as_json:
        print_json({"database": database.path, "copy": copy})
    else:
        print(f"Copied {database.path} to {copy}, and checked the copy.")


def withdraw(
    participant: Annotated[str, Argument(metavar="ID")],
    db: opt.Db = None,
    dataset: Annotated[
        str | None, Option(metavar="NAME", help="Needed if several have this ID.")
    ] = None,
    kind: opt.Kind = None,
    yes: Annotated[bool, Option("--yes", help="Erase without asking.")] = False,
    as_json: opt.Json = False,
) -> None:
    """Erase a participant's data for good."""
    from app.store import withdrawal
    from app.store.database import Database
    from app.store.writer import rescue_folders

    path = opt.database_path(db)
    with Database(path) as database:
        found = withdrawal.candidates(database, participant, dataset, kind)
        if not found:
            database.scrub()  # finishes an earlier withdrawal that another program held up
            who = f'{kind + " " if kind else ""}participant "{participant}"'
            raise Refusal(f"{path}: has no {who}" + (f' in "{dataset}"' if dataset else ""))
        held = [withdrawal.holdings(database, person) for person in found]
        lines = [
            f"{who}{who.began} has {_listed(own)}" for who, own in zip(found, held, strict=True)
        ]
        if len(found) > 1:
            chosen = _choose(lines, participant, may_ask=not yes)
        else:
            chosen = 0
            remark(f"Participant {lines[0]} in {path}.")
        person = found[chosen]
        if not yes and not confirm(f"Erase {person} for good?", err=True):
            sys.exit("Nothing was erased.")
        with progress("Erasing", None, brief=True):
            withdrawal.erase(database, person)
    copies = withdrawal.copies_holding(path, person, rescue_folders())
    note(f"{file} could not be read, and may still hold them" for file in copies.unreadable)
    if as_json:
        erased = {f"{thing}s": count for thing, count in held[chosen].items()}
        whose = {"dataset": person.dataset, "kind": person.kind}
        print_json({"database": path, **whose, "erased": erased, "still_in": copies.holding})
        return
    print("Erased.", *(f"Still in: {copy}" for copy in copies.holding), sep="\n")
    print(
        "Exports, reports, user models, imported logs and other stations may hold their data too."
    )


def _listed(counts: dict[str, int]) -> str:
    return ", ".join(counted(count, thing) for thing, count in counts.items())


def _choose(lines: list[str], participant: str, may_ask: bool) -> int:
    """Which of several people with one ID is meant."""
    numbered = "".join(f"\n  {number}. {line}" for number, line in enumerate(lines, 1))
    listing = f'"{participant}" may be several people:{numbered}'
    if may_ask:
        remark(listing)
        answer = prompt("Which one? Type its number", err=True).strip()
        if answer in map(str, range(1, len(lines) + 1)):
            return int(answer) - 1
        listing = f'"{answer}" is not one of those numbers'
    raise Refusal(
        f"{listing}\nNothing was erased. "
        "Say which with their exact ID, --dataset NAME and --kind real|pilot|simulated"
    )
