"""The command that shows the week's messages without sending them."""

from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated

import typer

from bot.cli.options import CourseArgument, Format, FormatOption, WeekOption
from bot.cli.printing.findings import remark_assumed_yes
from bot.cli.printing.output import print_table, printable, remark
from engine.course.findings import Findings
from engine.errors import InputError
from engine.feedback.week import VERDICTS, StudentPlan, WeekPlan
from engine.short_list import some

app = typer.Typer()


@app.command()
def preview(
    course: CourseArgument,
    week: WeekOption = None,
    student: Annotated[str | None, typer.Option(metavar="ID", help="Only this student.")] = None,
    html: Annotated[Path | None, typer.Option(metavar="FILE", help="Write a page for staff instead.")] = None,
    model: Annotated[Path | None, typer.Option(metavar="FILE", help="A model file to predict with.")] = None,
    form: FormatOption = Format.table,
) -> None:
    """Show the week's messages. Contacts nobody and makes no draft."""
    from bot.workflows.outputs import Outputs
    from bot.workflows.week.planning import preview_week
    from engine.feedback.no_message import why_nobody, why_withheld

    outputs = Outputs([(html, ".html")], reads=[course, model])
    planned = preview_week(course, week, model)
    students = _chosen(planned.plan, student, course)
    ids = [each.student_id for each in students]
    withheld = {who: why_withheld(planned.withheld[who]) for who in ids if who in planned.withheld}
    if html:
        from engine.feedback.page import preview_page
        from engine.wording import Wording

        page = preview_page(
            planned.plan,
            students,
            planned.settings,
            planned.findings,
            planned.names,
            planned.forecasts,
            Wording(course),
            withheld,
        )
        outputs.write({html: page})
        remark(f"Wrote {html}. It shows risks and marks, so share it only with staff.")
    if form is not Format.table:
        rows = ((each.student_id, each.verdict, each.text) for each in students)
        print_table(("student_id", "verdict", "text"), rows, form)
    elif not html:
        _print_messages(students, planned.names, withheld)
    if not students:
        remark(why_nobody(planned.settings, planned.plan.week))
    if withheld:
        remark(f"These will not be sent, as things stand: {some(withheld, 20)}.")
    _sum_up(planned.plan.week, students, planned.findings, course)


def _chosen(plan: WeekPlan, student_id: str | None, course: Path) -> list[StudentPlan]:
    students = [student for student in plan.students if student.text]
    if student_id is None:
        return students
    if found := [student for student in students if student.student_id == student_id.strip()]:
        return found
    raise InputError(
        f"{course}: nobody with the id {student_id!r} gets a message for week {plan.week}."
        " Leave out --student to see the ids of those who do."
    )


def _print_messages(
    students: Sequence[StudentPlan], names: Mapping[str, str], withheld: Mapping[str, str]
) -> None:
    for student in students:
        name = names.get(student.student_id, "")
        who = " ".join(f"{student.student_id} {name if name != student.student_id else ''}".split())
        why = withheld.get(student.student_id)
        caution = f"[This will not be sent. {why}]\n" if why else ""
        print(printable(f"=== {who}: {student.verdict} ===\n{caution}{student.text}\n"))


def _sum_up(week: int, students: Sequence[StudentPlan], findings: Findings, course: Path) -> None:
    counts = Counter(student.verdict for student in students)
    tally = ", ".join(f"{counts[verdict]:,} {verdict}" for verdict in VERDICTS)
    remark(f"Week {week}: {tally}. Nothing was sent.")
    for doubt in findings.doubts:
        remark(f"This would hold the draft: {doubt}")
    for question in findings.questions:
        remark(f"Open question: {question.text}")
    if findings.questions:
        remark(f"An open question holds the draft. Answer with: headway check {course}")
    remark_assumed_yes(findings, course)
