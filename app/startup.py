"""What must hold before any request or job runs: a data folder, keys and an up-to-date database."""

from alembic import command
from alembic.config import Config

from app import features, keys
from app.db import engine
from app.settings import ASSETS, settings


def prepare() -> None:
    settings().data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    keys.secret_key()
    keys.cipher()
    features.load_models()
    migrate()


def migrate() -> None:
    config = Config()
    config.set_main_option("script_location", str(ASSETS / "migrations"))
    with engine().begin() as connection:
        config.attributes["connection"] = connection
        command.upgrade(config, "head")
