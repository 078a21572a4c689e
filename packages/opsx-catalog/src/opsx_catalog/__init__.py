"""Tiers, billing classes, prices, quota and speed for oh-my-pi's models."""

from ._bundled_models import bundled_models, bundled_providers
from ._errors import CatalogError
from ._models import HostModel, Prices, read_models
from ._providers import TWINS, collapsed_twins, provider_id, provider_label, twin_lends
from ._quota import Balance, ProviderUsage, Quota, Quotas, UsageWindow
from ._rating import RatedModel, rate
from ._rules import Billing, Rules, billing_class, reports_apply
from ._snapshot import Snapshot, bundled_snapshot, dump_snapshot, load_snapshot
from ._snapshot_build import build_snapshot
from ._speed import SpeedReader
from ._tiers import Cuts, Tier
from ._usage import UsageReport, read_usage

__all__ = [
    "TWINS",
    "Balance",
    "Billing",
    "CatalogError",
    "Cuts",
    "HostModel",
    "Prices",
    "ProviderUsage",
    "Quota",
    "Quotas",
    "RatedModel",
    "Rules",
    "Snapshot",
    "SpeedReader",
    "Tier",
    "UsageReport",
    "UsageWindow",
    "billing_class",
    "build_snapshot",
    "bundled_models",
    "bundled_providers",
    "bundled_snapshot",
    "collapsed_twins",
    "dump_snapshot",
    "load_snapshot",
    "provider_id",
    "provider_label",
    "rate",
    "read_models",
    "read_usage",
    "reports_apply",
    "twin_lends",
]
