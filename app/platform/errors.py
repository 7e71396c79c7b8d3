"""What a service raises to refuse a request. The sentence is already in the reader's language."""


class Unusable(Exception):
    """The database, its key or a backup stops a command. The text is for whoever runs the server."""


class Problem(Exception):
    status = 400

    def __init__(self, detail: str) -> None:
        super().__init__(detail)
        self.detail = detail


class Forbidden(Problem):
    status = 403


class NotFound(Problem):
    status = 404


class Conflict(Problem):
    status = 409


class TooMany(Problem):
    status = 429


class Unavailable(Problem):
    """A cluster or a remote did not answer, or refused Yeke itself."""

    status = 424


class Invalid(Problem):
    """The input is refused. `Invalid(name=sentence)` puts the sentence beside that field of the form."""

    status = 422

    def __init__(self, detail: str = "", /, **fields: str) -> None:
        super().__init__(detail or " ".join(f"{field}: {sentence}" for field, sentence in fields.items()))
        self.fields = fields
