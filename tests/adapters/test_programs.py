"""Installs from a conda channel in a folder, so no network is needed."""

import io
import json
import tarfile
from concurrent.futures import ThreadPoolExecutor

import pytest

from app.adapters.programs import ProgramMissing, find


@pytest.fixture(autouse=True)
def bare_machine(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    monkeypatch.setenv("YEKE_PROGRAMS_DIR", str(tmp_path / "programs"))
    monkeypatch.setenv("YEKE_PROGRAMS_CHANNEL", (tmp_path / "channel").as_uri())
    monkeypatch.delenv("YEKE_PROGRAM_KUSTOMIZE", raising=False)


def program(path):
    path.parent.mkdir(exist_ok=True)
    path.touch(mode=0o755)
    return path


def publish(channel, *versions):
    (channel / "noarch").mkdir(parents=True)
    packages = {}
    for version in versions:
        record = {"name": "kustomize", "version": version, "build": "0", "build_number": 0, "subdir": "noarch"}
        paths = {"paths_version": 1, "paths": [{"_path": "bin/kustomize", "path_type": "hardlink"}]}
        files = {"bin/kustomize": version, "info/index.json": json.dumps(record), "info/paths.json": json.dumps(paths)}
        packages[f"kustomize-{version}-0.tar.bz2"] = record
        with tarfile.open(channel / "noarch" / f"kustomize-{version}-0.tar.bz2", "w:bz2") as archive:
            for name, content in files.items():
                entry = tarfile.TarInfo(name)
                entry.size = len(content)
                archive.addfile(entry, io.BytesIO(content.encode()))
    (channel / "noarch" / "repodata.json").write_text(json.dumps({"packages": packages}))


def test_a_setting_comes_before_path(tmp_path, monkeypatch):
    on_path = program(tmp_path / "bin" / "kustomize")
    assert find("kustomize") == on_path

    monkeypatch.setenv("YEKE_PROGRAM_KUSTOMIZE", str(program(tmp_path / "chosen")))
    assert find("kustomize") == tmp_path / "chosen"


def test_a_setting_that_names_no_program_is_refused(tmp_path, monkeypatch):
    program(tmp_path / "bin" / "kube-apiserver")
    monkeypatch.setenv("YEKE_PROGRAM_KUBE_APISERVER", str(tmp_path))

    with pytest.raises(ProgramMissing, match=r"YEKE_PROGRAM_KUBE_APISERVER is .* not a program"):
        find("kube-apiserver")


def test_the_pinned_version_is_installed_once_however_many_ask(tmp_path, capfd):
    publish(tmp_path / "channel", "5.8.1", "9.0.0")

    with ThreadPoolExecutor() as threads:
        (found,) = set(threads.map(find, ["kustomize"] * 3))

    assert found.read_text() == "5.8.1"
    output = capfd.readouterr()
    assert (output.out, output.err.count("Installing kustomize")) == ("", 1)


def test_a_failed_installation_says_what_to_do_and_is_tried_again(tmp_path):
    with pytest.raises(ProgramMissing, match=r"could not be installed .*put it on PATH or set YEKE_PROGRAM_KUSTOMIZE"):
        find("kustomize")

    publish(tmp_path / "channel", "5.8.1")
    assert find("kustomize").exists()
