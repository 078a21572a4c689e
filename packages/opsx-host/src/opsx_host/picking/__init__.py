"""Composes config, catalogue, routing and selector into picks. It knows nothing of sessions."""

from opsx_host.picking._available import AvailableModels, Conditions
from opsx_host.picking._constraints import constrain, failure, syntax_text
from opsx_host.picking._diagnostics import diagnostic_text
from opsx_host.picking._explanation import explain, explanation_text
from opsx_host.picking._ladder import estimate_rows
from opsx_host.picking._loosenings import project_loosenings
from opsx_host.picking._options import Option, Pick
from opsx_host.picking._outage_file import OutageFile
from opsx_host.picking._overview import HostAgent, listed_agent, model_seat, overview, usage_rows
from opsx_host.picking._picker import UNCONSTRAINED, Picker, seat_of
from opsx_host.picking._selection import (
    Selection,
    floor_notice,
    metered_notice,
    metered_seats,
    reset_time,
    select_all,
    sentinels,
)
from opsx_host.picking._settings import Settings
from opsx_host.picking._steering import Setbacks, Steering

__all__ = [
    "UNCONSTRAINED",
    "AvailableModels",
    "Conditions",
    "HostAgent",
    "Option",
    "OutageFile",
    "Pick",
    "Picker",
    "Selection",
    "Setbacks",
    "Settings",
    "Steering",
    "constrain",
    "diagnostic_text",
    "estimate_rows",
    "explain",
    "explanation_text",
    "failure",
    "floor_notice",
    "listed_agent",
    "metered_notice",
    "metered_seats",
    "model_seat",
    "overview",
    "project_loosenings",
    "reset_time",
    "seat_of",
    "select_all",
    "sentinels",
    "syntax_text",
    "usage_rows",
]
