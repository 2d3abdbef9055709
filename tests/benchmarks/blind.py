"""The state-aware assistant without its operator model, to show what that model adds."""

from sim.operators.assistants.state_aware import StateAwareAssistant


class Blind(StateAwareAssistant):
    def advise(self, view, state):
        knows_nothing = {"attention": dict.fromkeys(view.vehicles, 0), "lateness": None}
        return super().advise(view, state._replace(**knows_nothing))
