"""Composes config, catalogue, routing and selector into picks. It knows nothing of sessions."""

from opsx_host.picking._constraints import constrain, syntax_text
from opsx_host.picking._explanation import explain
from opsx_host.picking._market import Conditions, Market
from opsx_host.picking._overview import HostAgent, listed_agent, model_seat, overview, usage_rows
from opsx_host.picking._picker import UNCONSTRAINED, Option, Pick, Picker
from opsx_host.picking._selection import Selection, metered_notice, select_all, sentinels
from opsx_host.picking._setup import Setup

__all__ = [
    "UNCONSTRAINED",
    "Conditions",
    "HostAgent",
    "Market",
    "Option",
    "Pick",
    "Picker",
    "Selection",
    "Setup",
    "constrain",
    "explain",
    "listed_agent",
    "metered_notice",
    "model_seat",
    "overview",
    "select_all",
    "sentinels",
    "syntax_text",
    "usage_rows",
]
