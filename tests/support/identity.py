"""Gitea as an identity provider. Its groups are organisations."""

import secrets
from urllib.parse import urljoin

import requests
from bs4 import BeautifulSoup

CALLBACK = "http://localhost/login/oidc/callback"


class Person:
    """A user of Gitea, logged in there."""

    def __init__(self, gitea, username, **details):
        self.gitea, self.username = gitea, username
        password = secrets.token_hex(8)
        new = {"username": username, "email": f"{username}@example.org", "password": password}
        gitea.api.call("POST", "/admin/users", new | {"must_change_password": False} | details)
        self.browser = requests.Session()
        self.browser.trust_env, self.browser.verify = False, str(gitea.ca_file)
        self._submit(self.browser.get(f"{gitea.url}/user/login"), "/user/login", user_name=username, password=password)

    def join(self, group):
        self.gitea.api.post("/orgs", json={"username": group})
        self.gitea.api.call("PUT", self._membership(group))
        return self

    def leave(self, group):
        self.gitea.api.call("DELETE", self._membership(group))

    def answer(self, authorization_url, granted="true"):
        """The address to which Gitea sends the browser back. It asks for consent only the first time."""
        reply = self.browser.get(authorization_url, allow_redirects=False)
        if not reply.is_redirect:
            reply = self._submit(reply, "/login/oauth/grant", granted=granted)
        return reply.headers["Location"]

    def _membership(self, group):
        return f"/teams/{self.gitea.api.call('GET', f'/orgs/{group}/teams')[0]['id']}/members/{self.username}"

    def _submit(self, page, action, **typed):
        form = BeautifulSoup(page.text, "html.parser").select_one(f"form[action$='{action}']")
        hidden = {field["name"]: field.get("value", "") for field in form.select("input[type=hidden]")}
        return self.browser.post(urljoin(page.url, action), data=hidden | typed, allow_redirects=False)


def register_client(gitea, confidential=True):
    """Its id and secret."""
    new = {"name": secrets.token_hex(4), "redirect_uris": [CALLBACK], "confidential_client": confidential}
    client = gitea.api.call("POST", "/user/applications/oauth2", new)
    return client["client_id"], client["client_secret"]
