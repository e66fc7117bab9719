"""A browser without a screen, for tests of the staff console. It runs the real routes in this process.

tutor = await signed_in(term.runtime, course)       # a new member of staff
page = await tutor.open("inbox")                    # a route's name, or a URL
page = await tutor.press("Send", text="Hello")      # the form that has this button, with its hidden fields
assert "Sent" in page.outcome
"""

import itertools
from urllib.parse import urljoin

import httpx
from selectolax.lexbor import LexborHTMLParser
from starlette.applications import Starlette

from bot.store.console import LOCAL
from bot.store.people import STAFF, CourseRun, Enrolment
from bot.web.console import serving
from bot.web.console.addresses import Addresses
from bot.web.console.table import ROUTES
from bot.workflows.joining.invitations import address_of, link
from bot.workflows.joining.signing_in import console_origin, new_link
from tests.support.inline_worker import InlineWorker

_numbers = itertools.count(1)


def words(node):
    return " ".join(node.text(separator=" ").split()) if node else ""


class Page:
    def __init__(self, response):
        self.response, self.status, self.url = response, response.status_code, str(response.url)
        self.html = response.text
        self.tree = LexborHTMLParser(self.html)
        self.text = words(self.tree.css_first("main"))
        self.outcome, self.refusal = (
            words(self.tree.css_first(f".note.{kind}")) for kind in ("outcome", "problem")
        )

    def texts(self, selector):
        return [words(node) for node in self.tree.css(selector)]

    def link(self, label):
        return next(urljoin(self.url, a.attributes["href"]) for a in self.tree.css("a") if words(a) == label)

    def form(self, label, within=""):
        """The method, URL and fields of the first form with this button, in a part that says `within`."""
        places = [each for each in self.tree.css("details, article, li, tr") if within in words(each)]
        for form in (places[0] if within else self.tree).css("form"):
            for button in (each for each in form.css("button") if words(each) == label):
                action = button.attributes.get("formaction") or form.attributes.get("action") or ""
                return form.attributes.get("method", "get"), urljoin(self.url, action), _fields(form, button)
        raise AssertionError(f"No button {label!r} among {self.texts('button')}")


def _fields(form, button):
    fields = {}
    for node in (*form.css("input, textarea, select"), button):
        attributes = node.attributes
        unticked = attributes.get("type") in ("checkbox", "radio") and "checked" not in attributes
        if "name" not in attributes or unticked or attributes.get("type") == "file":
            continue
        if node.tag == "select":
            attributes = attributes | (node.css_first("[selected]") or node.css_first("option")).attributes
        value = node.text() if node.tag == "textarea" else attributes.get("value") or ""
        fields.setdefault(attributes["name"], []).append(value)
    return fields


class Browser:
    def __init__(self, runtime, code=None, table=ROUTES):
        with runtime.reading() as work:
            self.origin = console_origin(work)
        self.code, self.addresses = code, Addresses(table, runtime.config.public_url)
        site = Starlette(routes=serving.routes(runtime, InlineWorker().run, table))
        transport = httpx.ASGITransport(site, root_path=self.addresses.prefix)
        self.client = httpx.AsyncClient(transport=transport, follow_redirects=True)

    def url(self, name, **values):
        return urljoin(self.origin, self.addresses.url(name, self.code, values))

    async def open(self, where, **values):
        url = self.url(where, **values) if where in self.addresses.routes else urljoin(self.origin, where)
        self.page = Page(await self.client.get(url))
        return self.page

    async def follow(self, label):
        return await self.open(self.page.link(label))

    async def press(self, label, within="", files=None, **typed):
        """`files` is as httpx takes them: [("files", ("grades.csv", b"..."))]."""
        method, url, fields = self.page.form(label, within)
        if method == "post":
            return await self.post(url, fields | typed, files)
        self.page = Page(await self.client.get(url, params=fields | typed))
        return self.page

    async def post(self, url, fields, files=None):
        self.page = Page(await self.client.post(url, data=fields, files=files))
        return self.page

    async def sign_in(self, url, **typed):
        await self.open(url)
        return await self.press(self.page.texts("main button")[0], **typed)


def add_member(runtime, course, role=STAFF, email=None):
    """Returns their enrolment and address. With no `email`, no notice is sent to them."""
    with runtime.work() as work:
        name = email or f"Made-up {role} {next(_numbers)}"
        work.session.add(member := Enrolment(course_id=course.id, role=role, name=name, email=email or ""))
        work.session.flush()
        address = address_of(work, "email" if email else LOCAL, name)
        link(work, member, address)
        return member, address


def link_for(runtime, address):
    with runtime.work() as work:
        return new_link(work, address)


async def signed_in(runtime, course, role=STAFF, email=None, table=ROUTES):
    """The browser of a new member of the course."""
    with runtime.reading() as work:
        code = work.session.get(CourseRun, course.id).code
    browser = Browser(runtime, code, table)
    browser.member, browser.address = add_member(runtime, course, role, email)
    await browser.sign_in(link_for(runtime, browser.address))
    return browser
