from app.yamltext import value_spans

TEXT = """\ufeffskipped: 1
---
shared: &shared {token: t0p} # on shared
data: # on data
  <<: *shared
  image: web:1 # {"$imagepolicy": "a:b"}
  twice: first
  twice: 'second'
  empty:
  key: | # on key
    line # 1
    line 2

  list: [a, "b # c"] # on list
  nested:
    - name: x # on name
"""


def values(text, document, path):
    return [text[start:end] for start, end in value_spans(text, document, path)]


def test_value_spans_cover_every_value_also_merged_and_overridden_ones():
    expected = ["t0p", "web:1", "first", "'second'", "line # 1\n    line 2", "a", '"b # c"', "x"]
    assert values(TEXT, 1, ("data",)) == expected


def test_value_spans_of_a_single_value_or_none():
    assert values(TEXT, 1, ("data", "twice")) == ["first", "'second'"]
    assert values(TEXT, 1, ("data", "list", 7)) == []


def test_a_long_chain_of_merges_is_followed_once():
    text = "- &a0 {x: 1}\n" + "".join(f"- &a{n + 1} {{<<: [*a{n}, *a{n}]}}\n" for n in range(2000))
    assert values(text, 0, (2000, "x")) == values(text, 0, (2000,)) == ["1"]
