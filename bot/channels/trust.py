"""Whose certificates are believed."""

import ssl

import httpx

from bot.config import Config
from engine.errors import InputError


def trusted_authorities(config: Config) -> ssl.SSLContext:
    """The public authorities and, beside them, the institution's own. httpx would take one or the other."""
    context = httpx.create_ssl_context(trust_env=False)
    if folder := ssl.get_default_verify_paths().capath:
        context.load_verify_locations(capath=folder)
    if config.ssl_cert_file:
        try:
            context.load_verify_locations(config.ssl_cert_file)
        except OSError:
            raise InputError(
                f"SSL_CERT_FILE: {config.ssl_cert_file} is not a readable certificate in PEM form."
            ) from None
    return context
