"""What stops a command. Each error's text gives the cause and the cure."""

import click


class Stopped(click.ClickException):
    """The request was sound, but could not be carried out."""

    exit_code = 1


class BadInput(Stopped):
    """The command, a file or the login cannot be used."""

    exit_code = 2


class Missing(BadInput):
    """The portal has no such object or operation."""


class NotLoggedIn(BadInput):
    """There is no token, or the portal does not accept it."""


class NoAnswer(Stopped):
    """No usable answer came, so the request may or may not have taken effect."""
