"""Fit the classifier's weights: `uv run --with scipy python tests/bench/fit_weights.py`.

A logistic regression over the clues of the development requests and of those in the package's
tests. It rewrites `vocabulary/weights.txt`, and never reads `held-out.txt`.
"""

import argparse
from collections import Counter
from itertools import pairwise
from pathlib import Path

import numpy as np
from evaluate_requests import load
from scipy import optimize, sparse, special

from opsx_routing import BANDS
from opsx_routing._reading import read
from opsx_routing._weights import ALWAYS, stems_of

PACKAGE = Path(__file__).parents[2] / "packages" / "opsx-routing"
WEIGHTS = PACKAGE / "src" / "opsx_routing" / "vocabulary" / "weights.txt"
FOLDERS = (Path(__file__).parent / "requests" / "development", PACKAGE / "tests" / "requests")
HEADER = """\
# Written by tests/bench/fit_weights.py from model-written, model-labelled requests.
# Each line: what a clue adds to simple, complex and reasoning against standard, then the clue.
# Words are in quotes, cut to six letters; ^ is the start of the request.
"""

# The penalty on a weight's size. A concept is seen in all three languages, so it is trusted more.
WORD_PENALTY, CONCEPT_PENALTY = 1.0, 0.5
# The penalty on a request's three languages scoring differently.
DISAGREEMENT_PENALTY = 0.2
# How much the words must also get right unaided, for the prompts whose terms are not listed.
WORDS_ALONE = 0.5
# A clue is dropped if fewer prompts have it, or if it moves no band further than this.
FEWEST_PROMPTS, LEAST_WEIGHT = 2, 0.25


def clues(reading):
    """Return the clues in a request's opening: concepts, and tuples of one stem or two."""
    stems = stems_of(reading.words)
    return {ALWAYS, *reading.opening, *zip(stems[1:]), *pairwise(stems)}


def spelt(clue):
    return clue if isinstance(clue, str) else f'"{" ".join(clue)}"'


def cross_entropy(scores, labels):
    """Return the loss, and its slope at each score."""
    logs = special.log_softmax(scores, axis=1)
    return -(logs * labels).sum(), np.exp(logs) - labels


def incidence(prompts, names):
    """Return a matrix with a row for each prompt, and 1 in the column of each clue that it has."""
    column = {name: at for at, name in enumerate(names)}
    cells = [
        (row, column[clue]) for row, has in enumerate(prompts) for clue in has if clue in column
    ]
    paths = tuple(np.array(sorted(cells)).T)
    return sparse.csr_array((np.ones(len(cells)), paths), shape=(len(prompts), len(names)))


def fit(prompts, labels, names):
    """Return a weight for each name and band. The prompts come in threes, one a language."""
    is_word = np.array([isinstance(name, tuple) for name in names])
    penalty = np.where(is_word, WORD_PENALTY, CONCEPT_PENALTY)[:, None]
    whole = incidence(prompts, names)
    words = incidence(
        [{c for c in has if isinstance(c, tuple) or c == ALWAYS} for has in prompts], names
    )

    def loss(flat):
        weights = flat.reshape(len(names), -1)
        scores = whole @ weights
        threes = scores.reshape(-1, 3, len(BANDS))
        apart = (threes - threes.mean(axis=1, keepdims=True)).reshape(scores.shape)
        wrong, slope = cross_entropy(scores, labels)
        wrong_alone, slope_alone = cross_entropy(words @ weights, labels)
        size = (DISAGREEMENT_PENALTY * apart**2).sum() + (penalty * weights**2).sum()
        gradient = whole.T @ (slope + DISAGREEMENT_PENALTY * apart) + penalty * weights
        gradient += WORDS_ALONE * (words.T @ slope_alone)
        return wrong + WORDS_ALONE * wrong_alone + size / 2, gradient.ravel()

    start = np.zeros(len(names) * len(BANDS))
    return optimize.minimize(loss, start, jac=True, method="L-BFGS-B").x.reshape(len(names), -1)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs="*", metavar="FILE", help="fit to these instead")
    files = parser.parse_args().files or sorted(p for each in FOLDERS for p in each.glob("*.txt"))
    requests = [row for path in files for row in load(path) if row[0] != "follow-up"]
    readings = [read(prompt) for _, three in requests for prompt in three]
    prompts = [clues(reading) for reading in readings]
    labels = np.eye(len(BANDS))[[BANDS.index(label) for label, three in requests for _ in three]]
    counts = Counter(clue for has in prompts for clue in has)
    names = sorted((clue for clue, count in counts.items() if count >= FEWEST_PROMPTS), key=spelt)
    spreads = np.ptp(fit(prompts, labels, names), axis=1)
    names = [name for name, spread in zip(names, spreads, strict=True) if spread >= LEAST_WEIGHT]
    weights, standard = fit(prompts, labels, names), BANDS.index("standard")
    leads = np.rint(100 * np.delete(weights - weights[:, [standard]], standard, axis=1)).astype(int)
    lines = (f"{a} {b} {c} {spelt(name)}\n" for name, (a, b, c) in zip(names, leads, strict=True))
    WEIGHTS.write_text(HEADER + "".join(lines), encoding="utf-8", newline="\n")
    print(f"{len(names)} weights from {len(requests)} requests")


if __name__ == "__main__":
    main()
