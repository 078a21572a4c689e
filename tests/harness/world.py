"""One user's machine in miniature: a home, a project, an omp and its model provider."""

import contextlib
import itertools
import json
import shlex
import shutil
import subprocess
import sys
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import attrs

from harness import isolation, offline, processes, toolchain
from harness.catalogue import CATALOGUE, DEFAULT_MODEL, Model
from harness.quota import QuotaFeed, Report
from harness.rpc import TIMEOUT, Rpc
from harness.server import Server
from harness.tui import PROBE_EXTENSION, Tui
from harness.wires import WIRES

_OPENAI = "openai-completions"


@attrs.frozen
class Result:
    """How a command ended."""

    returncode: int
    stdout: str
    stderr: str

    def check(self) -> "Result":
        """The result itself, after failing the test if the command failed."""
        assert self.returncode == 0, f"exit {self.returncode}\n{self.stdout}\n{self.stderr}"
        return self

    def json(self) -> Any:
        """The output of a successful command, parsed."""
        return json.loads(self.check().stdout)


class World:
    """Everything lives under `root`. Pass another world's `server` to share one provider."""

    def __init__(self, root: Path, version: str, server: Server | None = None) -> None:
        isolation.require()
        self.root = root
        self.version = version
        self.home = root / "home"
        self.agent_dir = self.home / ".omp" / "agent"
        self.project = root / "project"
        self.bin = root / "bin"
        for folder in (self.agent_dir, self.project, self.bin, root / "tmp"):
            folder.mkdir(parents=True)
        self.env = {
            **offline.ENVIRONMENT,
            processes.MARK: str(root),
            "HOME": str(self.home),
            "PATH": f"{self.bin}:/usr/bin:/bin",
            "TMPDIR": str(root / "tmp"),
            "LANG": "C.UTF-8",
            "TERM": "xterm-256color",
            "BUN_RUNTIME_TRANSPILER_CACHE_PATH": str(toolchain.TOOLS / "bun-cache"),
        }
        self.server = server or Server()
        self._owns_server = server is None
        self._numbers = itertools.count(1)
        self._config: dict[str, Any] = {}
        self._keys: dict[str, str] = {}
        self._quota = QuotaFeed(self.agent_dir)
        self._fill_bin()
        self._create_repository()
        self.configure(modelRoles={"default": DEFAULT_MODEL})
        self.set_models()

    def close(self) -> None:
        """End every process of this world, and its server."""
        processes.end(self.root)
        if self._owns_server:
            self.server.close()

    def set_models(
        self,
        providers: Mapping[str, Sequence[Model | str]] = CATALOGUE,
        keys: Mapping[str, str] | None = None,
        api: str | Mapping[str, str] = _OPENAI,
    ) -> None:
        """Replace the catalogue. A provider's key is `key-<provider>` unless `keys` has one."""
        if builtin := providers.keys() & set(offline.BUILTIN_PROVIDERS):
            raise ValueError(f"omp would contact {sorted(builtin)}: invent a provider id instead")
        self._keys = {name: (keys or {}).get(name, f"key-{name}") for name in providers}
        entries = {}
        for name, models in providers.items():
            wire = api if isinstance(api, str) else api.get(name, _OPENAI)
            address = self.server.base_url(name, wire)
            mode = WIRES[wire].THINKING_MODE
            entries[name] = {
                "api": wire,
                # Left unsaid, omp shapes requests to an Anthropic proxy as for an OAuth login.
                "auth": "apiKey",
                "apiKey": self._keys[name],
                "baseUrl": address,
                "models": [(Model(m) if isinstance(m, str) else m).row(mode) for m in models],
            }
        _write(self.agent_dir / "models.yml", json.dumps({"providers": entries}, indent=2))

    def configure(self, **settings: Any) -> None:
        """Merge settings into omp's `config.yml`. Those that keep it offline always win."""
        self._config = _merge(self._config, settings)
        config = _merge(self._config, offline.CONFIG)
        config["disabledProviders"] = [
            *offline.BUILTIN_PROVIDERS,
            *self._config.get("disabledProviders", ()),
        ]
        _write(self.agent_dir / "config.yml", json.dumps(config, indent=2))

    def opsx_yml(self, text: str, project: bool = False) -> Path:
        """Write the global `opsx.yml`, or the project's."""
        return _write((self.project / ".omp" if project else self.agent_dir) / "opsx.yml", text)

    def write(self, path: str, text: str) -> Path:
        """Write a file of the project, dedented."""
        return _write(self.project / path, text)

    def add_extension(self, source: str) -> Path:
        """Have omp load this TypeScript from its next start on."""
        return _write(self.agent_dir / "extensions" / f"test-{next(self._numbers)}.ts", source)

    def set_usage(
        self, provider: str, reports: Report | Sequence[Report] = (), *, hang: bool = False
    ) -> None:
        """Set a provider's quota, one report per account, as of omp's next fetch.

        The first call, and any that adds accounts, must come before omp starts.
        """
        if provider not in self._keys:
            raise ValueError(f"{provider!r} is not among {sorted(self._keys)}")
        accounts = [reports] if isinstance(reports, Mapping) else reports
        self._quota.set(provider, accounts, self._keys, hang=hang)

    def run(
        self, *command: str | Path, stdin: str | None = None, timeout: float = TIMEOUT
    ) -> Result:
        """Run a command in the project, with the world's environment."""
        isolation.require()
        done = subprocess.run(
            command,
            cwd=self.project,
            env=self.env,
            input=stdin or "",
            capture_output=True,
            encoding="utf-8",
            timeout=timeout,
            start_new_session=True,
            check=False,
        )
        return Result(done.returncode, done.stdout, done.stderr)

    def opsx(self, *args: str | Path, stdin: str | None = None) -> Result:
        """Run the `opsx` command of the environment that runs the tests."""
        return self.run("opsx", *args, stdin=stdin)

    def install(self) -> Result:
        """Run `opsx install`, which must succeed."""
        return self.opsx("install").check()

    def openspec(self, *args: str | Path) -> Result:
        """Run the OpenSpec CLI."""
        return self.run("openspec", *args)

    def prompt(
        self, text: str | None, *flags: str, stdin: str | None = None, timeout: float = TIMEOUT
    ) -> Result:
        """Run `omp -p`. With no `text`, the prompt is `stdin`."""
        return self.run(
            "omp", "-p", *flags, *([text] if text else []), stdin=stdin, timeout=timeout
        )

    def rpc(self, *flags: str) -> Rpc:
        """Start omp in rpc mode; use the result as a context manager."""
        isolation.require()
        log = self.root / f"rpc-{next(self._numbers)}.stderr"
        with log.open("wb") as stderr:
            process = subprocess.Popen(
                ["omp", "--mode", "rpc", *flags],
                cwd=self.project,
                env=self.env,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=stderr,
                start_new_session=True,
            )
        return Rpc(process, log, self.version)

    @contextlib.contextmanager
    def tui(self, *flags: str, columns: int = 80, rows: int = 50) -> Iterator[Tui]:
        """Start omp's terminal interface, and wait until it takes input."""
        isolation.require()
        probe = _write(self.root / "probe.ts", PROBE_EXTENSION)
        with Tui(["omp", "-e", str(probe), *flags], self.project, self.env, columns, rows) as tui:
            tui.wait_until_ready()
            yield tui

    def processes(self) -> dict[int, str]:
        """The command lines of this world's live processes, by pid."""
        return processes.running(self.root)

    def _fill_bin(self) -> None:
        cli = toolchain.omp_package(self.version) / "dist" / "cli.js"
        launch = shlex.join([str(toolchain.bun()), str(cli)])
        _write(self.bin / "omp", f'#!/bin/sh\nexec {launch} "$@"\n').chmod(0o755)
        links = {
            "bun": toolchain.bun(),
            "openspec": toolchain.executable("openspec", "openspec"),
            "opsx": Path(sys.executable).with_name("opsx"),
            "node": toolchain.node(),
            "git": Path(shutil.which("git") or "/usr/bin/git"),
        }
        for name, target in links.items():
            (self.bin / name).symlink_to(target)

    def _create_repository(self) -> None:
        _write(self.home / ".gitconfig", "[user]\nname = Test\nemail = test@example.invalid\n")
        self.run("git", "init", "--quiet", "--template=", "--initial-branch=main").check()
        # The message makes the first commit, which is a project's identity, differ between worlds.
        self.run(
            "git", "commit", "--quiet", "--allow-empty", "-m", f"Start {self.root.name}"
        ).check()


def _write(path: Path, text: str) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(textwrap.dedent(text), encoding="utf-8")
    return path


def _merge(base: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    merged = dict(base)
    for key, value in changes.items():
        nested = isinstance(value, Mapping) and isinstance(base.get(key), Mapping)
        merged[key] = _merge(base[key], value) if nested else value
    return merged
