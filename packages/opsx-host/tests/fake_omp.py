"""A hand-written stand-in for omp and the bridge: it sends events and carries out effects."""

import sqlite3
import textwrap
from collections import defaultdict
from contextlib import closing

import attrs

from opsx_catalog import read_models, read_usage
from opsx_host.ledger import open_ledger
from opsx_host.session import Plugin, effects, events
from opsx_host.slash import COMMANDS

MAIN = "main"
ROLE_IDS = ("default", "smol", "slow", "vision", "plan", "commit", "tiny", "task", "advisor")
UP_TO_HIGH = ("low", "medium", "high")


def model(id, input=1.0, output=5.0, *, image=False, efforts=UP_TO_HIGH, **extra):
    """One of omp's model rows. Prices are USD per million tokens."""
    return {
        "id": id,
        "input": ["text", "image"] if image else ["text"],
        "contextWindow": 1_000_000,
        "cost": {
            "input": input,
            "output": output,
            "cacheRead": input / 10,
            "cacheWrite": input * 1.25,
        },
        "thinking": {"efforts": list(efforts)},
        **extra,
    }


def default_models():
    """A plan with a top, high, mid and low model, and a cheaper metered top and high one."""
    return {
        "plan": [
            model("claude-fable-5-1", 10, 50, image=True, efforts=(*UP_TO_HIGH, "xhigh", "max")),
            model("glm-5.2", 4, 20),
            model("gemini-3.8-flash", 2, 10),
            model("gpt-5.4-nano", 1, 5),
        ],
        "metered": [
            model("gpt-5.6-sol", 0.8, 4, image=True),
            model("gpt-5.6-terra", 0.4, 2, image=True),
        ],
    }


