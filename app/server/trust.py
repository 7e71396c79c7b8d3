"""Makes every HTTPS client of this process and its children trust YEKE_CA_FILE, besides the usual authorities."""

import os
import ssl
from pathlib import Path

from requests.utils import DEFAULT_CA_BUNDLE_PATH

from app.adapters.files import whole_file
from app.platform.settings import settings

_VARIABLES = ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "GIT_SSL_CAINFO")  # each names one file, which replaces the usual


def set_up() -> None:
    if private := settings().ca_file:
        usual = Path(ssl.get_default_verify_paths().cafile or DEFAULT_CA_BUNDLE_PATH)
        bundle = settings().data_dir.absolute() / "trusted-authorities.pem"
        with whole_file(bundle) as file:  # others may be reading it
            file.write(usual.read_bytes() + b"\n" + private.read_bytes())
        os.environ.update(dict.fromkeys(_VARIABLES, str(bundle)))
