"""`opsx agents`."""

import click

from opsx_host.cli._console import Console, json_option, with_console
from opsx_host.install import agents_dir, install_agents


@click.group()
def agents() -> None:
    """Customise the four agents for this project."""


@agents.command()
@json_option
@with_console
def install(console: Console, as_json: bool) -> None:
    """Copy the agents to .omp/agents/, where omp prefers them to the plugin's.

    opsx keeps a copy up to date, and overwrites edits, until you delete its marker line.
    """
    outcomes, folder = install_agents(console.paths.cwd), agents_dir(console.paths.cwd)
    if as_json:
        console.print_json({"folder": str(folder), "files": outcomes})
        return
    for name, outcome in outcomes.items():
        console.say(f"doctor.agent_{outcome}", name=name)
    console.say("doctor.agents_marker", path=folder)


COMMANDS = (agents,)
