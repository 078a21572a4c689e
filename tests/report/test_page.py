"""The report, as Chromium lays it out."""

import os
import re
from contextlib import closing

import pytest
from report.browser import Browser
from report.example import PROJECT, START, month, write_report
from report.prepare import find_chromium

from harness import isolation
from opsx_host.ledger import Cost, Opened, WorkItem

HOSTILE = (
    "<script>window.hit = 1</script>",
    '"><img src=x onerror="window.hit = 1">',
    "</title></svg></style><iframe src=x>",
    "{{ 7 * 7 }} &amp; {0}",
)
UNFOLD = "document.querySelectorAll('details').forEach(details => details.open = true)"
#: Whatever sticks out of its card, or out of a screen of the given width.
OVERFLOWING = """[...document.querySelectorAll('body *')].filter(element => {
    const box = element.getBoundingClientRect();
    const card = element.parentElement.closest('section, .figures > div')?.getBoundingClientRect();
    return box.width && (box.left < (card?.left ?? 0) || box.right > (card?.right ?? %d));
}).map(element => element.outerHTML.slice(0, 80))"""
#: The colour of each piece of text, and of what lies behind it.
COLOURS = """[...document.querySelectorAll('body *')]
    .filter(element => [...element.childNodes].some(node => node.data?.trim()))
    .map(element => {
        const behind = box => {
            const colour = getComputedStyle(box).backgroundColor;
            return colour == 'rgba(0, 0, 0, 0)' ? behind(box.parentElement) : colour;
        };
        const style = getComputedStyle(element);
        return [element.tagName == 'text' ? style.fill : style.color, behind(element)];
    })"""


def cost(name, day=0, value=10**9):
    at, item = START.timestamp() + day * 86_400, WorkItem(PROJECT, name)
    served = {"provider": "p", "model": name, "billing": "plan" if day % 2 else "payg"}
    return Cost(at=at, item=item, agent=name, value=value, input=9, lost=value // 9, **served)


def hostile():
    for name in (*HOSTILE, "W" * 300, "长" * 80, "left\u202eright"):
        yield (spent := cost(name))
        yield Opened(at=spent.at, item=spent.item, id=name, kind=name, message=name)


LEDGERS = {
    "month": month,
    "empty": list,
    "hostile": hostile,
    "crowded": lambda: (cost(f"change-{n // 2}", n, 12_345 * 10**9) for n in range(1400)),
    "tiny": lambda: [cost("one", value=35_000)],
}


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    chromium = find_chromium()
    if not chromium or not isolation.is_isolated():
        stop = pytest.fail if os.environ.get("CI") else pytest.skip
        stop("needs a network namespace, and chromium on PATH or in CHROMIUM")
    with closing(Browser(chromium, tmp_path_factory.mktemp("profile"))) as opened:
        yield opened


def luminance(colour):
    parts = (int(part) / 255 for part in re.findall(r"\d+", colour)[:3])
    linear = (c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in parts)
    return sum(weight * c for weight, c in zip((0.2126, 0.7152, 0.0722), linear, strict=True))


@pytest.mark.parametrize("language", ["en", "zh"])
@pytest.mark.parametrize("ledger", LEDGERS)
def test_nothing_overflows_at_any_width(browser, tmp_path, ledger, language):
    file = write_report(tmp_path, LEDGERS[ledger](), language)
    for width in (320, 390, 920):
        browser.open(file, width)
        browser.evaluate(UNFOLD)

        assert browser.evaluate("document.documentElement.scrollWidth") == width
        assert browser.evaluate(OVERFLOWING % width) == []


def test_hostile_names_are_shown_and_do_nothing(browser, tmp_path):
    browser.open(file := write_report(tmp_path, hostile()))
    browser.evaluate(UNFOLD)

    text = browser.evaluate("document.body.innerText")
    assert [name for name in (*HOSTILE, r"left\u202eright") if name not in text] == []
    assert browser.evaluate("document.querySelectorAll('script, img, iframe').length") == 0
    assert browser.evaluate("window.hit") is None
    assert browser.requests == [file.as_uri()]


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_the_scheme_applies_and_all_text_has_the_contrast_of_wcag_aa(browser, tmp_path, scheme):
    browser.open(write_report(tmp_path, month()), scheme=scheme)

    page = luminance(browser.evaluate("getComputedStyle(document.body).backgroundColor"))
    assert page < 0.1 if scheme == "dark" else page > 0.8
    pairs = {tuple(pair) for pair in browser.evaluate(COLOURS)}
    assert len(pairs) > 5
    for pair in pairs:
        darker, lighter = sorted(map(luminance, pair))
        assert (lighter + 0.05) / (darker + 0.05) >= 4.5, pair


def test_bars_are_drawn_to_scale(browser, tmp_path):
    browser.open(write_report(tmp_path, [cost("a", 0, 10**9), cost("a", 1, 4 * 10**9)]))

    axis, *bars = browser.evaluate(
        """[...document.querySelectorAll('.chart svg, .chart .billed, .chart .plan')]
        .map(shape => shape.getBoundingClientRect().height).filter(Boolean)"""
    )
    assert bars == pytest.approx([axis / 4, axis], abs=1)


def test_hundreds_of_changes_fold_away_and_the_rest_are_counted(browser, tmp_path):
    browser.open(write_report(tmp_path, LEDGERS["crowded"]()))

    assert browser.evaluate("document.body.offsetHeight") < 3000
    browser.evaluate(UNFOLD)
    assert "Another 200 are not listed" in browser.evaluate("document.body.innerText")
