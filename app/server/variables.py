"""Finds a YEKE_ variable that nothing reads. Left alone, a misspelt one would let its default apply in silence."""

import difflib
import os
import re

from app.adapters import programs
from app.platform.settings import Settings

OF_SETTINGS = [f"YEKE_{name.upper()}" for name in Settings.model_fields]
READ_ELSEWHERE = ["YEKE_ADMIN_PASSWORD", "YEKE_PROGRAMS_CHANNEL", "YEKE_PROGRAMS_DIR"]
PROGRAMS = [name for names in [["git"], *programs.PACKAGES.values()] for name in names]
# Kubernetes and Docker set the first three for a service whose name begins with "yeke". The last two are the client's.
_NOT_SETTINGS = re.compile(r"\w+_(SERVICE_(HOST|PORT)\w*=|PORT_\d+_\w+=|PORT=tcp://)|YEKE_TEST_|YEKE_(URL|TOKEN)=")


def complaint() -> str | None:
    known = [*OF_SETTINGS, *READ_ELSEWHERE, *map(programs.setting, PROGRAMS)]
    for name, value in sorted(os.environ.items()):
        if name.startswith("YEKE_") and name not in known and not _NOT_SETTINGS.match(f"{name}={value}"):
            meant = difflib.get_close_matches(name.upper(), known, n=1, cutoff=0.8)
            cure = f"did you mean {meant[0]}?" if meant else "unset it, or find the right name in docs/settings.md."
            return f"Yeke has no setting {name}; {cure}"
    return None
