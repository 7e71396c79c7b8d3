import os

from sqlalchemy import delete

from app.bindings.models import Binding
from app.platform import db
from app.repos import connection
from app.repos.models import Repo


def test_a_host_forgets_idle_proposal_branches_and_the_mirror_of_a_repo_deleted_elsewhere(bound):
    mirror, branches = connection.mirror(db.session.get(Repo, bound.repo_id)), ["main", "yeke/old", "yeke/new"]
    for branch in branches:
        bound.repo.commit({}, branch=branch)
    mirror.fetch("main")
    mirror.fetch("yeke/old")
    for file in (mirror.folder / "refs" / "heads").iterdir():
        os.utime(file, (0, 0))
    mirror.fetch("yeke/new")
    connection.tidy_mirrors()
    assert [branch for branch in branches if mirror.head(branch)] == ["main", "yeke/new"]

    for table in (Binding, Repo):
        db.session.execute(delete(table))
    db.session.commit()
    connection.tidy_mirrors()
    assert list(mirror.folder.parent.iterdir()) == []
