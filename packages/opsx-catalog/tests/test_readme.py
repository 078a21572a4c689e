import re
from pathlib import Path

import opsx_catalog

README = (Path(__file__).parents[1] / "README.md").read_text(encoding="utf-8")


def test_the_example_runs():
    (example,) = re.findall(r"```python\n(.*?)```", README, re.DOTALL)
    names = {}
    exec(example, names)
    assert names["glm"].id == "GLM-5.3"


def test_the_stated_cuts_and_source_are_the_bundled_ones():
    snapshot = opsx_catalog.bundled_snapshot()
    cuts = snapshot.cuts
    assert (
        f"Top from {cuts.top:g}, high from {cuts.high:g}, mid from {cuts.mid:g}, "
        f"low from {cuts.low:g}"
    ) in README
    assert snapshot.source.split()[-1] in README
