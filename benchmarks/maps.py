"""Maps beside fastersom, XPySom, Somoclu, MiniSom and a plain NumPy loop, with the same epochs and radii."""

import numpy as np
import psutil

from benchmarks.harness import timed
from wordvane_server.core.som.grid import Grid
from wordvane_server.core.som.inputs import Inputs
from wordvane_server.core.som.quality import quantization_error, topographic_error
from wordvane_server.core.som.winners import Finder, place

EPOCHS, FINAL_RADIUS = 30, 0.8


def fastersom(module, inputs, side):
    som = module.SOM(side, side, EPOCHS, side / 2, FINAL_RADIUS, random_state=0, device="cpu")
    return som.fit(inputs).weights_


def xpysom(module, inputs, side):
    som = module.XPySom(side, side, inputs.shape[1], sigma=side, sigmaN=2 * FINAL_RADIUS, random_seed=0, xp=np)
    som.train(inputs, EPOCHS)
    return som.get_weights()


def somoclu(module, inputs, side):
    som = module.Somoclu(side, side, compactsupport=False)
    som.train(inputs, EPOCHS, radius0=side, radiusN=2 * FINAL_RADIUS, radiuscooling="exponential")
    return som.codebook


def errors(codebook, inputs, side):
    """Measured alike for every library."""
    prepared = Inputs.of(inputs, unit_length=False)
    units = np.asarray(codebook, np.float32).reshape(side * side, -1) - prepared.center
    placement = place(prepared, 0, Finder.of(units))
    return quantization_error(placement), topographic_error(placement, Grid(side, side))


def unit_vectors(bench, count):
    vectors = bench.client.embed(bench.model.name, bench.words[:count])
    vectors = np.asarray(vectors)[np.any(vectors, axis=1)]
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def train(bench, count, side, **settings):
    return bench.client.train_map(bench.model.name, most_frequent=count, rows=side, columns=side, **settings)


def batch(bench, count, side, targets, repeats):
    work = f"Batch, {count:,} words, {side} x {side}"
    if len(bench.words) < count:
        return bench.skip(work, "the model has too few words")
    inputs = unit_vectors(bench, count)
    runs = [timed(train, bench, count, side) for _ in range(3)]
    ours, (quantization, topographic) = min(run[0] for run in runs), errors(runs[0][1].codebook, inputs, side)
    for peer, target in targets.items():
        if module := bench.peer(peer.__name__):
            runs = [timed(peer, module, inputs, side) for _ in range(repeats if target else 1)]
            theirs = errors(runs[0][1], inputs, side)
            equal = quantization <= theirs[0] and topographic <= theirs[1] + 0.02
            quality = (
                f"quantization {quantization:.4f} against {theirs[0]:.4f}, "
                f"topographic {topographic:.3f} against {theirs[1]:.3f}: {'equal or better' if equal else 'WORSE'}"
            )
            bench.compare(work, ours, peer.__name__, min(run[0] for run in runs), target=target, quality=quality)
    return None


def plain_online(inputs, side):
    units = np.random.default_rng(0).standard_normal((side * side, inputs.shape[1]), np.float32)
    rows, columns = np.divmod(np.arange(side * side, dtype=np.float32), side)
    for point in inputs:
        gaps = point - units
        winner = np.einsum("ij,ij->i", gaps, gaps).argmin()
        pull = np.exp(((rows - rows[winner]) ** 2 + (columns - columns[winner]) ** 2) / np.float32(-2 * 10**2))
        gaps *= 0.2 * pull[:, None]
        units += gaps


def online(bench, side=40, epochs=10):
    work, inputs = f"Online, one update, {side} x {side}", unit_vectors(bench, 2000)
    steady = {"radius": 10, "radius_schedule": "constant", "learning_rate": 0.2, "learning_rate_schedule": "constant"}
    ours = timed(train, bench, 2000, side, mode="online", epochs=epochs, **steady)[0] / (epochs * len(inputs))
    bench.compare(work, ours, "NumPy", timed(plain_online, inputs, side)[0] / len(inputs), target=4)
    if minisom := bench.peer("minisom"):
        som = minisom.MiniSom(side, side, inputs.shape[1], sigma=10, learning_rate=0.2, random_seed=0)
        bench.compare(work, ours, "MiniSom", timed(som.train, inputs, 300)[0] / 300, target=50)


def whole_model(bench, side=100):
    count, resident = min(len(bench.words), 342_000), []

    def measure(_):
        workers = psutil.Process(bench.server.process.pid).children(recursive=True)
        resident.append(max(worker.memory_info().rss for worker in workers))

    seconds, found = timed(train, bench, count, side, on_progress=measure)
    extra = (max(resident) - 4 * count * bench.model.dimensions) / 1e6
    bench.report(
        f"Batch, {count:,} words, {side} x {side}",
        seconds,
        target="the inputs plus 500 MB",
        met=extra <= 500,
        quality=f"inputs plus {extra:.0f} MB resident at epochs' ends; quantization {found.quantization_error:.4f}",
    )


def run(bench):
    batch(bench, 2_000, 40, {fastersom: 2, xpysom: 4, somoclu: None}, repeats=3)
    online(bench)
    batch(bench, 50_000, 50, {fastersom: 10, xpysom: 20}, repeats=1)
    whole_model(bench)
