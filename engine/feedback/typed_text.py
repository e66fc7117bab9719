"""Fitting what people typed into a message."""

import re

NAME_BYTES, TITLE_BYTES = 120, 90
_NOT_A_NAME = re.compile(r"[A-Za-z]*[ _#-]?\d[\w-]*|\S+@\S+\.\w+|[-?.]+")
_CHINESE_NAME = re.compile(r"[\u3400-\u9fff]{2,4}")
_MERE_VERDICT = re.compile(
    r"((very|quite|not) )?(good|ok(ay)?|fine|great|nice|excellent|fair|poor|weak|well done|pass|fail)"
    r"( (work|job|effort|try))?|很?好|不错|优秀?|良好?|不?[及合]格|已?阅|差",
    re.I,
)


def clipped(text: str, most_bytes: int) -> str:
    """Text on one line, cut short with an ellipsis if it takes more than so many bytes of UTF-8."""
    text = " ".join(text.split())
    if len(text.encode()) <= most_bytes:
        return text
    kept = text.encode()[: most_bytes - len("…".encode())].decode(errors="ignore")
    whole_words = kept.rpartition(" ")[0]
    return (whole_words if len(whole_words) > len(kept) * 2 / 3 else kept) + "…"


def plain_number(number: float) -> float:
    """62.5 keeps its half, since 39.6 shown as 40 could pass for a pass. 62.0 loses its zero."""
    return round(number) if round(number, 1) % 1 == 0 else round(number, 1)


def guidance(comment: str) -> str:
    """A marker's comment, or nothing if it is a bare "Good" that nobody could act on."""
    return "" if _MERE_VERDICT.fullmatch(comment.strip(" .!。！")) else comment


def greeting_name(student_id: str, name: str, given_name: str) -> str:
    """What to call a student, or nothing when the roster holds only an id or an address.

    A full name is never split, since nothing says which part is the given one.
    """
    chosen = clipped(name if _CHINESE_NAME.fullmatch(name) else given_name or name, NAME_BYTES)
    return "" if chosen == clipped(student_id, NAME_BYTES) or _NOT_A_NAME.fullmatch(chosen) else chosen
