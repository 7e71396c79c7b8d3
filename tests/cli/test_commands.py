import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from app.cli import main

PRESS_TAB = """
eval "$(yeke completion bash)"
COMP_WORDS=(yeke reflect --sc) COMP_CWORD=2
_yeke_completion yeke
echo "${COMPREPLY[@]}"
"""


def test_bash_completes_an_option():
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"

    assert subprocess.check_output(["bash", "-c", PRESS_TAB], env=os.environ | {"PATH": path}, text=True) == "--scope\n"


@pytest.mark.parametrize("shell", ["zsh", "fish"])
def test_other_shells_get_a_script_of_their_own(shell):
    assert f"_YEKE_COMPLETE={shell}_complete" in CliRunner().invoke(main, ["completion", shell]).output


def test_the_manual_lists_every_command(pytestconfig):
    listed = re.findall(r"^\| `yeke ([\w-]+)` \|", (pytestconfig.rootpath / "docs/api.md").read_text(), re.MULTILINE)

    assert sorted(listed) == main.list_commands(None)
