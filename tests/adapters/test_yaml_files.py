import pytest
import yaml

from app import yamltext
from app.adapters import yaml_files

LOOKALIKES = {f"key-{text}": text for text in ("on", "y", "No", "0420", "1e3", "1.10", "1:30", "2026-01-01", "null")}


def test_kubernetes_reads_written_strings_as_strings():
    assert yamltext.load_all(yaml_files.dump(LOOKALIKES)) == [LOOKALIKES]


@pytest.mark.parametrize("dump", [yaml_files.dump, yaml.safe_dump])  # stored kubeconfigs may be PyYAML's
def test_written_strings_are_read_back(dump):
    assert yaml_files.load(dump(LOOKALIKES)) == LOOKALIKES


def test_a_number_keeps_its_digits_and_null_stays_null():
    assert yaml_files.load("name: 0123\nexec: null\n") == {"name": "0123", "exec": None}
