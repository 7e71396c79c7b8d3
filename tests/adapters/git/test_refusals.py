import pytest

from app.adapters.git import GitError, LostRace, Protected
from app.adapters.git.refusals import REFUSALS, classify
from app.repos.wording import WORDING

DECLINED = "\n!\tabc:refs/heads/main\t[remote rejected] (pre-receive hook declined)"
RULES = (
    "remote: error: GH013: Repository rule violations found for refs/heads/main.\nremote: - {}\n"
    "!\tabc:refs/heads/main\t[remote rejected] (push declined due to repository rule violations)"
)


@pytest.mark.parametrize(
    "output",
    [
        "remote: error: GH006: Protected branch update failed for refs/heads/main.",
        "!\tabc:refs/heads/main\t[remote rejected] (push declined due to repository rule violations)",
        "remote: GitLab: You are not allowed to push code to protected branches on this project." + DECLINED,
        RULES.format("Changes must be made through a pull request."),
        RULES.format('Required status check "secret-scan" is expected.'),
        "remote: error: branch main is protected from changing file a.yaml" + DECLINED,
        "remote: Permission denied to update branch main." + DECLINED,
        "remote: Branch refs/heads/main can only be modified through pull requests." + DECLINED,
        "!\tabc:refs/heads/main\t[remote rejected] (TF402455: Pushes to this branch are not permitted)",
    ],
)
def test_each_provider_s_protection_is_known(output):
    assert isinstance(classify(output), Protected)


@pytest.mark.parametrize(
    "output",
    [
        "!\tabc:refs/heads/main\t[rejected] (fetch first)",
        "!\tabc:refs/heads/main\t[remote rejected] (cannot lock ref 'refs/heads/main': is at 1 but expected 2)",
        "!\tabc:refs/heads/main\t[remote rejected] (incorrect old value provided)",
        "!\tabc:refs/heads/yeke/1\t[remote rejected] (reference already exists)",
    ],
)
def test_a_lost_race_is_known_whoever_reports_it(output):
    assert isinstance(classify(output), LostRace)


@pytest.mark.parametrize(
    ("output", "key"),
    [
        ("git@github.com: Permission denied (publickey).\r\n", "key_refused"),
        ("remote: Public key authentication failed.", "key_refused"),
        ("remote: Your SSH key has expired.", "key_refused.expired"),
        ("ERROR: Permission to a/b.git denied to deploy key", "key_refused.other_repo"),
        ("error: Public (Deploy) Key: 1:rw is not authorized to write a/b.", "key_refused.other_repo"),
        ("remote: The project you were looking for could not be found", "key_refused.no_repo"),
        ("ERROR: The key you are authenticating with has been marked as read only.", "key_read_only"),
        ("remote: This deploy key does not have write access to this project.", "key_read_only"),
        ("repository access denied. access via a deployment key is read-only.", "key_read_only"),
        ("remote: TF401027: You need the Git 'GenericContribute' permission", "key_read_only"),
        ("remote: You are not allowed to push code to an archived project.", "key_read_only.archived"),
        ("ssh: Could not resolve hostname git.invalid: Name or service not known", "unreachable.no_host"),
        ("fatal: unable to access 'https://a/b/': The requested URL returned error: 503", "unreachable.no_connection"),
        ("fatal: write error: No space left on device", "unreachable.mirror"),
        ("remote: fatal: No space left on device" + DECLINED, "push_refused"),
        ("remote: Host key verification failed." + DECLINED, "push_refused"),
        ("remote: policy check timed out: Connection refused" + DECLINED, "push_refused"),
    ],
)
def test_other_refusals_get_their_own_reason(output, key):
    assert classify(output).message.key == key


@pytest.mark.parametrize(
    ("output", "variant"),
    [
        (RULES.format("Changes must be made through a pull request.\nremote: - GITHUB PUSH PROTECTION"), "secret"),
        ("remote: PUSH BLOCKED: Secrets detected in code changes" + DECLINED, "secret"),
        ("error: remote unpack failed: error VS403654: The push was rejected", "secret"),
        (RULES.format("Commits must have verified signatures."), "unsigned"),
        ("remote: error: branch main is protected from unverified commit abc" + DECLINED, "unsigned"),
        (RULES.format("File path is restricted"), "rule"),
        (RULES.format("Commit message must match a given regex pattern: ^OPS-"), "rule"),
    ],
)
def test_a_refusal_of_the_commit_itself_is_no_protected_branch(output, variant):
    error = classify(output)
    assert (type(error), error.message.key, error.passing) == (GitError, f"push_refused.{variant}", False)
    assert ("words" in error.message.params) == (variant != "secret")


def test_an_unknown_refusal_is_quoted_without_noise_or_secrets():
    noise = "Writing objects:  50% (1/2)\rWriting objects: 100% (2/2), done.\n"
    said = f"remote: \x1b[31mGL-HOOK-ERR: s3cret needs a ticket\x1b[0m\nremote: SHA256:{'A' * 43}"
    error = classify(noise + said + DECLINED, ["s3cret"])
    assert (error.message.key, error.passing) == ("push_refused", False)
    words = "GL-HOOK-ERR: *** needs a ticket *** [remote rejected] (pre-receive hook declined)"
    assert error.message.params["words"] == words


def test_every_refusal_has_a_sentence():
    assert REFUSALS.keys() <= WORDING.keys()
