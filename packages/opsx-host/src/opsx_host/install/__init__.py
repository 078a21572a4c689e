"""Puts the plugin into omp, takes it out again, and checks the set-up."""

from opsx_host.install._agent_files import agents_dir, check_agents, install_agents, refresh_agents
from opsx_host.install._doctor import (
    check_config,
    check_models,
    check_omp,
    check_plugin,
    local_checks,
)
from opsx_host.install._openspec import check_openspec
from opsx_host.install._plugin_folder import install, link_state, refresh_plugin, uninstall

__all__ = [
    "agents_dir",
    "check_agents",
    "check_config",
    "check_models",
    "check_omp",
    "check_openspec",
    "check_plugin",
    "install",
    "install_agents",
    "link_state",
    "local_checks",
    "refresh_agents",
    "refresh_plugin",
    "uninstall",
]
