"""The one kind of error that users are meant to see."""

from difflib import get_close_matches

_MOST_LISTED = 30


class Refusal(Exception):
    """An error in the input or the machine. Its message names the file, the place and the cause."""


def did_you_mean(word: str, known: list[str]) -> str:
    close = get_close_matches(word, known, n=1)
    if close:
        return f'did you mean "{close[0]}"?'
    more = f", and {len(known) - _MOST_LISTED} more" if known[_MOST_LISTED:] else ""
    return f"expected one of: {', '.join(known[:_MOST_LISTED])}{more}"
