"""The pygame front end."""

import os

# pygame greets on stdout when it is first imported, which would spoil --json.
os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
