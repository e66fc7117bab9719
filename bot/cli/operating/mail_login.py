"""The command that lets Headway send from a Gmail account."""

import typer

from bot.cli.printing.output import remark

app = typer.Typer()


@app.command("mail-login")
def mail_login() -> None:
    """Get Google's permission to send from a Gmail account, and print the setting that holds it."""
    import asyncio

    from bot.channels.email.oauth import REDIRECT, GoogleConsent
    from bot.channels.registry import read_config

    consent = GoogleConsent(read_config())
    remark("Open this in a browser, sign in as the sender, and allow the access:")
    remark(consent.url)
    remark(f"The browser then fails to load a page at {REDIRECT}. That is expected.")
    token = asyncio.run(consent.refresh_token(typer.prompt("Paste that page's whole address", err=True)))
    remark("Put this line in .env, and keep it as secret as a password:")
    print(f"HEADWAY_SMTP_OAUTH_REFRESH_TOKEN={token}")
