from app.accounts import logins
from app.platform import submissions
from jobs import job


@job
def forget_old_logins() -> None:
    logins.forget_old()


@job
def forget_old_submissions() -> None:
    submissions.forget_old()
