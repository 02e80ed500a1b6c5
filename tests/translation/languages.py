"""Invented pairs of languages, where source word "s7" means target word "t7"."""

from typing import NamedTuple

import numpy as np

from wordvane_server.core.limits import Limits
from wordvane_server.core.progress import finish
from wordvane_server.core.space import Space
from wordvane_server.core.translation.fitting import FitSettings, fit


class Languages(NamedTuple):
    source: Space
    target: Space
    rotation: np.ndarray

    def fit(self, entries, method=None):
        return finish(fit(self.source, self.target, entries, FitSettings(method), Limits()))


def invent(words=600, dimensions=24, *, target_dimensions=None, noise=0.0, stretch=1.0, seed=0):
    """The target is the source rotated; `stretch` scales its axes unevenly, and `noise` is relative to the signal."""
    random = np.random.default_rng(seed)
    target_dimensions = target_dimensions or dimensions
    size = max(dimensions, target_dimensions)
    rotation = np.linalg.qr(random.normal(size=(size, size)))[0][:dimensions, :target_dimensions]
    source = random.normal(size=(words, dimensions))
    target = (source + noise * random.normal(size=source.shape)) @ rotation
    target *= np.geomspace(1, stretch, target_dimensions)
    return Languages(
        Space.of([f"s{row}" for row in range(words)], source.astype(np.float32)),
        Space.of([f"t{row}" for row in range(words)], target.astype(np.float32)),
        rotation,
    )


def pairs(start, stop):
    return [(f"s{row}", f"t{row}") for row in range(start, stop)]


def unit(vectors):
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def plain_hubness(vectors, others):
    return np.sort(vectors @ others.T)[:, -10:].mean(axis=1)
