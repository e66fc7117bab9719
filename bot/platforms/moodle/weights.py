"""Weights and drop rules, as far as Moodle's user report shows them.

Moodle does not give its settings. It names each category's way of adding up, and gives the weight that each
mark has in each student's total, shared out among the marks that they have so far. So a weight that staff
chose is known only once some student has a mark for everything beside it.
"""

import re
from collections import defaultdict
from collections.abc import Mapping
from math import isclose

from selectolax.lexbor import LexborHTMLParser

from bot.platforms.moodle import replies
from bot.platforms.moodle.api import MoodleApi
from bot.platforms.moodle.replies import Grade
from engine.pulls.records import Category

Reports = dict[str, dict[int, Grade]]
"""Each student's rows, by the id of the grade item."""
MEAN, BY_POINTS = "Mean of grades", "Simple weighted mean of grades"
CHOSEN = ("Natural", "Weighted mean of grades")
"""The ways of adding up in which staff can choose each weight."""
CLOSE = 2e-4


def read_methods(api: MoodleApi, student: str) -> dict[int, str]:
    """How the course and each category in it adds up, by the id of its total. Deeper ones are left out."""
    calls = [{"courseid": api.course_id, "userid": int(student)}]
    (found,) = api.each(
        replies.GradeTables, "gradereport_user_get_grades_table", calls, "Weights", english=True
    )
    methods = {}
    for row in (row for table in (found.tables if found else ()) for row in table.tabledata):
        if (
            isinstance(row, replies.TableRow)
            and row.itemname
            and re.search(r"\blevel[12]\b", row.itemname.style)
        ):
            total = re.fullmatch(r"row_(\d+)_\d+", row.itemname.id)
            icon = LexborHTMLParser(row.itemname.content).css_first(".itemicon")
            if total and icon:
                methods[int(total[1])] = icon.attributes.get("title") or ""
    return methods


class Weighting:
    def __init__(
        self,
        reports: Reports,
        items: Mapping[int, Grade],
        names: Mapping[int, str],
        methods: Mapping[int, str],
    ) -> None:
        """`names` are those of each item's category."""
        self._reports, self._items, self._names, self._methods = reports, items, names, methods
        self._rows = {key: row for grades in reports.values() for key, row in grades.items()}
        totals = [row for row in self._rows.values() if row.itemtype in ("course", "category")]
        self._totals = {row.iteminstance: row.id for row in totals}
        self._top = next((row.iteminstance for row in totals if row.itemtype == "course"), None)
        self._members: dict[int | None, list[int]] = defaultdict(list)
        for key, item in items.items():
            self._members[item.categoryid].append(key)

        self.excluded: set[tuple[str, int]] = set()
        """The students and items whose marks staff have left out of the total."""
        self._drops = {category: self._drop_rule(members) for category, members in self._members.items()}
        self.weights = self._weights()
        """Points of the final 100, by item or category total. Empty unless all are known."""
        self.categories = tuple(
            Category(name, self.weights.get(self._totals.get(category, 0)), self._drops[category])
            for category, members in self._members.items()
            if members and (name := self.category_of(members[0]))
        )

    def category_of(self, item: int) -> str:
        return "" if self._items[item].categoryid == self._top else self._names.get(item, "")

    def _drop_rule(self, members: list[int]) -> int:
        """Moodle calls an excluded mark dropped too, so the rule is the fewest that any student loses."""
        dropped, fewest = {}, []
        for student, grades in self._reports.items():
            marked = [grades[key] for key in members if key in grades and grades[key].graderaw is not None]
            dropped[student] = [grade for grade in marked if grade.status == "dropped"]
            if len(marked) > len(dropped[student]):
                fewest.append(len(dropped[student]))
        rule = min(fewest, default=max(map(len, dropped.values()), default=0))
        for student, grades_dropped in dropped.items():
            # Whichever of them was excluded, the same marks are left to count.
            lowest = sorted(grades_dropped, key=lambda grade: (grade.graderaw or 0) / (grade.grademax or 1))
            self.excluded.update((student, grade.id) for grade in lowest[: max(len(lowest) - rule, 0)])
        return rule

    def _weights(self) -> dict[int, float]:
        inner = {category: total for category, total in self._totals.items() if category != self._top}
        shares = self._shares(self._top, [*self._members.get(self._top, ()), *inner.values()])
        if not shares or self._drops.get(self._top):
            return {}
        weights = {part: 100 * share for part, share in shares.items()}
        for category, total in inner.items():
            members = self._members.get(category)
            if not (members and self.category_of(members[0]) and (own := self._shares(category, members))):
                return {}
            if not self._drops[category]:
                weights |= {key: weights[total] * share for key, share in own.items()}
            # A syllabus can drop marks only among equals, and only once it is known how many.
            elif max(own.values()) - min(own.values()) > CLOSE or not self._counted(members):
                return {}
        return {part: round(weight, 3) for part, weight in weights.items()}

    def _shares(self, category: int | None, parts: list[int]) -> dict[int, float]:
        """What each part has of its category. Empty if that is not known, or does not fit every student."""
        method, counted = self._methods.get(self._totals.get(category, 0)), self._counted(parts)
        if method == MEAN or (
            method in CHOSEN and (len(parts) == 1 or self._natural_drops(category, method))
        ):
            sizes = dict.fromkeys(parts, 1.0)
        elif method == BY_POINTS:
            sizes = {key: (self._rows[key].grademax or 0) - self._rows[key].grademin for key in parts}
        else:
            sizes = next((row for row in counted if method in CHOSEN and len(row) == len(parts)), {})
        whole = sum(sizes.values())
        fits = whole > 0 and all(
            isclose(weight * sum(map(sizes.__getitem__, row)), sizes[key], abs_tol=CLOSE * whole)
            for row in counted
            for key, weight in row.items()
        )
        return {key: size / whole for key, size in sizes.items()} if fits else {}

    def _natural_drops(self, category: int | None, method: str | None) -> bool:
        """Under Natural, Moodle drops marks only where all count alike."""
        return method == "Natural" and bool(self._drops.get(category))

    def _counted(self, parts: list[int]) -> list[dict[int, float]]:
        """For each student, the weights of the parts that count for them so far."""
        rows = (
            {
                key: row.weightraw
                for key in parts
                if (row := grades.get(key)) and row.weightraw is not None and not row.status
            }
            for grades in self._reports.values()
        )
        return [row for row in rows if row]
