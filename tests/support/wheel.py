"""Yeke installed from its wheel, away from the checkout."""

import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

CHECKOUT = Path(__file__).parents[2]


def install(folder):
    """Gives the `yeke` command. Dependencies are borrowed from this environment, whose link to the checkout is not."""
    venv.create(folder, symlinks=True)
    python = folder / "bin/python"
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder], cwd=CHECKOUT, check=True)
    pip = [sys.executable, "-m", "pip", "--python", python, "--disable-pip-version-check", "--quiet"]
    subprocess.run([*pip, "install", "--no-deps", "--no-index", *folder.glob("*.whl")], check=True)
    (packages,) = folder.glob("lib/*/site-packages")
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    found = subprocess.check_output([python, "-P", "-c", "import app; print(app.__file__)"], text=True)
    assert Path(found.strip()).is_relative_to(folder)
    return folder / "bin/yeke"
