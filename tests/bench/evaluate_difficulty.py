"""Score `classify` on labelled prompts: `python tests/bench/evaluate_difficulty.py FOLDER`.

FOLDER holds swe_verified.jsonl, terminal_bench.jsonl and nl2sh.jsonl, with an `id`, a `prompt` and
a `label` (easy, medium or hard) on each line. The CRC-32 of the id splits each set in two: even for
development, odd held out. LiteLLM's column needs LiteLLM. Exits 1 if a whole set misses its bar.
"""

import argparse
import json
import sys
import zlib
from importlib.util import find_spec
from pathlib import Path

from litellm_classifier import litellm_classifier

from opsx_routing import classify

HALVES = {"development": (0,), "held-out": (1,), "whole": (0, 1)}
# The label whose share of `simple` is judged, and the least and most that the share may be.
BARS = {
    "SWE-bench": ("hard", 0, 0.05),
    "SWE-bench titles": ("hard", 0, 0.12),
    "Terminal-Bench": ("hard", 0, 0.05),
    "Shell requests": ("easy", 0.70, 1),
}


def load(folder):
    def rows(name):
        with (folder / f"{name}.jsonl").open(encoding="utf-8-sig") as lines:
            return [json.loads(line) for line in lines if line.strip()]

    issues = rows("swe_verified")
    return {
        "SWE-bench": issues,
        "SWE-bench titles": [{**r, "prompt": r["prompt"].strip().split("\n")[0]} for r in issues],
        "Terminal-Bench": rows("terminal_bench"),
        "Shell requests": rows("nl2sh"),
    }


def auc(score, rows):
    """The chance that a hard prompt scores above an easy one, ties counting half."""
    easy, hard = ([score(r["prompt"]) for r in rows if r["label"] == x] for x in ("easy", "hard"))
    wins = [(h > e) + (h == e) / 2 for h in hard for e in easy]
    return f"{sum(wins) / len(wins):.2f}" if wins else "-"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--half", choices=HALVES, help="show only this part")
    options = parser.parse_args()
    try:
        sets = load(options.folder)
    except (OSError, ValueError) as error:
        parser.error(str(error))
    scorers = {"opsx": lambda prompt: classify(prompt).score, "length": len}
    if find_spec("litellm"):
        theirs = litellm_classifier()
        scorers["LiteLLM"] = lambda prompt: theirs(prompt)[1]
    print("| Set | Part | `simple` | " + " | ".join(f"AUC, {name}" for name in scorers) + " |")
    print("|---" * (3 + len(scorers)) + "|")
    missed = []
    for name, (label, least, most) in BARS.items():
        for half in [options.half] if options.half else HALVES:
            rows = [r for r in sets[name] if zlib.crc32(str(r["id"]).encode()) % 2 in HALVES[half]]
            bands = [classify(r["prompt"]).band for r in rows if r["label"] == label]
            simple = bands.count("simple")
            areas = " | ".join(auc(score, rows) for score in scorers.values())
            print(f"| {name} | {half} | {simple} of {len(bands)} {label} | {areas} |")
            if half == "whole" and not (bands and least <= simple / len(bands) <= most):
                missed.append(name)
    if missed:
        sys.exit(f"Missed the bar: {', '.join(missed)}")


if __name__ == "__main__":
    main()
