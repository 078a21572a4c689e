"""Runs the user's check commands."""

from opsx_host.checks._command import Command, Result, Stopped, run_command, stop_all
from opsx_host.checks._job import Job, Outcome, run_job

__all__ = ["Command", "Job", "Outcome", "Result", "Stopped", "run_command", "run_job", "stop_all"]
