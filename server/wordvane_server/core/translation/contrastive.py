"""Refines both matrices so that a word picks its translation out of a crowd of other words."""

from collections.abc import Iterator

import numpy as np
from scipy.sparse import csr_array

from wordvane_server.core.arrays import Floats, Ints, lengths
from wordvane_server.core.translation.projection import FREQUENT_WORDS, Alignment, Language, Projection

# Chosen on words held out of an English-German training dictionary.
_SCALE = 15  # cosines are multiplied by this before the softmax
_BATCH_PAIRS = 1024
_RIVALS = 2048  # words of each language drawn into each step's crowd
_STEP_SIZE = 0.01  # relative to the matrix's norm, so that no model's scale or dimension matters
_MOMENTUM = 0.8


def refinements(source: Language, target: Language, pairs: Ints, start: Alignment, seed: int) -> Iterator[Alignment]:
    """The alignment after each step of gradient descent, without end. Too many steps overfit the dictionary.

    Each is an average that favours the latest steps, which cancels most of the batches' noise.
    """
    random = np.random.default_rng(seed)
    languages = (source, target)
    listed = csr_array((np.ones(len(pairs), bool), tuple(pairs.T)), shape=(len(source.space), len(target.space)))
    # A word with many translations would otherwise fill the batches.
    chances = (np.bincount(pairs[:, 0])[pairs[:, 0]] * np.bincount(pairs[:, 1])[pairs[:, 1]]) ** -0.5
    chances /= chances.sum()
    matrices = [projection.matrix.copy() for projection in start]
    averages = list(matrices)
    velocities = [np.zeros_like(matrix) for matrix in matrices]
    step = 0
    while True:
        step += 1
        batch = pairs[random.choice(len(pairs), min(_BATCH_PAIRS, len(pairs)), replace=False, p=chances)]
        rows = [np.concatenate([batch[:, side], _rivals(languages[side], random)]) for side in (0, 1)]
        inputs = [languages[side].centred(rows[side]) for side in (0, 1)]
        slopes = gradients(inputs, matrices, len(batch), np.array(listed[rows[0]][:, rows[1]].nonzero()))
        for side, slope in enumerate(slopes):
            size = _STEP_SIZE * np.linalg.norm(matrices[side]) / (np.linalg.norm(slope) or 1)
            velocities[side] = _MOMENTUM * velocities[side] + size * slope
            matrices[side] = matrices[side] - velocities[side]
            averages[side] = averages[side] + 3 / (step + 2) * (matrices[side] - averages[side])
        yield Alignment(Projection(source.mean, averages[0]), Projection(target.mean, averages[1]))


def _rivals(language: Language, random: np.random.Generator) -> Ints:
    count = min(len(language.space), FREQUENT_WORDS)
    return random.choice(count, min(_RIVALS, count), replace=False)


def gradients(inputs: list[Floats], matrices: list[Floats], asked: int, right: Ints) -> list[Floats]:
    """The gradient for each matrix, divided by the scale, of -log P(any listed translation) summed over both ways.

    The first `asked` rows of each side's `inputs` choose among all the rows of the other. `right` is (2, pairs): the
    source and target places of the dictionary's pairs.
    """
    mapped = [rows @ matrix for rows, matrix in zip(inputs, matrices, strict=True)]
    sizes = [np.maximum(lengths(vectors), 1e-12)[:, None] for vectors in mapped]
    units = [vectors / size for vectors, size in zip(mapped, sizes, strict=True)]
    slopes = [np.zeros_like(vectors) for vectors in units]
    for side, other in ((0, 1), (1, 0)):
        askers = units[side][:asked]
        errors = (_SCALE * askers) @ units[other].T  # (asked, crowd): logits, then probabilities, then their errors
        np.exp(errors, out=errors)
        errors /= errors.sum(axis=1, keepdims=True)
        rows, columns = right[side][right[side] < asked], right[other][right[side] < asked]
        shares = errors[rows, columns]
        errors[rows, columns] -= shares / np.bincount(rows, shares)[rows]
        slopes[side][:asked] += errors @ units[other]
        slopes[other] += errors.T @ askers
    return [
        rows.T @ ((slope - vectors * np.einsum("ij,ij->i", slope, vectors)[:, None]) / size)
        for rows, slope, vectors, size in zip(inputs, slopes, units, sizes, strict=True)
    ]
