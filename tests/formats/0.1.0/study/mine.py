from sim.core.commands import Advice, Engage


class Mine:
    def advise(self, view, state):
        yield Advice("as stored", 1, None, (Engage(1),))
