"""Git remotes and their local mirrors. Nothing is ever checked out."""

from app.adapters.git.commits import Person
from app.adapters.git.errors import GitError, LostRace, Protected
from app.adapters.git.mirror import Mirror
from app.adapters.git.transport import Access

__all__ = ["Access", "GitError", "LostRace", "Mirror", "Person", "Protected"]
