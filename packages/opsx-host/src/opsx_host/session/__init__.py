"""The plugin's behaviour inside omp, as events in and effects out, so it is tested without omp."""

from opsx_host.session._plugin import Plugin

__all__ = ["Plugin"]
