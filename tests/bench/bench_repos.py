"""The connection test, from the request to the polled result, against the git commands that it needs."""

from tests.bench import by_hand
from tests.support.demo import eventually


def bench_connection_test(figures, demo, tmp_path):
    admin, path, git = demo.api("admin"), f"/repos/{demo.repo_id}", by_hand.Git(demo.gitea, demo.repo, tmp_path)

    def through_the_portal():
        admin.call("POST", f"{path}/test")
        eventually(lambda: admin.call("GET", path)["test"]["status"] == "passed", pause=0.02)

    def with_git():
        clone = git.clone("--bare")
        git("ls-tree", "-r", "HEAD", cwd=clone)
        git("push", "--dry-run", git.remote, ":refs/heads/probe", cwd=clone)

    figures.ratio("connection_test_vs_git", through_the_portal, with_git, at_most=2)
