"""People's names, compared as people type them: whatever their case, accents and punctuation."""

import re
import unicodedata

STROKED = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ð": "d", "ħ": "h", "ı": "i", "æ": "ae", "œ": "oe"})
"""Letters that Unicode does not take apart into a letter and an accent."""


def folded(text: str) -> str:
    """In lower case, with no accents or apostrophes."""
    if text.isascii():
        return text.lower().replace("'", "")
    bare = re.sub("[\u0300-\u036f'’]", "", unicodedata.normalize("NFKD", text)).casefold()
    return bare.translate(STROKED)


def name_words(name: str) -> list[str]:
    return re.findall(r"[^\s,.;_()\-·]+", folded(name[:200]))


def name_keys(name: str) -> set[str]:
    """What a name comes to with either part first, whatever its spacing."""
    parts = name_words(name)
    return {"".join(parts[first:] + parts[:first]) for first in range(len(parts))}
