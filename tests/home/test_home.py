from app.platform.db import session
from app.repos.models import Repo
from tests.support.portal import html


def test_a_changed_host_key_shows_beside_the_cluster_and_leads_an_admin_to_the_repo(bound_to_nowhere, portal):
    def alerts(role, path="/"):
        return html(portal.pages(role).get(path)).select("main [role=alert]")

    assert alerts("admin") == []
    session.get(Repo, bound_to_nowhere.repo_id).host_key_changed = True
    session.commit()
    assert [alert.a["href"] for alert in alerts("admin")] == [f"/admin/repos/{bound_to_nowhere.repo_id}"]
    assert [("host key has changed" in alert.text, alert.a) for alert in alerts("support", "/clusters")] == [
        (True, None)
    ]
