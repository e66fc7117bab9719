"""Signing in and out, one's own courses, and one's language."""

from urllib.parse import unquote

from bot.channels.email import EMAIL, clean_mailbox
from bot.channels.registry import CHAT
from bot.replies.signing_in import send_link
from bot.store.people import RESEARCHER, STAFF, Address, Person
from bot.web.console.results import Done, Redirect, Show, SignedIn
from bot.web.console.route import ANYONE, SIGNED_IN, form, page
from bot.web.console.visit import Visit
from bot.workflows.access import staff_actors_at
from bot.workflows.joining import signing_in
from bot.workflows.refusal import DeniedError, RefusedError
from engine.course.settings import LANGUAGES

_DEAD_LINK = Show("trouble.html", 410, kind="dead_link")


def home(visit: Visit) -> Redirect:
    codes = {actor.course.code for actor in visit.user.actors}
    return Redirect(visit.url("course_home", course=codes.pop()) if len(codes) == 1 else visit.url("account"))


def course_home(visit: Visit) -> Redirect:
    return Redirect(visit.url("this_week" if visit.actor.role == STAFF else "study"))


def account(visit: Visit) -> Show:
    return Show("account.html", sessions=signing_in.sessions_at(visit.work, visit.user.address))


def set_language(visit: Visit) -> Done:
    if visit.text("language") in LANGUAGES:
        visit.user.person.language = visit.text("language")
    return Done()


def sign_in_page(visit: Visit) -> Show:
    config = visit.work.runtime.config
    return Show("sign_in.html", by_mail=not EMAIL.missing(config), by_chat=not CHAT.missing(config))


def ask_for_link(visit: Visit) -> Done:
    """The answer is the same for any address, so that it shows nobody who is staff."""
    work = visit.work
    if EMAIL.missing(work.runtime.config):
        raise DeniedError
    if (handle := clean_mailbox(visit.text("email"))) is None:
        raise RefusedError("console.bad_address")
    if address := signing_in.address_asking(work, EMAIL.name, handle):
        language = work.session.get_one(Person, address.person_id).language or visit.language
        send_link(work, address, language, visit.own_url(visit.text("next")) or "")
    return Done(to=visit.url("sign_in_page", asked=1, next=visit.text("next")))


def open_link(visit: Visit) -> Show:
    if (link := signing_in.open_link(visit.work, visit.text("secret"))) is None:
        return _DEAD_LINK
    address = visit.work.session.get_one(Address, link.address_id)
    names = (actor.name for actor in staff_actors_at(visit.work, address) if actor.name)
    return Show("sign_in_link.html", name=next(names, address.handle))


def use_link(visit: Visit) -> SignedIn | Show:
    work, remembered = visit.work, bool(visit.text("remember"))
    life = signing_in.REMEMBERED_LIFE if remembered else signing_in.SESSION_LIFE
    link = signing_in.open_link(work, visit.text("secret"))
    if link is None or (secret := signing_in.sign_in(work, link, life)) is None:
        return _DEAD_LINK
    if visit.signed_in:
        work.session.delete(visit.user.session)
    to = visit.own_url(link.destination) or visit.own_url(unquote(visit.sent.return_to)) or visit.url("home")
    return SignedIn(to, secret, int(life.total_seconds()) if remembered else None)


def sign_out(visit: Visit) -> SignedIn:
    visit.work.session.delete(visit.user.session)
    return SignedIn(visit.url("sign_in_page", signed_out=1))


def sign_out_elsewhere(visit: Visit) -> Done:
    for session in signing_in.sessions_at(visit.work, visit.user.address):
        if session.id != visit.user.session.id:
            visit.work.session.delete(session)
    return Done(visit.say("console.signed_out_elsewhere"))


def not_found(_visit: Visit) -> Show:
    return Show("trouble.html", 404, kind="not_found")


ROUTES = (
    page("", home, SIGNED_IN),
    page("", course_home, STAFF, RESEARCHER),
    page("/account", account, SIGNED_IN),
    form("/language", set_language, SIGNED_IN),
    page("/sign-in", sign_in_page, ANYONE),
    form("/sign-in", ask_for_link, ANYONE),
    page("/sign-in/{secret}", open_link, ANYONE),
    form("/sign-in/{secret}", use_link, ANYONE),
    form("/sign-out", sign_out, SIGNED_IN),
    form("/sign-out-elsewhere", sign_out_elsewhere, SIGNED_IN),
)
NOT_FOUND = page("/{rest:path}", not_found, ANYONE)
