"""Puts the plugin into omp, takes it out again, and checks the set-up."""

from opsx_host.install._doctor import check_config, check_models, check_omp, check_plugin
from opsx_host.install._plugin_folder import install, link_state, uninstall

__all__ = [
    "check_config",
    "check_models",
    "check_omp",
    "check_plugin",
    "install",
    "link_state",
    "uninstall",
]
