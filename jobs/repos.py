from app.repos import connection, connection_test
from jobs import job


@job
def test_connection(repo_id: int, test_run: int) -> None:
    connection_test.run(repo_id, test_run)


ring_for_lost_tests = job(connection_test.ring_for_lost_tests)
tidy_mirrors = job(connection.tidy_mirrors)
