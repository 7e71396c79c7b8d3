"""Stand-ins for the APIs of GitHub Enterprise and GitLab, for one repo, ops/shop.

Routes, fields and statuses follow GitHub's OpenAPI description and GraphQL schema, and GitLab's API reference.
A page holds two items, so that paging shows.
"""

import json
import re
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from urllib.parse import parse_qsl, urlsplit

from joserfc import jwt
from joserfc.errors import JoseError

from tests.support.endpoint import endpoint

TOKEN = "s3cret-token"


class StandIn:
    """`script` holds replies to give first: None lets a request through, and "lost" lets it work but answers 502."""

    def __init__(self):
        self.pulls, self.script, self.tokens = [], [], {TOKEN}

    @classmethod
    @contextmanager
    def serving(cls):
        stand_in = cls()
        with endpoint(stand_in.respond) as server:
            stand_in.url, stand_in.requests = server.url, server.requests
            yield stand_in

    def respond(self, request):
        scripted = self.script.pop(0) if self.script else None
        reply = scripted if isinstance(scripted, tuple) else self.route(request)
        status, body, *headers = (502, {}) if scripted == "lost" else reply
        return status, json.dumps(body), *headers

    def route(self, request):
        address = urlsplit(request.path)
        self.bearer = request.headers.get("Authorization", "").removeprefix("Bearer ")
        for pattern, name in self.ROUTES.items():
            if found := re.fullmatch(pattern, f"{request.method} {address.path}"):
                if self.bearer not in self.tokens and not name.startswith("app_"):
                    return 401, {"message": "Bad credentials"}
                pulls = [self.pulls[int(number) - 1] for number in found.groups()]
                return getattr(self, name)(*pulls, **dict(parse_qsl(address.query)), **json.loads(request.body or "{}"))
        return 404, {"message": "Not Found"}

    def paged(self, items, page, wrap=list):
        start = (int(page) - 1) * 2
        more = [("Link", f'<{self.url}/next>; rel="next"')] if items[start + 2 :] else []
        return 200, wrap(items[start : start + 2]), *more

    def read(self, pull):
        return 200, pull


class GitHubStandIn(StandIn):
    REPO = "/api/v3/repos/ops/shop"
    ROUTES = {  # noqa: RUF012
        f"GET {REPO}": "repo",
        f"GET {REPO}/pulls": "search",
        f"POST {REPO}/pulls": "create",
        rf"GET {REPO}/pulls/(\d+)": "read",
        rf"PATCH {REPO}/pulls/(\d+)": "update",
        rf"POST {REPO}/pulls/(\d+)/requested_reviewers": "review",
        rf"POST {REPO}/issues/(\d+)/labels": "label",
        f"GET {REPO}/commits/abc/status": "status",
        f"GET {REPO}/commits/abc/check-runs": "runs",
        "POST /api/graphql": "graphql",
        f"GET {REPO}/installation": "app_installation",
        "POST /api/v3/app/installations/7/access_tokens": "app_token",
    }
    RATE_LIMIT = (403, {"message": "You have exceeded a secondary rate limit."}, ("Retry-After", "120"))
    conclusions, app_key, token_minutes, allows_auto_merge = ("success",), None, 60, True

    def repo(self):
        return 200, {"allow_merge_commit": False, "allow_squash_merge": False, "allow_rebase_merge": True}

    def search(self, head, base, state="open"):
        found = [p for p in self.pulls if (p["head"]["label"], p["base"]["ref"]) == (head, base)]
        return self.paged([p for p in found if state in ("all", p["state"])], 1)

    def create(self, head=None, base=None, title=None, body=None):
        if not (head and base):
            return 422, {"message": "Invalid request."}
        if self.search(f"ops:{head}", base)[1]:
            return 422, {"message": "Validation Failed", "errors": [{"message": "A pull request already exists"}]}
        number = len(self.pulls) + 1
        pull = {"number": number, "node_id": f"PR_{number}", "html_url": f"{self.url}/ops/shop/pull/{number}"}
        pull |= {"state": "open", "merged_at": None, "auto_merge": None, "title": title, "body": body}
        self.pulls.append(pull | {"head": {"label": f"ops:{head}", "ref": head, "sha": "abc"}, "base": {"ref": base}})
        return 201, self.pulls[-1]

    def update(self, pull, **fields):
        assert fields.keys() <= {"title", "body", "state"}
        pull |= fields
        return 200, pull

    def review(self, pull, reviewers=(), team_reviewers=()):
        if "nobody" in reviewers:
            return 422, {"message": "Reviews may only be requested from collaborators."}
        pull.setdefault("requested_reviewers", []).extend({"login": name} for name in reviewers)
        pull.setdefault("requested_teams", []).extend({"slug": name} for name in team_reviewers)
        return 201, pull

    def label(self, pull, labels):
        pull["labels"] = [{"name": name} for name in labels]
        return 200, pull["labels"]

    def status(self):
        return 200, {"state": "pending", "statuses": []}

    def runs(self, page, per_page):
        return self.paged([{"conclusion": each} for each in self.conclusions], page, lambda runs: {"check_runs": runs})

    def graphql(self, query, variables):
        if not self.allows_auto_merge:
            return 200, {"errors": [{"type": "UNPROCESSABLE", "message": "Auto merge is not allowed"}]}
        assert "enablePullRequestAutoMerge" in query
        (pull,) = (pull for pull in self.pulls if pull["node_id"] == variables["id"])
        pull["auto_merge"] = {"merge_method": variables["method"].lower()}
        return 200, {"data": {"enablePullRequestAutoMerge": {"clientMutationId": None}}}

    def app_installation(self):
        try:
            claims = jwt.decode(self.bearer, self.app_key, ["RS256"]).claims
        except JoseError:
            return 401, {"message": "A JSON web token could not be decoded"}
        assert claims["iss"] == "42"
        assert claims["iat"] <= datetime.now(UTC).timestamp() < claims["exp"] <= claims["iat"] + 600
        return 200, {"id": 7}

    def app_token(self, repositories):
        assert (self.app_installation()[0], repositories) == (200, ["shop"])
        self.tokens.add(token := f"ghs_{len(self.tokens)}")
        expiry = datetime.now(UTC) + timedelta(minutes=self.token_minutes)
        return 201, {"token": token, "expires_at": expiry.isoformat()}

    def fail_checks(self):
        self.conclusions = ("success", None, "skipped", "neutral", "failure")

    def merge(self):
        self.pulls[-1] |= {"state": "closed", "merged_at": "2026-01-01T00:00:00Z"}


