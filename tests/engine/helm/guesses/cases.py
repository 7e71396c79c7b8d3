"""Each case is a way in which charts use values: the template, the values, the change, and the values afterwards."""

from tests.support.charts import change, chart, container
from tests.support.engine import outcome, text, written


def env(name, value):
    return container(env=[{"name": name, "value": value}])


def assert_written(case, kind="Deployment"):
    template, before, patch, after = case
    reflection = change(chart(before, template), patch, kind)
    assert outcome(reflection) == ("reflected", None), reflection.reason
    assert written(reflection) == {"chart/values.yaml": text(after)}, reflection.diff
