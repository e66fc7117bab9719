"""The words that platforms and teachers put in files, in one TOML file for each language.

A key such as "people.email" names the same thing in every file, and a language gives only what it has:

- `people`: the headers that say who a row is about; `anyone` may hold any kind of id; `student` is the role;
  `summary` and `test` label rows that are no student's.
- `cells`: what may stand in place of a mark.
- `titles`: words that tell what a column or an activity is; `not_marks` head numbers that are no marks.
- `moodle`, `blackboard`, `meetings`: those platforms' own headers and statuses. `register_letters` are
  the default letters for present, late, excused and absent.

To add a language, add its file.
"""

import re
import tomllib
from functools import cache
from pathlib import Path


@cache
def _languages() -> dict[str, dict[str, dict[str, list[str]]]]:
    paths = sorted(Path(__file__).parent.glob("*.toml"), key=lambda path: (path.stem != "en", path.stem))
    return {path.stem: tomllib.loads(path.read_text(encoding="utf-8")) for path in paths}


@cache
def words(*keys: str, language: str = "") -> str:
    """Every spelling of some keys, English first, as in "Last name|Surname|Nachname"."""
    tables = [_languages()[language]] if language else list(_languages().values())
    found = []
    for section, name in (key.split(".") for key in keys):
        if name not in _languages()["en"][section]:
            raise KeyError(f"{section}.{name}")
        found += [word for table in tables for word in table.get(section, {}).get(name, ())]
    return "|".join(dict.fromkeys(found))


def any_of(*keys: str) -> str:
    """The spellings as a regular expression, longest first."""
    longest_first = sorted(words(*keys).split("|"), key=len, reverse=True)
    return "(?:{})".format("|".join(re.escape(word).replace("'", "['’]") for word in longest_first))


def whole_word(*keys: str) -> str:
    """The same, where no letter of an alphabet runs on to either side."""
    return rf"(?<![a-zà-ÿа-я]){any_of(*keys)}(?![a-zà-ÿа-я])"
