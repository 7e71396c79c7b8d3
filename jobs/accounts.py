from app.accounts import logins
from jobs import job


@job
def forget_old_logins() -> None:
    logins.forget_old()
