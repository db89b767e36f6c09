"""The one error that users see."""

from collections.abc import Iterator
from contextlib import contextmanager


class HsegError(Exception):
    """Bad input or a failed run. The message is one line that names the file, the line and the remedy."""


def describe(error: BaseException) -> str:
    """The line that reports a failure."""
    if isinstance(error, HsegError):
        return str(error)
    if isinstance(error, OSError):
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror or str(error)
    if isinstance(error, UnicodeEncodeError):
        return f"{error.object[:200]!a}: this name is not UTF-8; rename the file or folder, or set a UTF-8 locale"
    if isinstance(error, MemoryError):
        return "out of memory; give the job more"
    return f"internal error ({type(error).__name__}: {error}); run again with --debug and report it"


@contextmanager
def naming(source: object) -> Iterator[None]:
    """Puts the input's name before errors from code that sees only its values."""
    try:
        yield
    except HsegError as error:
        raise HsegError(f"{source}: {error}") from error
