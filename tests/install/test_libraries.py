"""Each library installs alone from its git subdirectory, and its README's example runs there."""

import re

import pytest

from harness.toolchain import ROOT

LIBRARIES = sorted({path.name for path in ROOT.glob("packages/*")} - {"opsx-host"})


@pytest.mark.parametrize("name", LIBRARIES)
def test_a_library_installs_alone_and_runs_its_readme(user, publisher, name):
    environment = user.root / "environment"
    python = environment / "bin" / "python"
    source = f"git+{publisher.project.as_uri()}#subdirectory=packages/{name}"
    user.run("uv", "venv", environment).check()
    user.run("uv", "pip", "install", "--python", python, source).check()
    installed = user.run("uv", "pip", "list", "--python", python, "--format=json").json()
    readme = (publisher.project / "packages" / name / "README.md").read_text("utf-8")
    examples = re.findall(r"^```python\n(.*?)^```", readme, re.DOTALL | re.MULTILINE)

    assert [package["name"] for package in installed if "opsx" in package["name"]] == [name]
    assert examples
    for example in examples:
        runner = ["-m", "doctest"] if example.startswith(">>>") else []
        user.run(python, "-I", *runner, user.write("example.txt", example)).check()
