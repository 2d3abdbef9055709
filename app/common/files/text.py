"""Turns a file's bytes into text."""

import re
from codecs import BOM_UTF16_BE, BOM_UTF16_LE

from app.common.errors import Refusal

_HOW_TO_SAVE = (
    'In Excel, choose Save As and "CSV UTF-8"; in Notepad, Save As with Encoding "UTF-8"; '
    'in Word, Save As "Plain Text" with "Unicode (UTF-8)"'
)
_DOCUMENTS = {
    b"{\\rtf": "rich text (RTF)",
    b"%PDF": "a PDF document",
    b"PK\x03\x04": "a Word, Excel or zip file",
    b"\xd0\xcf\x11\xe0": "a Word or Excel file",
}


def decode(data: bytes, path: object) -> str:
    """Read UTF-8, or UTF-16 that has its byte-order mark. A guess at others could garble them."""
    for opening, what in _DOCUMENTS.items():
        if data.startswith(opening):
            raise Refusal(f"{path}: is {what}, not plain text. {_HOW_TO_SAVE}")
    try:
        text = data.decode("utf-16" if data[:2] in (BOM_UTF16_LE, BOM_UTF16_BE) else "utf-8-sig")
    except UnicodeDecodeError as error:
        line = len(re.findall(rb"\r\n?|\n", error.object[: error.start])) + 1
        raise Refusal(f"{path}: line {line}: is not UTF-8 text. {_HOW_TO_SAVE}") from error
    if "\0" in text[:4]:  # UTF-16 without its mark, and UTF-32, pass for text full of these
        raise Refusal(f"{path}: is not UTF-8 text. {_HOW_TO_SAVE}")
    return re.sub(r"\r\n?", "\n", text)


def is_blank(text: str) -> bool:
    return not any(character.isprintable() and not character.isspace() for character in text)