class GitLabStandIn(StandIn):
    REQUESTS = "/api/v4/projects/ops%2Fshop/merge_requests"
    ROUTES = {  # noqa: RUF012
        f"GET {REQUESTS}": "search",
        f"POST {REQUESTS}": "create",
        rf"GET {REQUESTS}/(\d+)": "read",
        rf"PUT {REQUESTS}/(\d+)": "update",
        rf"PUT {REQUESTS}/(\d+)/merge": "accept",
        "GET /api/v4/users": "users",
    }
    RATE_LIMIT = (429, {"message": "Retry later"}, ("Retry-After", "120"))

    def search(self, source_branch, target_branch, state="all", page=1):
        found = [p for p in self.pulls if (p["source_branch"], p["target_branch"]) == (source_branch, target_branch)]
        return self.paged([p for p in reversed(found) if state in ("all", p["state"])], page)

    def create(self, source_branch=None, target_branch=None, title=None, description=None, project=1):
        if not (source_branch and target_branch and title):
            return 400, {"error": "title is missing, source_branch is missing, target_branch is missing"}
        if any(p["source_project_id"] == project for p in self.search(source_branch, target_branch, "opened")[1]):
            return 409, {"message": ["Another open merge request already exists for this source branch"]}
        number = len(self.pulls) + 1
        pull = {"iid": number, "web_url": f"{self.url}/ops/shop/-/merge_requests/{number}", "state": "opened"}
        pull |= {"source_branch": source_branch, "target_branch": target_branch, "sha": "abc", "reviewers": []}
        pull |= {"source_project_id": project, "target_project_id": 1, "head_pipeline": None}
        self.pulls.append(pull | {"title": title, "description": description, "merge_when_pipeline_succeeds": False})
        return 201, self.pulls[-1]

    def update(self, pull, state_event=None, reviewer_ids=None, add_labels=None, **fields):
        assert fields.keys() <= {"title", "description"}
        pull |= fields | ({"state": "closed"} if state_event == "close" else {})
        pull |= {"reviewers": [{"id": each} for each in reviewer_ids]} if reviewer_ids else {}
        pull |= {"labels": add_labels.split(",")} if add_labels else {}
        return 200, pull

    def accept(self, pull, sha, auto_merge=False, merge_when_pipeline_succeeds=False):
        waits = pull["head_pipeline"] and (auto_merge or merge_when_pipeline_succeeds)
        pull |= {"merge_when_pipeline_succeeds": True} if waits else {"state": "merged"}
        return 200, pull

    def users(self, username):
        return 200, [{"id": number} for number, name in enumerate(["ada", "bo"], 1) if name == username]

    def fail_checks(self):
        self.pulls[-1]["head_pipeline"] = {"status": "failed"}

    def merge(self):
        self.pulls[-1]["state"] = "merged"
