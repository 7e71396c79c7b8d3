import itertools
import shutil
import subprocess
import zlib
from concurrent.futures import ThreadPoolExecutor

import pytest

from app.adapters import ssh
from app.adapters.git import GitError, LostRace, Mirror, Person, Protected
from app.adapters.git.command import Repository
from app.engine.tree import Tree
from tests.support.demo import eventually

OPERATOR, YEKE = Person("Operator", "operator@example.com"), Person("Yeke", "yeke@example.com")


def commit(mirror, parent, edits=None, message="Scale web", **options):
    return mirror.commit(parent, edits or {"apps/web.yaml": message.encode()}, message, OPERATOR, YEKE, **options)


def git(mirror, *args, stdin=""):
    identity = ["-c", "user.name=a", "-c", "user.email=a@example.com"]
    command = ["git", f"--git-dir={mirror.folder}", *identity, *args]
    return subprocess.check_output(command, input=stdin, text=True).strip()


def test_a_fetched_branch_is_read_byte_for_byte_and_not_downloaded_twice(mirror, remote, monkeypatch):
    assert (mirror.head("main"), mirror.checked_at("main")) == (None, None)
    assert mirror.fetch("main") == mirror.head("main") == remote.head()
    tree = mirror.tree(remote.head())
    assert {path: tree.read(path).decode() for path in tree.blobs} == {p: remote.read(p) for p in remote.paths()}

    checked, commands, start = mirror.checked_at("main"), [], Repository.start
    monkeypatch.setattr(Repository, "start", lambda git, *args, **kw: commands.append(args) or start(git, *args, **kw))
    mirror.tree(mirror.fetch("main")).read("README.md")
    assert [command[0] for command in commands] == ["ls-remote"]
    assert mirror.checked_at("main") > checked


def test_stacked_commits_are_pushed_at_once(mirror, remote, branch):
    base = mirror.fetch("main")
    first = commit(mirror, base, {"new/a\nb\\.yaml": b"\0\xff", "README.md": None}, "Add\n\nYeke-Operation: 12")
    second = commit(mirror, first, message="Yeke-Operation: 1\n\nnot a trailer\n\nYeke-Operation: 13")
    mirror.push(second, branch)

    assert mirror.head(branch) == second
    assert mirror.remote_heads(f"{branch[:-1]}*") == {branch: second}
    pushed = remote.commits(branch)[1]
    assert (pushed.author, pushed.committer) == ("Operator <operator@example.com>", "Yeke <yeke@example.com>")
    assert remote.git("cat-file", "blob", f"{branch}:new/a\nb\\.yaml") == b"\0\xff"
    assert mirror.tree(second).blobs == Mirror(mirror.folder, mirror.access).tree(second).blobs
    assert "README.md" in mirror.tree(base).blobs.keys() - mirror.tree(first).blobs.keys()
    assert mirror.is_ancestor(base, second)
    assert not mirror.is_ancestor(second, base)
    assert not mirror.is_ancestor("1" * 40, second)
    assert mirror.find_trailer(second, base, "Yeke-Operation", "12") == first
    assert mirror.find_trailer(second, "1" * 40, "Yeke-Operation", "12") == first
    assert mirror.find_trailer(second, first, "Yeke-Operation", "12") is None
    assert mirror.find_trailer(second, base, "Yeke-Operation", "1") is None


def test_modes_are_kept_and_nothing_is_written_over_a_link_folder_or_submodule(mirror):
    base = mirror.fetch("main")
    blob = git(mirror, "hash-object", "-w", "--stdin", stdin="apps")
    entries = f"100755 blob {blob}\trun\n120000 blob {blob}\tlink\n160000 commit {base}\tmodule\n"
    folder = git(mirror, "mktree", stdin=entries)
    parent = git(mirror, "commit-tree", "-m", "x", git(mirror, "mktree", stdin=f"040000 tree {folder}\tx\n"))
    assert {path: blob.is_link for path, blob in mirror.tree(parent).blobs.items()} == {"x/run": False, "x/link": True}

    edited = commit(mirror, commit(mirror, parent, {"x/run": b"1"}), {"x/run": b"2"})
    assert git(mirror, "ls-tree", "-r", "--format=%(objectmode)", edited).split() == ["120000", "160000", "100755"]
    for path in ("x", "x/link", "x/link/a", "x/module", "x/module/a", "x/run/a", "../a", "/a", ".git/config"):
        with pytest.raises(GitError, match=r"push_refused\.path"):
            commit(mirror, edited, {path: b"a: 1"})


def test_a_signed_commit_verifies_and_a_name_stays_on_its_line(mirror, tmp_path):
    key = ssh.generate_key()
    author = Person("A\ncommitter <b>", "a@example.com")
    sha = mirror.commit(mirror.fetch("main"), {"a": b""}, "Sign", author, YEKE, key.private)
    (tmp_path / "signers").write_text(f"{YEKE.email} {key.public}\n")
    shown = git(mirror, "-c", f"gpg.ssh.allowedSignersFile={tmp_path}/signers", "log", "-1", "--format=%G?|%an", sha)
    assert shown == "G|A committer  b"


def test_a_lost_race_is_not_protection_and_the_rival_stays(mirror, remote, branch):
    ours = commit(mirror, mirror.fetch("main"))
    rival = remote.commit({"rival": "1"}, branch=branch)
    with pytest.raises(LostRace) as lost:
        mirror.push(ours, branch)
    assert lost.value.passing
    assert mirror.fetch(branch) == rival

    remote.protect(branch)
    with pytest.raises(Protected) as refused:
        mirror.push(commit(mirror, rival), branch)
    assert not refused.value.passing
    assert remote.head(branch) == mirror.head(branch) == rival


