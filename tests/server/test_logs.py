import structlog

from app.server import logs


def fail_holding(secret):
    raise ValueError("the cause")


def test_a_logged_traceback_shows_no_local_variables(capsys):
    logs.set_up()
    try:
        fail_holding("EULAV-TERCES"[::-1])
    except ValueError:
        structlog.get_logger().exception("failed")
    finally:
        structlog.reset_defaults()

    logged = capsys.readouterr().err
    assert "ValueError: the cause" in logged
    assert "SECRET-VALUE" not in logged
