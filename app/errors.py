"""The one kind of error that users are meant to see."""


class Refusal(Exception):
    """The input or the machine is unfit. The message names the file, the place and the cause."""
