"""How soon the sidecar is ready, and how much memory it holds, with bytecode compiled.

Each figure is the least of several fresh processes. Times are the process's own CPU time, which
Linux reports while it is still running.
"""

import compileall
import importlib.util
import json
import subprocess
import sys
import time
from pathlib import Path

import pytest

from harness import omp_catalogue

RUNS = 15
PACKAGES = (
    *("attr", "attrs", "cattrs", "strictyaml", "dateutil", "opsx_catalog", "opsx_config"),
    *("opsx_host", "opsx_render", "opsx_routing", "opsx_select"),
)
PROVIDERS = ("anthropic", "openai-codex", "zai", "cursor", "opencode-go", "deepseek")
OPSX_YML = """\
agents:
  planner: slow
tiers:
  - pattern: "*opus*"
    tier: top
provider_models:
  deepseek: [deepseek-flash]
"""

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")


def opening(folder: Path) -> bytes:
    """What the bridge sends when omp starts."""
    catalogue = json.loads(omp_catalogue().read_bytes())
    fields = ("provider", "id", "name", "input", "contextWindow", "int", "identity", "cost")
    rows = [
        {field: row.get(field) for field in (*fields, "thinking")}
        for provider in PROVIDERS
        for row in catalogue[provider].values()
    ]
    paths = {"cwd": str(folder), "agent_dir": str(folder), "agent_db": str(folder / "agent.db")}
    events = [{"type": "open", **paths}, {"type": "facts", "models": rows}, {"type": "start"}]
    lines = (json.dumps({"id": n, "session": "s", "event": e}) for n, e in enumerate(events, 1))
    return "".join(f"{line}\n" for line in lines).encode()


def cpu_ms(pid: int) -> float:
    return int(Path(f"/proc/{pid}/schedstat").read_text().split()[0]) / 1e6


def peak_mb(pid: int) -> float:
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) / 1024


def measure(requests: bytes) -> tuple[float, float, float, float]:
    command = [sys.executable, "-I", "-m", "opsx_host.wire"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as sidecar:

        def so_far() -> tuple[float, float]:
            # The kernel brings the count up to date when the process goes to sleep.
            time.sleep(0.02)
            return cpu_ms(sidecar.pid), peak_mb(sidecar.pid)

        assert "protocol" in json.loads(sidecar.stdout.readline())
        greeted = so_far()
        sidecar.stdin.write(requests)
        sidecar.stdin.flush()
        replies = [json.loads(sidecar.stdout.readline()) for _ in requests.splitlines()]
        assert "set_model" in [effect["type"] for effect in replies[-1]["effects"]]
        return *greeted, *so_far()


def test_the_sidecar_is_ready_in_400_ms_and_50_mb(tmp_path, capsys):
    for package in PACKAGES:
        compileall.compile_dir(Path(importlib.util.find_spec(package).origin).parent, quiet=1)
    (tmp_path / "opsx.yml").write_text(OPSX_YML)
    requests = opening(tmp_path)

    runs = [measure(requests) for _ in range(RUNS)]

    hello_ms, hello_mb, picked_ms, picked_mb = map(min, zip(*runs, strict=True))
    with capsys.disabled():
        print(
            f"\nsidecar: handshake {hello_ms:.0f} ms, {hello_mb:.0f} MB; "
            f"first selection {picked_ms:.0f} ms, {picked_mb:.0f} MB"
        )
    assert picked_ms <= 400
    assert picked_mb <= 50
