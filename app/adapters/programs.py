"""Finds the outside programs that Yeke runs, and installs a missing one from conda-forge.

Only the standard library is imported here, because `yeke reflect` has to start quickly.
"""

import fcntl
import os
import shutil
import subprocess
import sys
from pathlib import Path

PACKAGES = {
    "argocd-cli=3.4.3": ["argocd"],
    "etcd=3.4.16": ["etcd"],
    "flux=2.8.8": ["flux"],
    "gitea=1.25.5": ["gitea"],
    "kubernetes-client=1.34.3": ["kubectl"],
    "kubernetes-helm=3.19.0": ["helm3"],
    "kubernetes-helm=4.2.0": ["helm", "helm4"],
    "kubernetes-server=1.34.3": ["kube-apiserver", "kube-controller-manager"],
    "kustomize=5.8.1": ["kustomize"],
    "llama.cpp=9222": ["llama-server"],
    "nginx=1.30.0": ["nginx"],
    "openssh=10.5p1": ["ssh", "ssh-keygen"],
    "oras=1.2.3": ["oras"],
    "postgresql=18.6": ["postgres", "initdb", "pg_ctl", "pg_dump", "pg_isready", "pg_restore", "psql"],
    "redis-server=8.8.0": ["redis-server"],
}


class ProgramMissing(Exception):
    """A program could not be found or installed. The text is one sentence with the cause and the cure."""


def find(name: str) -> Path:
    """Return the program that `YEKE_PROGRAM_<NAME>` names, else the one on PATH, else Yeke's own pinned copy."""
    if chosen := os.environ.get(setting(name)):
        if not (found := shutil.which(chosen)):
            raise ProgramMissing(f"{setting(name)} is {chosen}, which is not a program; correct it or unset it.")
        return Path(found).absolute()
    if found := shutil.which(name):
        return Path(found).absolute()
    return _own_copy(name)


def setting(name: str) -> str:
    return "YEKE_PROGRAM_" + name.upper().replace("-", "_")


def _folder() -> Path:
    cache = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")  # noqa: PTH111 (there may be no home)
    return Path(os.environ.get("YEKE_PROGRAMS_DIR") or Path(cache, "yeke", "programs")).absolute()


def _own_copy(name: str) -> Path:
    cure = f"put it on PATH or set {setting(name)} to its path"
    package = next((package for package, names in PACKAGES.items() if name in names), None)
    if package is None:
        raise ProgramMissing(f"{name} was not found; {cure}.")
    prefix = _folder() / package.replace("=", "-")
    try:
        _ensure_installed(package, prefix)
    except OSError as error:
        raise ProgramMissing(
            f"{name} was not found and could not be installed from conda-forge into {_folder()} ({error}); {cure}."
        ) from error
    return prefix / "bin" / name.rstrip("34")  # both majors of Helm call their program helm


def _ensure_installed(package: str, prefix: Path) -> None:
    stamp = prefix / ".installed"
    if stamp.exists():
        return
    prefix.parent.mkdir(parents=True, exist_ok=True)
    with Path(f"{prefix}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not stamp.exists():
            shutil.rmtree(prefix, ignore_errors=True)  # what an interrupted installation left
            _run_installer(package, prefix)
            stamp.touch()


def _run_installer(package: str, prefix: Path) -> None:
    """Install a conda package into the prefix.

    It runs in a process of its own, so that a long-lived caller does not keep the solver's memory and threads.
    """
    print(f"Installing {package.replace('=', ' ')} from conda-forge into {prefix} ...", file=sys.stderr, flush=True)
    command = [sys.executable, "-P", __file__, package, str(prefix)]
    installer = subprocess.run(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True)
    if installer.returncode:
        raise OSError(" ".join(installer.stdout.split())[:300] or f"the installer ended with {installer.returncode}")


async def _install(package: str, prefix: Path) -> None:
    from rattler import Gateway, VirtualPackage, install, solve

    downloads = prefix.parent / "downloads"
    channel = os.environ.get("YEKE_PROGRAMS_CHANNEL") or "conda-forge"
    gateway = Gateway(cache_dir=downloads / "repodata")
    records = await solve([channel], [package], gateway=gateway, virtual_packages=VirtualPackage.detect())
    megabytes = sum(record.size or 0 for record in records) / 1e6
    print(f"  packages: {len(records)}, at most {megabytes:.0f} MB to download", file=sys.stderr, flush=True)
    await install(records, target_prefix=prefix, cache_dir=downloads / "packages", show_progress=sys.stderr.isatty())


if __name__ == "__main__":
    import asyncio

    try:
        asyncio.run(_install(sys.argv[1], Path(sys.argv[2])))
    except Exception as failure:  # rattler's errors share no base class
        print(failure, flush=True)
        os._exit(1)
    os._exit(0)  # rattler's threads can crash an interpreter that shuts down in the ordinary way
