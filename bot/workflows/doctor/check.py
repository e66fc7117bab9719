"""One line of the doctor's report."""

from enum import StrEnum
from typing import NamedTuple


class Result(StrEnum):
    ok = "ok"
    note = "note"
    fault = "fault"


class Check(NamedTuple):
    result: Result
    subject: str
    finding: str
