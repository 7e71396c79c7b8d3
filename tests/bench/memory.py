"""Resident memory, in MB."""

import subprocess
import sys
from contextlib import suppress

import psutil

# A child's peak starts from its parent's size, so a small Python in between runs the command.
MEASURE = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * (1 if sys.platform == "darwin" else 1024))
"""


def peak_mb(command, **options):
    """Runs the command, which must succeed, and returns the peak of its largest process."""
    return int(subprocess.check_output([sys.executable, "-S", "-c", MEASURE, *command], **options)) / 1e6


def resident_mb(pid):
    """What the process and each of its descendants hold now. Shared pages count in every one."""
    parent, sizes = psutil.Process(pid), []
    for process in [parent, *parent.children(recursive=True)]:
        with suppress(psutil.NoSuchProcess):  # git and ssh come and go
            sizes.append(process.memory_info().rss / 1e6)
    return sizes
