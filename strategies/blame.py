"""Turning a failure in someone else's code into a message that names the line at fault."""

import contextlib
import traceback
from collections.abc import Iterator

from ..core.inputs import InputError
from ..core.objects import is_users


@contextlib.contextmanager
def blaming(lead: str) -> Iterator[None]:
    """`lead` starts the message, as in `Cannot build mine`."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{lead}: {error}") from error
    except (Exception, SystemExit) as error:
        raise InputError(f"{lead}: it raised {failure(error)}") from error


def failure(error: BaseException) -> str:
    """The error, at the last line of the user's own, or else of one of axelrod's strategies."""
    places = [
        (str(frame.f_globals.get("__name__")), f"{frame.f_code.co_filename}, line {line}")
        for frame, line in traceback.walk_tb(error.__traceback__)
    ]
    users = [place for module, place in places if is_users(module)]
    axelrods = [place for module, place in places if module.startswith("axelrod.strategies")]
    blamed = users or axelrods
    where = f" ({blamed[-1]})" if blamed else ""
    message = f": {error}" if str(error) else ""
    return f"{type(error).__name__}{message}{where}"
