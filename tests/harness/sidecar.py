"""Puts something else in the place of a world's sidecar."""

import json
import sys
import textwrap


def use_interpreter(world, path):
    """Have the bridge start another interpreter."""
    settings = world.agent_dir / "opsx" / "plugin" / "bridge" / "install.json"
    settings.write_text(json.dumps({**json.loads(settings.read_text()), "python": str(path)}))


def use_wrapper(world, body):
    """Put a shell script in the interpreter's place. `$SIDECAR` in it starts the real one."""
    script = world.root / "wrapper"
    header = f"#!/bin/sh\ncd '{world.root}'\nSIDECAR='{sys.executable} -I -m opsx_host.wire'\n"
    script.write_text(header + textwrap.dedent(body))
    script.chmod(0o755)
    use_interpreter(world, script)
