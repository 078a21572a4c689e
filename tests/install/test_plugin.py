"""From an installer's command to a pick inside real omp, and through upgrades and removal."""

import shutil

from harness import call

PICKED, OMPS_OWN = "plan/glm-5.2", "metered/gpt-5.6-sol"


def ask(user):
    """Run a turn. Returns the model that answered, and what omp printed on stderr."""
    stderr = user.prompt("hello").check().stderr
    return user.server.main[-1].selector, stderr


def pip_install(user, name, wheels):
    environment = user.root / name
    user.run("uv", "venv", environment).check()
    user.run("pip", "--python", environment, "install", "--no-compile", *wheels).check()
    user.run(environment / "bin" / "opsx", "install").check()
    return environment


def test_uv_tool_installs_from_git_and_an_upgrade_keeps_the_plugin_working(user, publisher):
    upstream = user.root / "upstream"
    user.run("git", "clone", "--quiet", publisher.project, upstream).check()
    user.run("uv", "tool", "install", f"git+{upstream.as_uri()}").check()
    user.install()
    user.server.on().reply(call("read", path="skill://opsx-orchestration-protocol"))

    assert ask(user)[0] == PICKED
    assert "scratchpad.md" in user.server.main[1].last
    assert "proposal-reviewer" in user.server.main[0].sections.tools
    assert user.run("opsx-select", "--help").returncode == 0

    (upstream / "agents" / "coder.md").write_text(
        (upstream / "agents" / "coder.md")
        .read_text()
        .replace("description: ", "description: V2 ", 1)
    )
    user.run("git", "-C", upstream, "commit", "--quiet", "-am", "Reword the coder").check()
    user.run("uv", "tool", "upgrade", "omp-opsx-addon").check()

    assert "fix: run `opsx install`" in user.opsx("doctor").stdout
    assert ask(user)[0] == PICKED
    user.install()
    assert ask(user)[0] == PICKED
    first, *_, last = user.server.main
    assert ["V2 " in request.sections.tools for request in (first, last)] == [False, True]


def test_pip_installs_the_wheels_and_a_moved_environment_names_its_fix(user, dist):
    environment = pip_install(user, "members", dist.glob("opsx_*.whl"))
    assert ask(user)[0] == PICKED

    shutil.move(environment, user.root / "elsewhere")
    model, stderr = ask(user)
    assert (model, stderr.count("`opsx install`")) == (OMPS_OWN, 1)

    pip_install(user, "bundle", dist.glob("omp_opsx_addon-*.whl"))
    assert ask(user)[0] == PICKED
