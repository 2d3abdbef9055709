"""Decides who the people of an incoming database are: known here, new, or withdrawn."""

from dataclasses import dataclass, field

from app.common.errors import Refusal
from app.store.people import Person, is_barred
from app.trial.config import check_participant

ID_CLASH = "both databases have"


@dataclass
class Matches:
    labels: dict[Person, str] = field(default_factory=dict)  # the ID that each will have here
    withdrawn: list[Person] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def match(
    incoming: list[Person],
    here: list[Person],
    our_marks: set[str],
    their_marks: set[str],
    suffix: str | None,
    same_people: bool,
) -> Matches:
    """Match incoming people to those here. A shared identifier proves it; a shared ID does not."""
    matches, marks, clashes = Matches(), our_marks | their_marks, []
    by_identifier = {identifier: person for person in here for identifier in person.identifiers}
    by_label = {person.label: person for person in here}
    taken = {*by_label, *(person.label for person in incoming)}
    could_be_one = True
    for person in incoming:
        known = next(filter(None, map(by_identifier.get, person.identifiers)), None)
        namesake = by_label.get(person.label)
        if not known and namesake and _is_rescued_by_id_alone(person):
            known = namesake
        if person.marks & marks or (known and known.marks & marks):
            matches.withdrawn.append(person)
        elif known:
            matches.labels[person] = known.participant
        elif is_barred(our_marks, person.dataset, person.participant):
            matches.notes.append(
                f"{person} was left out, because someone with that ID withdrew under version 0.1.0"
            )
        elif not namesake or (same_people and _can_be_one(person, namesake, marks)):
            matches.labels[person] = person.participant
        elif suffix and (renamed := (*person.label[:2], person.participant + suffix)) not in taken:
            check_participant(renamed[2])
            matches.labels[person] = renamed[2]
            matches.notes.append(f'{person} came in as "{renamed[2]}"')
            taken.add(renamed)
        else:
            clashes.append(namesake)
            could_be_one &= _can_be_one(person, namesake, marks)
    if clashes:
        raise Refusal(_about(clashes, marks, suffix, could_be_one))
    return matches


def _is_rescued_by_id_alone(person: Person) -> bool:
    """Whether they come from a rescue file of 0.1.0, which has neither session nor identifier."""
    return not person.sessions and all(row.step and not row.person for row in person.trials)


def _can_be_one(person: Person, namesake: Person, marks: set[str]) -> bool:
    return not (person.sessions and namesake.sessions) and not namesake.marks & marks


def _about(clashes: list[Person], marks: set[str], suffix: str | None, could_be_one: bool) -> str:
    names = ", ".join(f'"{person.participant}" in "{person.dataset}"' for person in clashes)
    option = "another --suffix" if suffix else "--suffix TEXT"
    message = (
        f"{ID_CLASH} {names}, so nothing was imported. "
        f"If they are different people, add {option} to rename the incoming ones"
    )
    message += ". If they are the same people, add --same-people" if could_be_one else ""
    for person in (person for person in clashes if person.marks & marks):
        message += f". The {person} who is here has withdrawn; erasing them frees the ID"
    return message
