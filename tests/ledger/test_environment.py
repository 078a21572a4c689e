"""Commands take `OPSX_*` and `PG*` variables from the `.env` files that omp reads."""

import json
import os
import subprocess
import sys
from urllib.parse import unquote, urlsplit

import pytest

from opsx_host.ledger import WorkItem

RUN = """
import sys
from opsx_host.cli import main
main(["cost", "--by", "project", "--json"], standalone_mode=False)
print("dotenv" in sys.modules, file=sys.stderr)
"""


def run(machine, **variables):
    """Returns the projects that `opsx cost` shows, and whether it loaded the parser."""
    env = {**os.environ, "PI_CODING_AGENT_DIR": str(machine.paths.agent_dir), **variables}
    command = [sys.executable, "-c", RUN]
    done = subprocess.run(command, cwd=machine.paths.cwd, env=env, capture_output=True, text=True)
    assert done.stderr in ("True\n", "False\n")
    return [row["name"] for row in json.loads(done.stdout)["rows"]], done.stderr == "True\n"


@pytest.fixture
def files(local, tmp_path):
    """The files by the name of a project that has spend, the strongest first."""
    folders = {"agent": local.paths.agent_dir, "omp": tmp_path / ".omp", "home": tmp_path}
    (tmp_path / ".omp").mkdir()
    names = ["real", *folders, str(local.paths.cwd)]
    local.open().append(local.cost(item=WorkItem(name, "c")) for name in names)
    return {name: folder / ".env" for name, folder in folders.items()}


def test_the_environment_wins_then_each_file_in_turn_and_never_the_projects(local, files):
    (local.paths.cwd / ".env").write_text("OPSX_PROJECT=real\n")
    for name, path in files.items():
        path.write_text(f"OPSX_PROJECT={name}#remark\n")

    assert run(local, OPSX_PROJECT="real") == (["real"], False)
    for name, path in files.items():
        assert run(local, OPSX_PROJECT="") == ([name], True)
        path.write_text("EDITOR=vi\n")
    assert run(local) == ([str(local.paths.cwd)], False)


def test_what_cannot_be_read_costs_only_itself(local, files):
    files["agent"].mkdir()
    files["omp"].write_text("OPSX_PROJECT=\nOPSX_OTHER=a\0b\n")
    files["home"].write_bytes(
        b"\xef\xbb\xbf# caf\xe9\r\nno sense\r\nexport OPSX_PROJECT='home'\r\n"
    )

    assert run(local) == (["home"], True)


def test_a_file_can_name_the_shared_ledger_and_its_password(shared, tmp_path):
    shared.open().append([shared.cost()])
    password = urlsplit(shared.url).password
    url = shared.url.replace(f":{password}@", "@")
    (tmp_path / ".env").write_text(f"OPSX_LEDGER_URL={url}\nPGPASSWORD='{unquote(password)}'\n")

    assert run(shared, OPSX_PROJECT="project") == (["project"], True)
