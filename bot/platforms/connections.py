"""Each course's connection to its platform: the token, and how the last pull went.

A token can change marks. So it is kept apart from the course folder and the database, which go into backups,
in a file that only its owner can read, and together with the one address that it may be used for.
"""

import re
from pathlib import Path

from filelock import FileLock
from platformdirs import user_data_path
from pydantic import AwareDatetime, BaseModel, ConfigDict, SecretStr, ValidationError, field_serializer

from bot.platforms.address import CourseAddress
from bot.platforms.errors import PlatformError, Trouble
from engine.files.replacing import replace_file


class Failure(BaseModel):
    model_config = ConfigDict(frozen=True)

    trouble: Trouble
    detail: str
    since: AwareDatetime
    at: AwareDatetime
    tries: int


class Connection(BaseModel):
    model_config = ConfigDict(frozen=True)

    url: str
    token: SecretStr
    oauth: bool = False
    """The token is a refresh token."""
    pulled_at: AwareDatetime | None = None
    """When the last whole pull began, even if it found nothing new."""
    failure: Failure | None = None
    """Of the pulls since then."""

    @property
    def address(self) -> CourseAddress:
        return CourseAddress.parse(self.url)

    @field_serializer("token", when_used="json")
    def _in_full(self, token: SecretStr) -> str:
        return token.get_secret_value()


def clean_token(typed: str) -> SecretStr:
    """Without the spaces and quotes that come with pasting. Anything else could not go into a header."""
    if not re.fullmatch(r"[!-~]{8,4000}", token := typed.strip().strip("\"'")):
        raise PlatformError(Trouble.BAD_TOKEN)
    return SecretStr(token)


class Connections:
    """By the id of the course."""

    def __init__(self) -> None:
        # Backups leave out what is hidden, even if the data folder lies within a course's.
        self.folder = user_data_path("headway", appauthor=False) / ".platform-tokens"

    def get(self, course: str) -> Connection | None:
        """A damaged file counts as none: connecting again replaces it."""
        try:
            return Connection.model_validate_json(self.path(course).read_bytes())
        except (FileNotFoundError, ValidationError):
            return None

    def put(self, course: str, connection: Connection) -> None:
        """A new file is readable by its owner alone."""
        self._make_folder()
        replace_file(self.path(course), connection.model_dump_json().encode())

    def amend(self, course: str, connection: Connection, **changes: object) -> None:
        """Unless it has been removed or replaced meanwhile: a pull must not bring a token back."""
        with self._lock("changes"):
            if (stored := self.get(course)) and stored.token == connection.token:
                self.put(course, stored.model_copy(update=changes))

    def remove(self, course: str) -> bool:
        with self._lock("changes"):
            there = self.path(course).exists()
            self.path(course).unlink(missing_ok=True)
        return there

    def pulling(self, course: str) -> FileLock:
        """Held through a pull, so that an older one never lands on top of a newer."""
        return self._lock(f"pull-{course}")

    def _lock(self, name: str) -> FileLock:
        self._make_folder()
        return FileLock(self.folder / f"{name}.lock")

    def path(self, course: str) -> Path:
        return self.folder / f"{course}.json"

    def _make_folder(self) -> None:
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
