"""The errors that a person can put right."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pydantic import ValidationError


class InputError(Exception):
    """Bad input. The message names the file, the place in it and the remedy."""


class NotCoveredError(InputError):
    """The course's files do not reach the end of the week asked for."""


def reason_of(error: "ValidationError") -> str:
    """The first thing that pydantic found wrong, without the value."""
    return error.errors()[0]["msg"].removeprefix("Value error, ")
