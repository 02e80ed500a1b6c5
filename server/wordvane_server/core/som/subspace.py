"""The few directions that hold most of the spread of some vectors."""

import numpy as np

from wordvane_server.core.arrays import Floats


def principal_axes(centered: Floats, count: int, rounds: int) -> Floats:
    """Orthonormal (dimensions, count) axes, by subspace iteration from a fixed start; the widest come first."""
    axes: Floats = np.random.default_rng(0).standard_normal((centered.shape[1], count), np.float32)
    for _ in range(rounds):
        axes = np.linalg.qr(centered.T @ (centered @ axes))[0]
    return axes
