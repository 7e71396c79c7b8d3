from tests.support.shop import state

SCANNER = """#!/bin/sh
read old new ref; echo "$ref" >> pushed
echo "error: GH013: Repository rule violations found for $ref."
echo "- Changes must be made through a pull request."
echo "- Push cannot contain secrets: hunter2"
exit 1
"""


def test_a_push_that_was_refused_for_a_secret_goes_nowhere_else(bound):
    hook = bound.repo.git_dir / "hooks" / "pre-receive"
    hook.write_text(SCANNER)

    done = bound.run(bound.scale(3))
    bound.sweep()

    assert state(done) == ("write_failed", "push_refused")
    assert "looks like a secret" in done["reflection"]["message"]
    assert "hunter2" not in str(done)
    assert (bound.repo.git_dir / "pushed").read_text() == "refs/heads/main\n"
