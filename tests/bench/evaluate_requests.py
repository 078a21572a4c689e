"""Score `classify` on trilingual requests: `python tests/bench/evaluate_requests.py FILE...`.

Each line of a FILE is `label | English | Chinese | Portuguese`, where the label is a band or
`follow-up`; `#` starts a comment line. Only totals are printed unless `--misses` is given, so a
file can be scored and stay unseen.
"""

import argparse
from pathlib import Path

from opsx_routing import BANDS, classify

HARD = ("complex", "reasoning")
COLUMNS = ("File", "One band", "Got the label", "Hard rated `simple`", "Others wrongly `simple`")


def load(path):
    rows = []
    for number, line in enumerate(path.read_text(encoding="utf-8-sig").splitlines(), 1):
        if line.strip() and not line.startswith("#"):
            label, *prompts = (cell.strip() for cell in line.split(" | "))
            label = label.removesuffix("?")
            if label not in (*BANDS, "follow-up") or len(prompts) != 3:
                raise ValueError(f"{path}:{number}: expected a label and three prompts")
            rows.append((label, prompts))
    return rows


def judged(path):
    return [(label, prompts, list(map(verdict, prompts))) for label, prompts in load(path)]


def verdict(prompt):
    difficulty = classify(prompt)
    return "follow-up" if difficulty.follow_up else difficulty.band


def share(outcomes):
    return f"{sum(outcomes)} of {len(outcomes)} ({sum(outcomes) / max(len(outcomes), 1):.1%})"


def totals(rows):
    pairs = [(label, band) for label, _, bands in rows for band in bands]
    return (
        share([len(set(bands)) == 1 for _, _, bands in rows]),
        share([band == label for label, band in pairs]),
        share([band == "simple" for label, band in pairs if label in HARD]),
        share([band == "simple" for label, band in pairs if label not in (*HARD, "simple")]),
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs="+", metavar="FILE")
    parser.add_argument("--misses", action="store_true", help="also print the requests missed")
    options = parser.parse_args()
    try:
        sets = [(path.name, judged(path)) for path in options.files]
    except (OSError, ValueError) as error:
        parser.error(str(error))
    everything = [row for _, rows in sets for row in rows]
    print("| " + " | ".join(COLUMNS) + " |\n" + "|---" * len(COLUMNS) + "|")
    for name, rows in [*sets, ("all", everything)] if len(sets) > 1 else sets:
        print("| " + " | ".join((name, *totals(rows))) + " |")
    if options.misses:
        for label, prompts, bands in everything:
            if set(bands) != {label}:
                print(" | ".join((f"{label} -> {', '.join(bands)}", *prompts)))


if __name__ == "__main__":
    main()
