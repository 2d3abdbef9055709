"""Studies: protocols, counterbalancing, questionnaires and sessions. None needs a window."""
