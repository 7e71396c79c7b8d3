import pytest
from click.testing import CliRunner
from pydantic import SecretStr
from sqlalchemy import text

from app.adapters import programs
from app.cli import main
from app.demo.network import free_port
from app.monitoring import workers
from app.platform import db, queue
from app.platform.settings import settings
from app.repos.models import Repo
from app.webhooks import delivery
from tests.support.clusters import add_cluster, add_repo, trail
from tests.support.notices import add_notices


def doctor(*parts):
    db.session.remove()
    result = CliRunner().invoke(main, ["doctor", *parts], catch_exceptions=False)
    assert result.exit_code == ("  problem " in result.output)
    return " ".join(result.output.split())


def test_a_sound_installation_has_no_fault_and_is_left_as_it_was(bound):
    bound.plan(bound.scale(3))
    workers.note_alive(queue.redis())
    before = len(trail("")), bound.repo.head(), bound.repo.branches()

    said = doctor()

    assert not {"warning", "problem", "skipped"} & set(said.split())
    assert "production runs Kubernetes v1." in said
    assert "shop has the branch main, and lets Yeke write." in said
    assert (len(trail("")), bound.repo.head(), bound.repo.branches()) == before


def test_a_wrong_setting_is_told_and_what_depends_on_it_is_skipped(portal, monkeypatch):
    monkeypatch.setenv("YEKE_REDIS_URI", "redis://")

    assert doctor("queue").endswith("did you mean YEKE_REDIS_URL? Queue skipped Fix the settings first.")


@pytest.mark.parametrize(
    ("given", "cure"),
    [
        ({"public_url": "http://yeke.example.com"}, "put a proxy with TLS in front"),
        ({"public_url": "https://yeke.example.com"}, "name the proxy in YEKE_TRUSTED_PROXIES"),
    ],
)
def test_a_doubtful_address_is_warned_of(portal, given, cure):
    portal.configure(**given)

    assert cure in doctor("settings")


def test_a_data_folder_or_kubeconfig_that_cannot_be_used(portal, tmp_path):
    (tmp_path / "file").touch()
    portal.configure(data_dir=tmp_path / "file" / "data", kubeconfig=tmp_path / "file")

    assert "(Not a directory); set YEKE_DATA_DIR" in doctor("settings")
    assert f"problem No context can be read from {tmp_path}/file; fix the file" in doctor("settings")


def test_a_program_that_is_missing_or_does_not_run(portal, monkeypatch):
    monkeypatch.setenv("YEKE_PROGRAM_HELM", "/no/such/helm")
    monkeypatch.setenv("YEKE_PROGRAM_KUSTOMIZE", "false")
    monkeypatch.setenv("YEKE_PROGRAM_HELM3", str(programs.find("helm4")))

    said = doctor("programs")

    assert "is not Helm 3; set YEKE_PROGRAM_HELM3" in said
    assert "is not Helm 4" not in said
    assert "problem YEKE_PROGRAM_HELM is /no/such/helm, which is not a program" in said
    assert "reinstall it or set YEKE_PROGRAM_KUSTOMIZE" in said


@pytest.mark.parametrize(
    ("statement", "cure"),
    [
        ("DELETE FROM alembic_version", "The database is empty; run yeke serve once"),
        ("UPDATE alembic_version SET version_num = '9999'", "A newer Yeke has used this database"),
        ("UPDATE users SET role = 'support'", "run yeke create-admin"),
    ],
)
def test_a_database_that_is_not_ready(portal, statement, cure):
    db.session.execute(text(statement))
    db.session.commit()

    assert cure in doctor("database")


def test_a_key_that_does_not_fit_the_database(portal):
    portal.configure(encryption_key=SecretStr("A" * 43 + "="))

    said = doctor("repos")

    assert "YEKE_ENCRYPTION_KEY" in said
    assert said.endswith("Repos skipped Fix the database first.")


def test_a_queue_without_workers_or_without_redis(portal):
    assert "problem No worker is running" in doctor("queue")
    portal.configure(redis_url=f"unix://{settings().data_dir}/gone.sock")
    assert "start it, or correct YEKE_REDIS_URL" in doctor("queue")
    portal.configure(redis_url="")
    assert "start yeke serve" in doctor("queue")


def test_a_refused_credential_does_not_hide_the_other_clusters(portal, kube_server):
    add_cluster(portal, kube_server.kubeconfig.replace(kube_server.token, "revoked"), "expired")
    add_cluster(portal, kube_server.kubeconfig, "staging")

    said = doctor("clusters")

    assert "problem expired: " in said
    assert "warning staging answers, but its changes reach no repo" in said


def test_a_repo_is_not_pinned_by_the_doctor_and_a_read_only_key_is_a_problem(portal, gitea):
    remote, admin = gitea.create_repo({"apps/a.yaml": ""}), portal.api("admin")
    repo = admin.patch(f"/repos/{add_repo(portal)}", json={"remote": remote.remote}).json
    remote.add_deploy_key(repo["public_key"], read_only=True)

    assert "warning shop has no pinned host key yet" in doctor("repos")
    assert db.session.get(Repo, repo["id"]).host_key is None
    admin.post(f"/repos/{repo['id']}/host-key", json={"fingerprint": gitea.host_fingerprint})
    assert "write access" in doctor("repos").partition("problem shop: ")[2]


def test_a_receiver_that_is_down_is_named_without_its_address(portal):
    portal.configure(webhook_url=SecretStr(f"http://127.0.0.1:{free_port()}/hunter22"))
    add_notices()
    db.session.commit()
    delivery.deliver_due()

    assert "warning The last notice was not delivered (ConnectionError); check the receiver" in doctor("webhook")
    assert "hunter22" not in doctor("webhook")
