"""What the client and the portal both compute during a login.

The client makes the token and sends only its hash, through the browser. The user who is logged in there types the
code that the terminal shows, and the portal then accepts the token. So the token never passes through the browser, and
following a link is not enough to give anyone access.
"""

import hashlib

_LETTERS = "BCDFGHJKLMNPQRSTVWXZ"  # no vowels or digits, so that a code spells no word and is hard to misread


def token_hash(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()


def code_for(hashed_token: str) -> str:
    """Return the code that confirms this login, such as WDJB-MJHT."""
    code = "".join(_LETTERS[byte % len(_LETTERS)] for byte in hashlib.sha256(hashed_token.encode()).digest()[:8])
    return f"{code[:4]}-{code[4:]}"
