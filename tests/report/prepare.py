"""Installs Debian's chromium if there is none and this is CI. The tests say if it is missing."""

import os
import shutil
import subprocess
import sys

NAMES = ("chromium", "chromium-browser", "google-chrome")


def find_chromium() -> str | None:
    """`CHROMIUM` names a browser that is not on `PATH`."""
    return next(filter(None, map(shutil.which, (os.environ.get("CHROMIUM", ""), *NAMES))), None)


def main() -> None:
    # A test run changes the system's packages only on a machine that is meant to be thrown away.
    if find_chromium() or not os.environ.get("CI") or not shutil.which("apt-get"):
        return
    apt = ["env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq"]
    if os.geteuid():
        apt = ["sudo", "--non-interactive", *apt]
    subprocess.run([*apt, "update"], check=True, stdout=sys.stderr)
    install = [*apt, "install", "--no-install-recommends", "chromium", "fonts-dejavu-core"]
    subprocess.run(install, check=True, stdout=sys.stderr)


if __name__ == "__main__":
    main()
