"""YAML that would expand or recurse without bound gets one short line from every reader."""

import pytest
from tool_helpers import refused

from spline_follower.io.yaml_files import read_yaml


def nested(form):
    levels = [f"a{n}: &a{n} " + form.format(", ".join([f"*a{n - 1}"] * 9)) for n in range(1, 30)]
    return "\n".join(["a0: &a0 {speed: 1}", *levels, "speed: {max_speed: *a29}"])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (nested("[{}]"), "aliases are nested or repeated too often"),
        (nested("{{<<: [{}]}}"), "aliases are nested or repeated too often"),
        ("a0: &a0 [1]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(2000)), "aliases are nested"),
        ("speed: &a {max_speed: *a}", "line 1: the alias *a refers to a value that holds it"),
        ("roads: &a\n  - <<: *a", "line 2: the alias *a refers"),
        ("speed:\n" + "- " * 500, "nested more than 50 deep"),
    ],
    ids=["lists", "merges", "chain", "itself", "merges itself", "deep"],
)
@pytest.mark.parametrize("words", [("drive", "--config"), ("check",), ("scenarios",)])
def test_runaway_yaml_is_refused(tmp_path, words, text, cause):
    (tmp_path / "a.yaml").write_text(text)
    error = refused(*words, tmp_path / "a.yaml")
    assert cause in error and len(error) < len(str(tmp_path)) + 150


def test_a_long_road_may_be_shared_by_many_scenarios(tmp_path):
    (tmp_path / "a.yaml").write_text(f"- &base {{points: {[[1, 2]] * 1000}}}\n" + "- {<<: *base, speed: 3}\n" * 60)
    assert read_yaml(tmp_path / "a.yaml")[-1] == {"points": [[1, 2]] * 1000, "speed": 3}
