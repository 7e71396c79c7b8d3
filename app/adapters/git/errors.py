"""The errors of git commands. Each message's code is one of the public reasons."""

from app.messages import Failure

PASSING = {
    "unreachable",
    "unreachable.timeout",
    "unreachable.no_host",
    "unreachable.no_connection",
    "unreachable.mirror",
    "unreachable.record_changed",
    "push_refused.lost_race",
}


class GitError(Failure):
    @property
    def passing(self) -> bool:
        """Return whether trying again may help without anyone mending anything."""
        return self.message.key in PASSING

    @property
    def may_have_arrived(self) -> bool:
        """Whether a push that failed like this may have reached the remote all the same."""
        return self.message.code == "unreachable"

    @property
    def refuses_the_commit(self) -> bool:
        """Whether a rule at the remote refused this very commit or branch, so that another may be accepted."""
        return self.message.code == "push_refused" and not self.passing


class LostRace(GitError):
    """A push was rejected because someone else pushed first."""


class Protected(GitError):
    """The branch takes no direct pushes; a proposal branch may be accepted."""


class LocalFault(GitError):
    """A command failed in the mirror itself: it is damaged, lacks the commit, or the disk is full."""

    def __init__(self, words: str) -> None:
        super().__init__("unreachable.mirror", words=words)
