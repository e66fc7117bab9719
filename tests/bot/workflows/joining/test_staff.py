import re


async def test_a_removed_colleague_cannot_rejoin_by_a_link_made_earlier(term, bio):
    colleague = await term.staff(bio, term.person("Colleague"))
    await term.say(colleague, "/staff")
    own = re.search(r"https://t\.me/\S+", (await term.press(colleague, "Invite a colleague")).text)[0]
    seen = term.staff_link(bio, "researcher")

    await term.say(bio.tutor, "/staff")
    await term.press(bio.tutor, "Remove Colleague")
    answer = (await term.press(bio.tutor, "Yes, remove them")).text
    for link in (own, seen):
        colleague.open(link)
        await term.exchange()
    assert "Colleague" not in (await term.say(bio.tutor, "/staff")).text
    assert "no longer work" in answer
    assert "students' links" not in answer

    await term.staff(bio, colleague)
    assert "Colleague" in (await term.say(bio.tutor, "/staff")).text


async def test_staff_are_told_of_students_links_that_a_removed_colleague_fetched(term):
    course = term.course("bio", students=3)
    tutor, colleague = await term.staff(course), await term.staff(course, term.person("Colleague"))
    await term.say(colleague, "/invite")
    await term.say(tutor, "/staff")
    await term.press(tutor, "Remove Colleague")
    assert "3 of the course's are unopened" in (await term.press(tutor, "Yes, remove them")).text


async def test_staff_who_join_after_the_draft_are_told_whom_it_warns(term, bio):
    colleague = await term.staff(bio, term.person("Colleague"))
    assert "Newly warned" in colleague.last.text
