"""What the experimenter is told and asked before a participant begins, or goes on."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from math import inf
from typing import Literal
from unicodedata import normalize

from app.common.errors import Refusal
from app.common.liveness import is_alive
from app.store.database import Database
from app.store.sessions import SessionWriter, StoredSession, now_utc, stored_sessions
from app.store.versions import STUDY_FILE, differences
from app.study.edits import NOT_THE_WORLD, new_names, scoring_changes
from app.study.orders import cycle_length, groups_named, names, order_for
from app.study.plan import Plan
from app.study.presenter import Presenter, Query, Stopped
from app.study.progress import Progress, gap_problem
from app.study.protocol import Protocol
from app.study.seeds import SeedNumbers, own_seed_numbers
from app.study.stored import stored_plan, stored_protocol
from app.study.study import Study
from app.study.yoking import Donors


@dataclass(frozen=True)
class SessionRequest:
    participant: str
    kind: Literal["real", "pilot", "simulated"] = "real"
    station: int | None = None
    confirmed: bool = False  # go on without asking; an unfinished participant keeps their order
    interrupted: str | None = None  # "repeat" or "skip" without asking
    groups: tuple[str, ...] = ()  # levels of between factors, as they were typed
    gaze: str | None = None  # this PC's stream and port, in place of the study's
    triggers: str | None = None


class Admission:
    def __init__(
        self,
        name: str,
        request: SessionRequest,
        database: Database,
        presenter: Presenter,
        tell: Callable[[str], None],
    ) -> None:
        self._name, self._request, self._database = name, request, database
        self._presenter, self._tell = presenter, tell
        with stored_sessions(database) as stored:
            self._of_all_studies = stored.sessions()
        self._earlier = [session for session in self._of_all_studies if session.study == name]
        self._peers = [session for session in self._earlier if session.kind == request.kind]
        self.own = next((s for s in self._peers if s.participant == request.participant), None)

    def identify(self) -> None:
        """Find whom the ID means. A merge may have renamed someone who still goes by it."""
        typed = self._request.participant
        renamed = [
            session
            for session in self._peers
            if session is not self.own
            and session.participant.startswith(typed)
            and not session.finished_utc
            and self._plan(session).participant == typed
        ]
        if not renamed or (self.own and self._request.confirmed):
            return
        fit = {s.participant: s for s in (self.own, *renamed) if s}
        lines = [f'The ID "{typed}" was given to:', *map(self._about, fit.values())]
        chosen = self._presenter.ask("which_person", "\n".join(lines), [*map(_quoted, fit), "stop"])
        if chosen == "stop":
            raise Stopped
        self.own = fit[chosen[1:-1]]

    def groups(self, study: Study) -> dict[str, str]:
        """Give a newcomer's groups, as far as the experimenter decides them."""
        groups = groups_named(study.protocol, self._request.groups)
        for factor in study.protocol.factors:
            if factor.given and factor.name not in groups and self._request.kind != "simulated":
                levels = [_quoted(level.name) for level in factor.levels]
                chosen = self._presenter.ask("group", factor.name, [*levels, "stop"])
                if chosen == "stop":
                    raise Stopped
                groups[factor.name] = chosen[1:-1]
        return groups

    def check_return(self, own: StoredSession, study: Study | Refusal) -> None:
        """Check a participant who resumes. `study` is the file as it is now, or its faults."""
        if own.finished_utc:
            ending = "was screened out of" if own.is_screened_out else "finished"
            raise Refusal(
                f'participant "{own.participant}" {ending} this study on {own.finished_utc[:10]}; '
                "a finished ID is never overwritten"
            )
        progress = self._progress(own)
        theirs = {pair for step in progress.plan.steps for pair in step.conditions.items()}
        wanted = (
            groups_named(self._protocol(own), self._request.groups) if self._request.groups else {}
        )
        for factor, level in wanted.items() - theirs:
            raise Refusal(
                f'"{own.participant}" began in another group of {factor} than "{level}", '
                "and stays in it"
            )
        if own.dropped_out:
            self._confirm("dropped_out", f"{self._about(own)}, and marked as having left.")
        self._check_devices(own, progress.plan)
        if progress.awaited_visit:
            self._check_visit(own, progress)
        elif not self._began_here(own):
            when = own.started_utc[:10]
            self._confirm("other_station", f'"{own.participant}" began on another PC, on {when}.')
        if changes := str(study) if isinstance(study, Refusal) else self._changes(study, own):
            kept = "They go on with the study as it was."
            self._announce("changed_resume", f"{_changed_since(own, changes)}\n{kept}")

    def check_newcomer(self, study: Study, station: int, writer: SessionWriter) -> None:
        typed = self._request.participant
        if alike := [
            s.participant for s in self._peers if _folded(s.participant) == _folded(typed)
        ]:
            details = f'"{typed}" differs only in case, spaces or encoding from "{alike[0]}".'
            self._confirm("similar_id", details)
        if not self._earlier:
            self._check_renamed(study)
        elif self._peers and (changes := self._changes(study, self._peers[-1])):
            if self._request.kind == "real":
                self._refuse_new_names(study)
            effects = " ".join(self._effects(study)) or "The worlds and orders stay the same."
            self._announce("changed", f"{_changed_since(self._peers[-1], changes)}\n{effects}")
        for session in self._peers:
            is_over = session.finished_utc or session.dropped_out or is_alive(session.runner)
            is_open = session.station == station and not is_over and not self._is_due_back(session)
            if is_open and self._has_left(session):
                writer.set_dropped_out(session.session_id, True)

    def station(self, study: Study) -> int:
        stations = study.protocol.stations
        used = {session.station for session in self._earlier if self._began_here(session)}
        remembered = min(used) if len(used) == 1 else None
        station = self._request.station or (1 if stations == 1 else remembered)
        if station is None or not 1 <= station <= stations:
            raise Refusal(
                f"{study.path}: has stations = {stations}; "
                f"say which station this is (--station), from 1 to {stations}"
            )
        return station

    def seed_numbers(self) -> SeedNumbers | None:
        """Find the seed numbers that give the last participant's worlds."""
        if not self._peers:
            return None
        stored = self._plan(self._peers[-1]).seed_numbers
        return own_seed_numbers(self._protocol(self._peers[-1])) if stored is None else stored

    def default_model(self) -> str | None:
        """Find the last participant's default model, so that a new release does not change it."""
        return self._plan(self._peers[-1]).models.get("default") if self._peers else None

    def donors(self, study: Study) -> Donors:
        is_yoked = any(m.planned.policy and m.planned.policy.yoked_rules for m in study.missions)
        peers = [(session, self._plan(session)) for session in self._peers if is_yoked]
        most_loss = study.protocol.analysis.exclude.most_gaze_loss
        return Donors(self._database, study.missions, self._request.kind, peers, most_loss)

    def slots_in_use(self, station: int) -> list[int]:
        with stored_sessions(self._database) as stored:
            peers = [s for s in stored.sessions(self._name) if s.kind == self._request.kind]
        return [s.slot for s in peers if s.station == station and not s.dropped_out]

    def _progress(self, session: StoredSession) -> Progress:
        plan = self._plan(session)
        with stored_sessions(self._database) as stored:
            return Progress.of(stored, session.session_id, plan)

    def _about(self, session: StoredSession) -> str:
        progress = self._progress(session)
        state = "finished" if session.finished_utc else "unfinished"
        if visit := progress.awaited_visit:
            state = f"waiting for visit {visit.visit}"
        began = session.started_utc[:16].replace("T", " at ")
        where = f"at station {session.station} on {began} UTC"
        return f'"{session.participant}", who began {where}: {state}'

    def _check_devices(self, own: StoredSession, plan: Plan) -> None:
        """Ask before a session goes on without an instrument that was named on the command line."""
        with stored_sessions(self._database) as stored:
            used = {record.kind for record in stored.step_records(own.session_id)}
        now = plan.instruments.at_this_pc(self._request.gaze, self._request.triggers)
        for kind, option in (("trigger", "triggers"), ("gaze_check", "gaze")):
            if kind in used and not getattr(now, option):
                self._announce(
                    "lacks_device", f"This session began with --{option}, and lacks it now."
                )

    def _check_visit(self, own: StoredSession, progress: Progress) -> None:
        visit, number = progress.awaited_visit, progress.next_number
        assert visit and number
        cause = gap_problem(visit, progress.gap_h(number, now_utc()))
        if cause and own.kind != "simulated":
            self._announce(
                "gap", f'Visit {visit.visit} of "{own.participant}" would begin {cause}.'
            )
        else:
            self._confirm("next_visit", f"{self._about(own)}.")

    def _is_due_back(self, session: StoredSession) -> bool:
        """Whether they are between two visits, with the greatest gap yet to run out."""
        progress = self._progress(session)
        if not ((visit := progress.awaited_visit) and progress.next_number):
            return False
        return progress.gap_h(progress.next_number, now_utc()) <= (visit.greatest_gap_h or inf)

    def _began_here(self, session: StoredSession) -> bool:
        return session.begun_at in (None, self._database.uid)

    def _refuse_new_names(self, study: Study) -> None:
        last = self._peers[-1]
        plan = study.plan(order_for(study.protocol, last.slot, last.station), "")
        if found := [*new_names(self._protocol(last), study.protocol, self._plan(last), plan)]:
            raise Refusal(
                "\n".join(f"{study.path}: {problem}" for problem in found)
                + "\nThe results would count each as two things. "
                "To begin afresh instead, give the study a new name."
            )

    def _check_renamed(self, study: Study) -> None:
        """Ask before a study starts afresh under another name, as after a move to a new folder."""
        checksum, request = study.files.checksums[STUDY_FILE], self._request
        twins = [
            session
            for session in self._of_all_studies
            if session.files.get(STUDY_FILE) == checksum
            or _folded(session.study) == _folded(self._name)
        ]
        if twins:
            unfinished = {(s.participant, s.kind) for s in twins if not s.finished_utc}
            self._announce(
                "renamed_resume"
                if (request.participant, request.kind) in unfinished
                else "renamed",
                f'This study was run as "{twins[-1].study}", and would now start afresh as '
                f'"{self._name}". A study file without a name is named after its folder.',
            )

    def _has_left(self, session: StoredSession) -> bool:
        details = f'"{session.participant}" has not finished, and has order {session.order_number}.'
        options = ("may_return", "has_left")
        if (
            not self._request.confirmed
            and self._presenter.ask("dropout", details, options) == "has_left"
        ):
            return True
        self._tell(f"{details} If they have left for good, `reschu dropout` frees it.")
        return False

    def _changes(self, study: Study, since: StoredSession) -> str:
        with stored_sessions(self._database) as stored:
            return differences(stored.files(since), study.files)

    def _effects(self, study: Study) -> Iterator[str]:
        """Say whether this version changes the last version's orders or worlds."""
        last, numbers = self._peers[-1], self.seed_numbers()
        alike = {s.order_number: s for s in self._peers if s.files == last.files}.values()
        before = [self._plan(session) for session in alike]
        after = [
            study.plan(order_for(study.protocol, s.slot, s.station), s.participant, numbers)
            for s in alike
        ]
        orders_differ = _orders(self._protocol(last)) != _orders(study.protocol)
        if orders_differ:
            yield "This changes the orders of the conditions."
        if list(map(_seeds, before)) != list(map(_seeds, after)):
            yield "This changes the missions' seeds, and so their worlds."
        elif not orders_differ and list(map(_scenarios, before)) != list(map(_scenarios, after)):
            yield "This changes the missions' scenarios, and so their worlds."
        yield from scoring_changes(before[-1], after[-1])

    def _plan(self, session: StoredSession) -> Plan:
        with stored_sessions(self._database) as stored:
            return stored_plan(stored, session.session_id)

    def _protocol(self, session: StoredSession) -> Protocol:
        with stored_sessions(self._database) as stored:
            return stored_protocol(stored, session)

    def _announce(self, query: Query, details: str) -> None:
        self._tell(details)
        self._confirm(query, details)

    def _confirm(self, query: Query, details: str) -> None:
        options = ("go_on", "stop")
        if not self._request.confirmed and self._presenter.ask(query, details, options) == "stop":
            raise Stopped


def _changed_since(session: StoredSession, changes: str) -> str:
    return f'The study has changed since "{session.participant}" began:\n{changes}'


def _quoted(name: str) -> str:
    """Make a name an option, which then cannot be mistaken for one of the fixed ones."""
    return f'"{name}"'


def _folded(participant: str) -> str:
    return "".join(normalize("NFKC", participant).casefold().split())


def _orders(protocol: Protocol) -> list[object]:
    """List several cycles of orders, since shuffles can agree by chance, at two stations."""
    slots = range(8 * cycle_length(protocol))
    orders = (order_for(protocol, s, station) for station in (1, protocol.stations) for s in slots)
    return [[names(order.between | each) for each in order.within] for order in orders]


def _seeds(plan: Plan) -> list[int]:
    return [step.seed for step in plan.steps if step.type in ("practice", "trial")]


def _scenarios(plan: Plan) -> list[object]:
    scenarios = (step.scenario for step in plan.steps if step.scenario)
    return [scenario.model_dump(exclude=NOT_THE_WORLD) for scenario in scenarios]
