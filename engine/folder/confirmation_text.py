"""The confirmation of new marks in words, the same in every front end."""

from typing import Protocol

from engine.course.confirmation import MOST_NAMED, Confirmation, MarkedItem


class Say(Protocol):
    """Words a phrase in its reader's language, as `Wording.say` does in English."""

    def __call__(self, phrase: str, /, **values: object) -> str: ...


def item_text(item: MarkedItem, say: Say) -> str:
    worths = [f"{step} = {value:.3g}%" for step, value in item.scale.steps.items()] if item.scale else []
    return say("marks.item", item=item, worths=worths).replace("。\n", "。").replace("\n", " ")


def question_text(confirmation: Confirmation, say: Say) -> str:
    lines = [item_text(item, say) for item in confirmation.items]
    return say("marks.question", lines=lines, cautions=cautions_text(confirmation, say))


def cautions_text(confirmation: Confirmation, say: Say) -> str:
    """What to look into before saying yes."""
    gaps = [
        (item.title, [confirmation.names.get(who) or who for who in item.unmarked_ids])
        for item in confirmation.items
        if item.visible and item.marking_over and 0 < item.unmarked == len(item.unmarked_ids)
    ]
    return say(
        "marks.cautions",
        gaps=gaps[-MOST_NAMED:],
        files_hide_marks=confirmation.files_hide_marks,
        may_hide_marks=not confirmation.never_hides
        and any(item.visible and item.visible_since is None for item in confirmation.items),
    )
