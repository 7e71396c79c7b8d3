import pytest

from app.adapters import ssh
from app.adapters.git import Access, Mirror

FILES = {"README.md": "hello\n", "apps/web.yaml": "replicas: 1\r\n", 'apps/çay "1".yaml': ""}


@pytest.fixture(scope="module")
def remote(gitea):
    """Shared, so a test that pushes takes a `branch` of its own."""
    return gitea.create_repo(FILES)


@pytest.fixture(scope="module")
def new_access(gitea, remote):
    def add_key(read_only=False):
        key = ssh.generate_key()
        remote.add_deploy_key(key.public, read_only)
        return Access(remote.remote, key.private, gitea.host_key)

    return add_key


@pytest.fixture(scope="module")
def access(new_access):
    return new_access()


@pytest.fixture
def mirror(tmp_path, access):
    return Mirror(tmp_path / "mirror.git", access)


@pytest.fixture
def branch(request):
    return f"tests/{request.node.originalname}"
