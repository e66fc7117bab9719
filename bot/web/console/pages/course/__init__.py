"""The section Course: making a course, and everything about it that is not one week's."""

from bot.web.console.pages.course import files, overview, people, platform, settings, syllabus

ROUTES = tuple(
    route for pages in (overview, files, platform, syllabus, people, settings) for route in pages.ROUTES
)
