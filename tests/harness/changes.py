"""OpenSpec changes, and the steps by which scripted agents work on them."""

from typing import Any

from harness.catalogue import UP_TO_MAX, Model
from harness.requests import Request, Usage
from harness.script import Rule
from harness.steps import Step, call, finish, task
from harness.world import World

NAME = "add-login"
FOLDER = f"openspec/changes/{NAME}"
FILES = {
    "proposal.md": (
        "## Why\n\nVisitors cannot sign in, so nothing that they do is kept for later.\n\n"
        "## What Changes\n\n- Add a login function.\n"
    ),
    "design.md": "## Decisions\n\nPasswords are hashed with scrypt.\n",
    "specs/login/spec.md": (
        "## ADDED Requirements\n\n### Requirement: Login\n"
        "The system SHALL accept a known user's password.\n\n#### Scenario: Right password\n"
        "- **WHEN** the password is right\n- **THEN** the user is signed in\n"
    ),
    "tasks.md": "## 1. Login\n\n- [ ] 1.1 Write login.py\n- [ ] 1.2 Test login.py\n",
}
_ROLES = {
    "coder": "You are the coder.",
    "planner": "You are the planner.",
    "code-reviewer": "You are the code reviewer",
    "proposal-reviewer": "You are the proposal reviewer.",
}

#: A metered top, high and mid model, on each of which `THIRTY_CENTS` costs just that.
METERED = {
    "metered": (
        Model("claude-fable-5-1", 1000, 3000, efforts=UP_TO_MAX, image=True),
        Model("glm-5.2", 1000, 2000),
        Model("gemini-3.8-flash", 1000, 1000),
    )
}
THIRTY_CENTS = Usage(input=300)
ONE_CENT = Usage(input=10)


def add_change(world: World) -> World:
    """Make the project an OpenSpec one with a planned change, without the CLI's second or two."""
    world.write("openspec/config.yaml", "schema: spec-driven\ncontext: A shop for otters.\n")
    for skill in ("openspec-propose", "openspec-apply-change"):
        header = f"---\nname: {skill}\ndescription: A stand-in\n---\n"
        world.write(f".omp/skills/{skill}/SKILL.md", f"{header}Follow {skill}.\n")
    for name, text in FILES.items():
        world.write(f"{FOLDER}/{name}", text)
    return world


def commit(world: World) -> World:
    """Give the project its first commit, which is its name in the ledger."""
    author = ("-c", "user.name=test", "-c", "user.email=test@example.invalid")
    world.run("git", "add", ".").check()
    world.run("git", *author, "commit", "-m", "Plan the login").check()
    return world


def agent_of(request: Request) -> str:
    """Which of the four agents sent a request, or else its kind."""
    return next((name for name, role in _ROLES.items() if role in request.system), request.kind)


def requests_of(world: World, agent: str) -> list[Request]:
    """One agent's requests."""
    return [request for request in world.server.turns if agent_of(request) == agent]


def on(world: World, agent: str, **conditions: Any) -> Rule:
    """Add a rule for one agent."""
    return world.server.on(where=lambda request: agent_of(request) == agent, **conditions)


def send(agent: str, *cards: str, **options: Any) -> Step:
    """Dispatch an agent on the change, once for each card."""
    return task(*(f"change: {NAME}\n{card}" for card in cards or ["Go."]), agent=agent, **options)


def wake(world: World, name: str) -> Step:
    """Send a finished subagent a message, which sets it to work again."""
    if world.version.startswith("18.2"):
        return call("hub", op="send", to=name, message="WAKE UP", usage=ONE_CENT)
    return call("write", path=f"agent://{name}", content="WAKE UP", usage=ONE_CENT)


def done(summary: str = "Done.", usage: Usage = ONE_CENT, **fields: Any) -> Step:
    """A coder's or planner's report."""
    return finish({"status": "done", "summary": summary, **fields}, usage=usage)


def approve() -> Step:
    """A review that approves."""
    return done("Sound.", verdict="approve")


def revise(message: str = "The salt is constant.") -> Step:
    """A review with one finding that must be fixed."""
    finding = {"severity": "P1", "message": message, "file": "login.py"}
    return done("Not yet.", verdict="revise", findings=[finding])


def items(world: World) -> list[dict[str, Any]]:
    """The open attention items."""
    return list(world.opsx("attention", "--json").check().json()["items"])


def spend(world: World, *options: str) -> dict[str, Any]:
    """What `opsx cost` reports."""
    return dict(world.opsx("cost", "--json", *options).check().json())
