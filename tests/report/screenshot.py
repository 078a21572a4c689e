"""Redraws docs/images/report.png: `PYTHONPATH=tests uv run python -m report.screenshot`."""

from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from report.browser import Browser
from report.example import month, write_report
from report.prepare import find_chromium

from harness import isolation

PICTURE = Path(__file__).parents[2] / "docs" / "images" / "report.png"
MOST_BYTES = 150_000


def main() -> None:
    if not (chromium := find_chromium()):
        raise SystemExit("Install chromium, or name it in CHROMIUM.")
    isolation.enter()
    with (
        TemporaryDirectory(ignore_cleanup_errors=True) as folder,
        closing(Browser(chromium, Path(folder, "profile"))) as browser,
    ):
        browser.open(write_report(Path(folder), month()), width=1120)
        bottom = browser.evaluate("document.querySelector('.pair').getBoundingClientRect().bottom")
        picture = browser.screenshot(round(bottom) + 15, scale=0.85)
    if len(picture) > MOST_BYTES:
        raise SystemExit(f"The picture has {len(picture)} bytes, and may have {MOST_BYTES}.")
    PICTURE.write_bytes(picture)


if __name__ == "__main__":
    main()
