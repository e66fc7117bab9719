"""Whether a channel is in order, and whose fault a failed send is. Times are those of `time.monotonic`."""

import logging
import math
from dataclasses import dataclass, replace

from bot.channels.channel import (
    DeclinedError,
    DoubtfulBlockError,
    MisconfiguredError,
    SendError,
    ShutOutError,
    UnknownOutcomeError,
    UnreachableError,
    WaitError,
)
from bot.outbox.claims import SendResult
from bot.waiting import back_off

log = logging.getLogger(__name__)

UNKNOWNS_IN_A_ROW = 3
"""After this many unknown outcomes the channel rests, or the whole class's messages would be unknown."""
REFUSALS_IN_A_ROW, BLOCKS_IN_A_ROW = 3, 5
"""So many recipients, with no success between them, mean that the fault is the channel's."""
TRIES_ALONE = 5
"""A message that is refused so often, while no other is sent to compare it with, has failed."""
FIRST_REST, LONGEST_REST = 0.5, 30.0
LONGEST_CAREFUL_REST = 300.0
"""Where each try does harm: a wrong password locks an account, and an unknown outcome costs a message."""
CHECK_SECONDS = 600.0
RESTS_BEFORE_GIVING_UP, LONGEST_WAIT = 5, 120.0


@dataclass(frozen=True, eq=False)
class Diagnosis:
    """What a check or a send last showed. With no error, it worked."""

    error: SendError | None
    by_send: bool


@dataclass(frozen=True)
class _Suspect:
    """A refusal that may be its recipient's fault, or the channel's."""

    result: SendResult
    at: float
    tries: int


class Condition:
    def __init__(self, name: str, *, paced: bool) -> None:
        self.diagnosis: Diagnosis | None = None
        self.checked = False
        """False until a check has passed, and again after trouble."""
        self.resume_at = self.check_at = -math.inf
        self.refused_at: set[int] = set()
        """Addresses whose sends were refused. Others go first, in case the fault is only with these."""
        self._name = name
        self._paced = paced
        self._suspects: dict[int, _Suspect] = {}
        self._rests = self._unknowns = 0
        self._troubled_at = -math.inf
        self._told_to_wait_at = math.inf
        self._has_sent = False

    @property
    def trouble(self) -> SendError | None:
        """Why nothing is getting through."""
        return self.diagnosis.error if self.diagnosis else None

    @property
    def hopeless(self) -> bool:
        """Whether a command that must come to an end should stop trying."""
        return (
            isinstance(self.trouble, MisconfiguredError | WaitError) or self._rests >= RESTS_BEFORE_GIVING_UP
        )

    def after_check(self, error: SendError | None, now: float) -> None:
        self.checked, self.check_at = error is None, now + CHECK_SECONDS
        if error:
            self._rest(Diagnosis(error, by_send=False), now)
        elif not (self.diagnosis and self.diagnosis.by_send):
            self._diagnose(Diagnosis(None, by_send=False))

    def after_send(self, result: SendResult, started: float, now: float) -> SendResult:
        """The result to record. It also says which earlier refusals were the message's fault, or not."""
        error = result.error
        if error is None:
            return self._after_success(result, started)
        if isinstance(error, DeclinedError | DoubtfulBlockError):
            result = self._judge(result, now)
            error = result.error
        if isinstance(error, ShutOutError):
            self.refused_at.add(result.claim.address.id)
        self._unknowns = self._unknowns + 1 if isinstance(error, UnknownOutcomeError) else 0
        if isinstance(error, UnreachableError | WaitError) or self._unknowns >= UNKNOWNS_IN_A_ROW:
            self._rest(Diagnosis(error, by_send=True), now)
        return result

    def isolated_refusals(self) -> list[SendResult]:
        """For a command that is ending: refusals not yet judged, if the channel has otherwise worked."""
        working = self._has_sent and not self.trouble
        return [suspect.result for suspect in self._suspects.values() if working]

    def _after_success(self, result: SendResult, started: float) -> SendResult:
        self._has_sent = True
        self.refused_at.discard(result.claim.address.id)
        # A send that was under way already says nothing of what happened after it began.
        if started < self._troubled_at:
            return result
        earlier = [suspect.result for suspect in self._suspects.values() if suspect.at <= started]
        for each in earlier:
            del self._suspects[each.claim.message.id]
        at_fault = () if self.trouble else tuple(earlier)
        self._rests = self._unknowns = 0
        self._told_to_wait_at = math.inf
        if self.trouble or not (self.diagnosis and self.diagnosis.by_send):
            self._diagnose(Diagnosis(None, by_send=True))
        return replace(result, at_fault=at_fault)

    def _judge(self, result: SendResult, now: float) -> SendResult:
        message_id = result.claim.message.id
        tries = self._suspects[message_id].tries + 1 if message_id in self._suspects else 1
        self._suspects[message_id] = _Suspect(result, now, tries)
        run = [suspect.result for suspect in self._suspects.values()]
        enough = BLOCKS_IN_A_ROW if isinstance(result.error, DoubtfulBlockError) else REFUSALS_IN_A_ROW
        if len({each.claim.address.id for each in run}) < enough:
            return replace(result, at_fault=(result,)) if tries >= TRIES_ALONE else result
        self.refused_at.update(each.claim.address.id for each in run)
        cause = ShutOutError(f"{result.error} This has struck several recipients in a row.")
        return replace(result, error=cause, pardoned=tuple(run[:BLOCKS_IN_A_ROW]))

    def _rest(self, diagnosis: Diagnosis, now: float) -> None:
        if isinstance(diagnosis.error, WaitError):
            self.resume_at = max(self.resume_at, now + diagnosis.error.retry_after)
            self._told_to_wait_at = min(self._told_to_wait_at, now)
            if self.resume_at - self._told_to_wait_at <= LONGEST_WAIT:
                return
        elif now < self.resume_at:
            return  # Sends that were under way together fail together, and count as one.
        else:
            careful = isinstance(diagnosis.error, MisconfiguredError | UnknownOutcomeError)
            rest = back_off(FIRST_REST, self._rests, LONGEST_CAREFUL_REST if careful else LONGEST_REST)
            self.resume_at = now + (rest if self._paced else 0.01)
            self.checked, self._rests = False, self._rests + 1
        self._troubled_at = now
        self._diagnose(diagnosis)

    def _diagnose(self, diagnosis: Diagnosis) -> None:
        if diagnosis.error and str(diagnosis.error) != str(self.trouble):
            log.warning(
                "Nothing can be sent by %s, and its messages are kept: %s", self._name, diagnosis.error
            )
        elif self.trouble and not diagnosis.error:
            log.info("Sending by %s works again.", self._name)
        self.diagnosis = diagnosis
