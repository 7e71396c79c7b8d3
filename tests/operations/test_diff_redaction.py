import subprocess

import pytest

from app.operations.diff_redaction import redacted

CLUSTER_DIFF = """\
--- a/object
+++ b/object
@@ -1,4 +1,4 @@
 kind: ConfigMap
 name: web
-  greeting: hello dear world
+  greeting: hello dear friend
 size: 3
"""
LONG = ", ".join(f"team{number}: {number % 7}" for number in range(3000))
CASES = {
    "context": ("pay: 9\nshop: 2\nhr: 8\n", "pay: 9\nshop: 5\nhr: 8\n", [" …", "-shop: 2", "+shop: 5", " …"]),
    "comment": ("a: 2  # pay has 9\n", "a: 5  # pay has 9\n", ["-a: 2  # …", "+a: 5  # …"]),
    "flow": (
        "{pay: 2, shop: {n: 2}, hr: €}\n",
        "{pay: 2, shop: {n: 5}, hr: €}\n",
        ["-{…: {n: 2}, …}", "+{…: {n: 5}, …}"],
    ),
    "two places": ("{a: 2, pay: 3, b: 3}\n", "{a: 3, pay: 3, b: 4}\n", ["-{a: 2, …, b: 3}", "+{a: 3, …, b: 4}"]),
    "appended": ("{pay: {}}\n", "{pay: {}, shop: 1}\n", ["-{…: {}}", "+{…: {}, shop: 1}"]),
    "in a string": ('n: "pay=9,shop=2"\n', 'n: "pay=9,shop=5"\n', ['-…,shop=2"', '+…,shop=5"']),
    "JSON": ('{"pay":9,"shop":2}\n', '{"pay":9,"shop":5}\n', ['-{"…,"shop":2}', '+{"…,"shop":5}']),
    "an image": (
        "image: shop/web:1.4\r\n",
        "image: shop/web:1.5\r\n",
        ["-image: shop/web:1.4", "+image: shop/web:1.5"],
    ),
    "the object's own line": (
        "greeting: 'hello dear world'\n",
        "greeting: 'hello dear friend'\n",
        ["-greeting: 'hello dear world'", "+greeting: 'hello dear friend'"],
    ),
    "moved": ("pay: 9\na: 1\nb: 1\n", "a: 1\nb: 1\npay: 9\n", ["-…", " …", " …", "+…"]),
    "no last newline": ("pay:", "pay:\nshop: 1", ["-…:", "+…:", "+shop: 1"]),
    "commented out": ("a: 1\n# pay: 9\n-- b: 2\n", "a: 1\n", [" …", "-# …", "--- b: 2"]),
    "a new file": (None, "kind: Job\n", ["+kind: Job"]),
    "a removed file": ("kind: ConfigMap\npatches: [pay]\n", None, ["-kind: ConfigMap", "-…]"]),
    "a long line": (f"{{a: 1, {LONG}, b: 1}}\n", f"{{a: 8, {LONG}, b: 9}}\n", ["-{a: 1, …, b: 1}", "+{a: 8, …, b: 9}"]),
}


@pytest.mark.parametrize(("old", "new", "shown"), CASES.values(), ids=CASES)
def test_only_what_changes_is_shown(tmp_path, old, new, shown):
    for name, content in (("old", old), ("new", new)):
        (tmp_path / name).write_bytes((content or "").encode())
    sides = ["/dev/null" if old is None else "old", "/dev/null" if new is None else "new"]
    diff = subprocess.run(["git", "diff", "--no-index", *sides], cwd=tmp_path, capture_output=True).stdout.decode()
    lines = redacted(diff, [CLUSTER_DIFF]).partition("@@\n")[2].splitlines()
    assert [line for line in lines if not line.startswith("\\")] == shown
