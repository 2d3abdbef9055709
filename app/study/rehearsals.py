"""Rehearses a study with several simulated people, so that its report can be tried."""

from collections.abc import Iterator
from dataclasses import replace
from math import ceil, prod

from app.store.database import Database
from app.study.admission import SessionRequest
from app.study.orders import cycle_length
from app.study.presenter import Rehearsal
from app.study.protocol import Protocol
from app.study.roster import next_id, roster
from app.study.session import Session
from app.study.study import Study

_IN_A_GROUP = 6  # one more than the tests need


def enough_rehearsals(protocol: Protocol) -> int:
    """Give the fewest people who fill every group, in whole sets of orders."""
    groups = prod(len(own.levels) for own in protocol.factors if own.varies == "between")
    return cycle_length(protocol) * ceil(_IN_A_GROUP * groups / cycle_length(protocol))


def rehearse(study: Study, request: SessionRequest, database: Database) -> Iterator[str]:
    """Take one new person after another through all their visits, and yield each one's ID."""
    while True:
        who = next_id(roster(database, study.protocol.name), "simulated")
        own = replace(request, participant=who)
        while Session(study, own, database, Rehearsal(database, who)).run().status == "waiting":
            pass
        yield who
