"""The settings and environment that keep omp and OpenSpec from reaching out."""

from pathlib import Path

# Of every supported version: an enabled one refreshes its catalogue or probes a local server.
BUILTIN_PROVIDERS = Path(__file__).with_name("builtin_providers.txt").read_text().split()

CONFIG = {
    "disabledProviders": BUILTIN_PROVIDERS,
    "startup": {"checkUpdate": False, "setupWizard": False},
    "marketplace": {"autoUpdate": "off"},
    # These use D-Bus, whose socket is a file and so visible from any network namespace.
    "power": {"sleepPrevention": "off"},
    "ask": {"notify": "off"},
    "completion": {"notify": "off"},
    "error": {"notify": "off"},
}

ENVIRONMENT = {
    "AWS_EC2_METADATA_DISABLED": "true",
    "DO_NOT_TRACK": "1",
    "OPENSPEC_TELEMETRY": "0",
}
