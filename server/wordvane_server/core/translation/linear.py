"""The methods with a closed form. `pairs` is always (pairs, 2): a source row and a target row."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from wordvane_server.core.arrays import Floats, Ints, blocks
from wordvane_server.core.translation.projection import Alignment, Language, Projection

Doubles = NDArray[np.float64]
Fit = Callable[[Language, Language, Ints], Alignment]
_PAIRS_AT_ONCE = 4096
_NOISE = 1e-6  # float32 products cannot tell a variance this much below the largest from zero


def least_squares(source: Language, target: Language, pairs: Ints) -> Alignment:
    """The matrix that takes unit source vectors nearest their unit targets (Mikolov et al. 2013)."""
    xx, xy, _ = _moments(source.space.units, target.space.units, pairs)
    return _into_target(np.linalg.pinv(xx, rcond=_NOISE, hermitian=True) @ xy)


def orthogonal(source: Language, target: Language, pairs: Ints) -> Alignment:
    """Procrustes: the best rotation. Between unequal dimensions it also embeds or projects."""
    _, xy, _ = _moments(source.space.units, target.space.units, pairs)
    left, _, right = np.linalg.svd(xy, full_matrices=False)
    return _into_target(left @ right)


def whitened(source: Language, target: Language, pairs: Ints) -> Alignment:
    """Whiten, rotate, re-weight and de-whiten both sides (Artetxe et al. 2018)."""
    xx, xy, yy = _moments(source.centred, target.centred, pairs)
    (whiten_x, restore_x), (whiten_y, restore_y) = _whitening(xx, len(pairs)), _whitening(yy, len(pairs))
    left, agreement, right = np.linalg.svd(whiten_x @ xy @ whiten_y, full_matrices=False)

    def projection(language: Language, whiten: Doubles, restore: Doubles, rotation: Doubles) -> Projection:
        matrix = (whiten @ rotation * np.sqrt(agreement)) @ (rotation.T @ restore @ rotation)
        return Projection(language.mean, matrix.astype(np.float32))

    return Alignment(projection(source, whiten_x, restore_x, left), projection(target, whiten_y, restore_y, right.T))


def _whitening(moment: Doubles, count: int) -> tuple[Doubles, Doubles]:
    """The whitening matrix and its inverse.

    Few pairs understate the small variances, and whitening would blow up their noise. So all are raised by a share
    of their mean, which fades once pairs outnumber dimensions.
    """
    variances, axes = np.linalg.eigh(moment)
    shrinkage = min(len(moment) / count, 1) ** 2 + _NOISE
    spread = np.sqrt(variances.clip(0) + shrinkage * (variances.mean() or 1))
    return (axes / spread) @ axes.T, (axes * spread) @ axes.T


def _moments(
    source: Callable[[Ints], Floats], target: Callable[[Ints], Floats], pairs: Ints
) -> tuple[Doubles, Doubles, Doubles]:
    """X'X, X'Y and Y'Y."""
    xx = xy = yy = np.zeros(())
    for block in blocks(len(pairs), _PAIRS_AT_ONCE):
        x, y = source(pairs[block, 0]), target(pairs[block, 1])
        xx, xy, yy = xx + x.T @ x, xy + x.T @ y, yy + y.T @ y
    return xx, xy, yy


def _into_target(matrix: Doubles) -> Alignment:
    rows, columns = matrix.shape
    return Alignment(
        Projection(np.zeros(rows, np.float32), matrix.astype(np.float32)),
        Projection(np.zeros(columns, np.float32), np.eye(columns, dtype=np.float32)),
    )
