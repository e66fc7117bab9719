"""Every class, mark and answer in these tests is made up."""

ARMS = """
arms.feedback = { treatment = "feedback", sections = ["A"] }
arms.control = { treatment = "nothing", sections = ["B"] }
"""
PUBLISHED = f"""
[study]
baseline_weeks = 2
{ARMS}
pre = {{ file = "tests.csv" }}
post = {{ file = "tests.csv", coursework = "coursework", exam = "exam" }}
questionnaires.cognitive_load = {{ weeks = [2, 6] }}
"""


async def everyone_presses(term, users, label):
    for user in users:
        user.press(next(m for m in reversed(user.messages) if label in labels(m)), label)
    await term.exchange()


def labels(message):
    return [button.label for button in message.buttons]
