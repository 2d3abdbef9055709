"""Which code produced a trial or a model."""

from functools import cache
from hashlib import sha256
from importlib.metadata import version

from app.common.paths import ASSETS


@cache
def code_version() -> str:
    """The release and a fingerprint of its source, so that a lab's own edits show."""
    digest = sha256()
    for package in ("app", "hmm", "sim"):
        for path in sorted((ASSETS.parent / package).rglob("*.py"), key=lambda p: p.as_posix()):
            digest.update(path.read_bytes().replace(b"\r\n", b"\n"))
    return f"{version('reschu')}+{digest.hexdigest()[:10]}"