def test_a_missing_branch_and_a_colliding_name_are_told_apart(mirror):
    with pytest.raises(GitError, match=r"unreachable\.no_branch"):
        mirror.fetch("ain")
    with pytest.raises(GitError, match=r"push_refused\.name_taken"):
        mirror.push(mirror.fetch("main"), "main/1")


def swap_blob(mirror, tree):
    """Unpacked, and one object replaced by a well-formed other."""
    (pack,) = (mirror.folder / "objects/pack").glob("*.pack")
    content = pack.read_bytes()
    shutil.rmtree(pack.parent)
    subprocess.run(["git", f"--git-dir={mirror.folder}", "unpack-objects", "-q"], input=content, check=True)
    blob = tree.blobs["README.md"].id
    (mirror.folder / "objects" / blob[:2] / blob[2:]).unlink()
    (mirror.folder / "objects" / blob[:2] / blob[2:]).write_bytes(zlib.compress(b"blob 6\0HELLO\n"))


@pytest.mark.parametrize(
    "damage",
    [
        lambda mirror, _: shutil.rmtree(mirror.folder),
        lambda mirror, _: shutil.rmtree(mirror.folder / "objects/pack"),
        lambda mirror, _: (mirror.folder / "config").write_text("[[["),
        swap_blob,
    ],
    ids=["deleted", "no objects", "bad config", "wrong content"],
)
def test_a_damaged_mirror_costs_only_time(mirror, damage):
    tree = mirror.tree(mirror.fetch("main"))
    damage(mirror, tree)
    assert tree.read("README.md") == b"hello\n"


def test_a_crash_s_leftovers_do_not_block_a_fetch(mirror, remote):
    mirror.fetch("main")
    (ref,) = (mirror.folder / "refs/heads").iterdir()
    ref.write_text("")
    ref.with_suffix(".lock").touch()
    assert mirror.fetch("main") == remote.head()


def test_a_commit_lost_with_the_mirror_is_worth_making_again(mirror, branch):
    sha = commit(mirror, mirror.fetch("main"))
    shutil.rmtree(mirror.folder)
    with pytest.raises(GitError, match=r"unreachable\.mirror") as lost:
        mirror.push(sha, branch)
    assert lost.value.passing


def test_several_users_of_one_folder_start_together(mirror, remote):
    def use(each):
        return each.tree(commit(each, each.fetch("main"))).read("README.md")

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(use, [mirror, Mirror(mirror.folder, mirror.access)] * 2)) == [b"hello\n"] * 4


def test_a_mirror_is_packed_now_and_then(mirror, branch):
    base = mirror.fetch("main")
    git(mirror, "config", "gc.auto", "1")
    texts = (f"{number}".encode() for number in itertools.count())
    sampled = (text for text in texts if Tree.of({"": text}).blobs[""].id.startswith("17"))  # git counts only these
    edits = {"a": next(sampled), "b": next(sampled)}
    made = (commit(mirror, base, edits, f"Try {number}") for number in itertools.count())
    tidying = next(sha for sha in made if sha < "08")
    # Not the whole folder, since one of the commits that were only tried may lie there, and git leaves those loose.
    loose = [mirror.folder / "objects/17" / blob.id[2:] for blob in Tree.of(edits).blobs.values()]
    assert all(file.exists() for file in loose)
    mirror.push(tidying, branch)
    eventually(lambda: not any(file.exists() for file in loose))


def test_a_merge_commit_joins_two_branches_and_history_follows_the_first_parent(mirror):
    start = mirror.fetch("main")
    left, right = commit(mirror, start, {"a": b"1"}), commit(mirror, start, {"b": b"1"})
    merge = commit(mirror, right, {"a": b"1"}, merging=[left])
    head = commit(mirror, merge, {"c": b"1"})
    assert git(mirror, "log", "-1", "--format=%P", merge).split() == [left, right]
    assert (mirror.merge_base(left, right), mirror.parent_of(merge), mirror.parent_of("0" * 40)) == (start, left, None)
    assert mirror.commits_since(start, head, {"a", "b"}) == [left, merge]


def test_a_branch_is_deleted_only_where_it_was_last_seen(mirror, remote, branch):
    head, yeke = mirror.fetch("main"), Person("Yeke", "yeke@localhost")
    tip = mirror.commit(head, {"new": b"1"}, "Add", yeke, yeke)
    mirror.push(tip, branch)
    with pytest.raises(LostRace):
        mirror.delete(branch, head)
    mirror.delete(branch, tip)
    assert branch not in remote.branches()


def test_only_changes_that_git_cannot_merge_conflict(mirror):
    yeke, lines = Person("Yeke", "yeke@localhost"), b"1\n2\n3\n4\n"

    def commit(parent, **files):
        return mirror.commit(parent, files, "Edit", yeke, yeke)

    base = commit(mirror.fetch("main"), apart=lines, same=lines, line=lines, removed=lines, one_side=lines)
    ours = commit(base, apart=b"0" + lines, same=b"x", line=b"a" + lines, removed=None, one_side=b"x", added=b"a")
    theirs = commit(base, apart=lines + b"5\n", same=b"x", line=b"b" + lines, removed=b"x", added=b"b")
    assert mirror.conflicts(ours, theirs) == ["added", "line", "removed"]
