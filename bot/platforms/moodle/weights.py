"""Weights and drop rules, as far as Moodle's user report shows them.

Moodle does not give its settings. It gives the weight that each mark has in each student's total, which is
shared out among the marks that they have so far. So a weight is known only once some student has a mark in
every category, and is given only if the same rule fits the whole class.
"""

from collections import defaultdict
from collections.abc import Mapping
from math import isclose

from bot.platforms.moodle.replies import Grade
from engine.pulls.records import Category

Reports = dict[str, dict[int, Grade]]
"""Each student's rows, by the id of the grade item."""
CLOSE = 2e-4


class Weighting:
    def __init__(self, reports: Reports, items: Mapping[int, Grade], names: Mapping[int, str]) -> None:
        """`names` are those of each item's category."""
        self._reports, self._items, self._names = reports, items, names
        rows = [row for grades in reports.values() for row in grades.values()]
        self._top = next((row.iteminstance for row in rows if row.itemtype == "course"), None)
        self._totals = {row.iteminstance: row.id for row in rows if row.itemtype == "category"}
        self._members: dict[int | None, list[int]] = defaultdict(list)
        for key, item in items.items():
            self._members[item.categoryid].append(key)

        self.excluded: set[tuple[str, int]] = set()
        """The students and items whose marks staff have left out of the total."""
        self.weights: dict[int, float] = {}
        """Points of the final 100, by item."""
        drops = {category: self._drop_rule(members) for category, members in self._members.items()}
        shares = self._top_shares() if not drops.get(self._top) else {}
        weights = {category: shares.get(self._totals.get(category, 0)) for category in self._members}
        if shares and all(
            self._divide(category, weights[category], drops[category]) for category in self._inner
        ):
            self.weights |= {key: shares[key] for key in self._members.get(self._top, ())}
        else:
            self.weights, weights = {}, {}
        self.categories = tuple(
            Category(name, weights.get(category), drops[category])
            for category in self._inner
            if (name := self.category_of(self._members[category][0]))
        )

    @property
    def _inner(self) -> list[int | None]:
        return [category for category in self._members if category != self._top]

    def category_of(self, item: int) -> str:
        return "" if self._items[item].categoryid == self._top else self._names.get(item, "")

    def _drop_rule(self, members: list[int]) -> int:
        """Moodle calls an excluded mark dropped too, so the rule is the fewest that any student loses."""
        dropped, fewest = {}, []
        for student, grades in self._reports.items():
            marked = [grades[key] for key in members if key in grades and grades[key].graderaw is not None]
            dropped[student] = [grade for grade in marked if grade.status == "dropped"]
            if len(marked) > len(dropped[student]) or len(marked) == len(members) == 1:
                fewest.append(len(dropped[student]))
        rule = min(fewest, default=max(map(len, dropped.values()), default=0))
        for student, grades_dropped in dropped.items():
            # Whichever of them was excluded, the same marks are left to count.
            lowest = sorted(grades_dropped, key=lambda grade: (grade.graderaw or 0) / (grade.grademax or 1))
            self.excluded.update((student, grade.id) for grade in lowest[: max(len(lowest) - rule, 0)])
        return rule

    def _top_shares(self) -> dict[int, float]:
        """The weight of each category's total and of each item outside the categories."""
        parts = [*self._members.get(self._top, ()), *(self._totals.get(inner, 0) for inner in self._inner)]
        found = self._weights_when_all_count(parts)
        # Nested categories don't sum to 1. Under Natural, a category's weight grows with the marks in it.
        if not found or not isclose(sum(found[0]), 1, abs_tol=5 * CLOSE) or not _alike(found):
            return {}
        return {part: round(100 * weight, 3) for part, weight in zip(parts, found[0], strict=True)}

    def _divide(self, category: int | None, weight: float | None, drops: int) -> bool:
        """Share a category's weight among its members. False if the report does not show how."""
        members = self._members[category]
        counted = [
            [grades[key] for key in members if key in grades and _counts(grades[key])]
            for grades in self._reports.values()
        ]
        whole = self._weights_when_all_count(members)
        if not self.category_of(members[0]) or weight is None:
            return False
        if len(members) == 1:
            return True
        if whole and not drops:
            self.weights |= {
                key: round(weight * share, 3) for key, share in zip(members, whole[0], strict=True)
            }
            return _alike(whole)
        # Work that is not marked yet is taken to count like the rest only where the marks so far all count
        # alike, and that is not just because they are out of the same.
        equal = all(
            isclose(grade.weightraw or 0, 1 / len(row), abs_tol=CLOSE) for row in counted for grade in row
        )
        telling = any(len({grade.grademax for grade in row}) > 1 for row in counted)
        same_maxima = len({self._items[key].grademax for key in members}) == 1
        return equal and (telling or (same_maxima and any(len(row) > 1 for row in counted)))

    def _weights_when_all_count(self, parts: list[int]) -> list[list[float]]:
        return [
            [grades[part].weightraw or 0 for part in parts]
            for grades in self._reports.values()
            if parts and all(part in grades and _counts(grades[part]) for part in parts)
        ]


def _counts(grade: Grade) -> bool:
    return grade.weightraw is not None and not grade.status


def _alike(rows: list[list[float]]) -> bool:
    return all(
        isclose(one, other, abs_tol=CLOSE) for row in rows for one, other in zip(rows[0], row, strict=True)
    )
