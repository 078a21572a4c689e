"""Turns omp's events into effects, by calling `picking` and `workflow`."""

from opsx_host.session.plugin import Plugin

__all__ = ["Plugin"]