class Omp:
    """One omp process. Change any fact at any time: the plugin hears of it before each event."""

    row = staticmethod(model)

    def __init__(self, root):
        self.cwd = root / "project"
        self.agent_dir = root / "home" / ".omp" / "agent"
        self.agent_db = self.agent_dir / "agent.db"
        self.cwd.mkdir()
        self.agent_dir.mkdir(parents=True)
        self.opsx_yml("plan_providers: [plan]\npayg_providers: [metered]\n", project=False)

        # Facts.
        self.now = 1_800_000_000.0
        self.models = default_models()
        self.usage = {}
        self.oauth = set()
        self.same_keys = []
        self.symbols = {}
        self.setup = events.HostSetup(role_ids=ROLE_IDS)
        self.agents = ()
        self.catalogue = ()

        # What the effects have done. Those with a session are keyed by it.
        self.effects = []
        self.roles = {}
        self.model = {MAIN: "metered/gpt-5.6-sol"}
        self.effort = {}
        self.overrides = defaultdict(dict)
        self.widgets = {}
        self.memory = None
        self.status_line = ""
        self.title = None

        self._openings = {}
        self._strangers = set()
        self.plugin = self._new_plugin()

    def opsx_yml(self, text, *, project=True):
        """Write a layer. The global one starts out giving both providers their billing class."""
        path = (self.cwd / ".omp" if project else self.agent_dir) / "opsx.yml"
        path.parent.mkdir(exist_ok=True)
        path.write_text(textwrap.dedent(text), encoding="utf-8")
        return path

    def configure(self, **fields):
        """Change omp's own settings: any field of `HostSetup`."""
        self.setup = attrs.evolve(self.setup, **fields)

    def limit(self, used, *, window="5h", resets_in=3600, **scope):
        """A quota window with this share used. `scope` narrows it, as in `modelId=`."""
        return {
            "id": ":".join([window, *scope.values()]),
            "label": " ".join([window, *scope.values()]),
            "scope": scope,
            "window": {"id": window, "resetsAt": (self.now + resets_in) * 1000},
            "amount": {"unit": "percent", "usedFraction": used},
        }

    def set_usage(self, provider, *limits):
        """Give a provider one account. For more, append lists of limits to `usage[provider]`."""
        self.usage[provider] = [list(limits)]

    def measure(self, speeds):
        """Give models a speed in omp's database, in tokens a second."""
        self.agent_db.unlink(missing_ok=True)
        with closing(sqlite3.connect(self.agent_db)) as database, database:
            database.execute("CREATE TABLE model_perf (model_key, samples, output_tokens, gen_ms)")
            database.executemany("INSERT INTO model_perf VALUES (?, 20, ?, 1000)", speeds.items())

    def rows(self):
        """The models, as `omp models --json` lists them."""
        return [{"provider": name, **row} for name, rows in self.models.items() for row in rows]

    def reports(self):
        """The quota, as `omp usage --json` lists it."""
        return [
            {"provider": name, "limits": limits}
            for name, accounts in self.usage.items()
            for limits in accounts
        ]

    def start(self, reason="start", *, has_history=False, session=MAIN):
        """Open a main session. Any but a fresh one gets back what the plugin had stored."""
        if reason in ("start", "new"):
            self.memory = None
        elif reason == "restart":
            self.plugin = self._new_plugin()
        self._open(session, memory=self.memory)
        effects = self.send(events.Start(reason, has_history, self.model.get(session)), session)
        return effects + self.send(events.Launched(), session) if reason == "start" else effects

    def spawn(self, agent, card="", *, model=None, session=None, parent=MAIN):
        """Start a subagent, on its parent's model unless one is given. Returns its session."""
        session = session or f"{agent}-{len(self.model)}"
        self.model[session] = model or self.model[parent]
        self._open(session, parent=parent, agent=agent, card=card)
        self.send(events.Start(model=self.model[session]), session)
        return session

    def restart(self):
        """Kill the sidecar. Its successor meets each session at that session's next event."""
        self.plugin = self._new_plugin()
        self._strangers = set(self._openings)

    def send(self, event, session=MAIN):
        """Send the facts and then an event. Returns the event's effects, having applied them."""
        self._introduce(session)
        done = [*self.plugin.handle(session, self._facts()), *self.plugin.handle(session, event)]
        for effect in done:
            self._apply(effect, session)
        self.effects += done
        return done

    def command(self, text, *, name="pick-model", session=MAIN):
        """Run a slash command, fetching what it asks for. Returns the last text that it shows."""
        event = events.Command(name, text, self.model.get(session), self.agents)
        done = self.send(event, session)
        for fetch in [effect for effect in done if isinstance(effect, effects.Fetch)]:
            catalogue = self.catalogue if fetch.what == "catalogue" else None
            done = self.send(attrs.evolve(event, fetched=True, catalogue=catalogue), session)
        return [effect.text for effect in done if isinstance(effect, effects.Notify)][-1]

    def complete(self, text, *, name="pick-model"):
        """Return the completions of a slash command's arguments."""
        (offer,) = self.send(events.Complete(name, text))
        return list(offer.values)

    def seen(self, kind):
        """Every effect of one class so far. `effects.clear()` starts afresh."""
        return [effect for effect in self.effects if isinstance(effect, kind)]

    def notices(self, level):
        """The texts shown so far at one level."""
        return [notice.text for notice in self.seen(effects.Notify) if notice.level == level]

    @property
    def warnings(self):
        return self.notices("warning")

    @property
    def log(self):
        return [line.text for line in self.seen(effects.Log)]

    def _new_plugin(self):
        if hasattr(self, "plugin"):
            self.plugin.close()
        return Plugin(lambda: self.now, lambda paths, _: open_ledger(paths, {}), COMMANDS)

    def _introduce(self, session):
        if session in self._strangers:
            fields = self._openings[session]
            self._introduce(fields.get("parent"))
            self._open(session, **fields | ({} if "parent" in fields else {"memory": self.memory}))
            self.send(events.Start("restart", True, self.model.get(session)), session)

    def _open(self, session, **fields):
        self._openings[session] = fields
        self._strangers.discard(session)
        self.plugin.handle(session, self._facts())
        opening = events.Open(self.cwd, self.agent_dir, self.agent_db, **fields)
        for effect in self.plugin.handle(session, opening):
            self._apply(effect, session)

    def _facts(self):
        ours = {k: v for k, v in self.roles.items() if k not in self.setup.foreign_roles}
        return events.Facts(
            models=read_models(self.rows()),
            usage=read_usage(self.reports()),
            oauth=frozenset(self.oauth),
            same_keys=tuple(self.same_keys),
            symbols=self.symbols,
            setup=attrs.evolve(self.setup, roles={**self.setup.roles, **ours}),
        )

    def _apply(self, effect, session):
        match effect:
            case effects.SetRoles():
                self.roles = dict(effect.roles)
            case effects.SetModel():
                self.model[session], self.effort[session] = effect.model, effect.effort
            case effects.Override():
                self.overrides[session][effect.path] = dict(effect.entries)
            case effects.ShowWidget():
                self.widgets[effect.key] = effect.lines
            case effects.Remember():
                self.memory = effect.state
            case effects.Assign():
                self._openings[session] |= {"card": "", "terms": effect.terms}
            case effects.ShowStatus():
                self.status_line = effect.text
            case effects.SetTitle():
                self.title = effect.title
