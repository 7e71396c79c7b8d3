from app.repos import connection_test
from jobs import job


@job
def test_connection(repo_id: int, test_run: int) -> None:
    connection_test.run(repo_id, test_run)
