"""Cuts or grows a model's vocabulary, to time the same work at another size."""

import numpy as np

_BLOCK = 50_000
_SECOND_WORD = 0.7  # its weight in a phrase


def write_resized(path, words, vectors, count):
    """word2vec binary with the first `count` words, and past the last of them with made-up phrases.

    A phrase mixes two real words with a little noise, so it keeps the structure that an index finds in real vectors.
    """
    random, dimensions = np.random.default_rng(0), vectors.shape[1]
    with path.open("wb") as file:

        def write(names, rows):
            file.writelines(f"{name} ".encode() + row.tobytes() for name, row in zip(names, rows, strict=True))

        file.write(b"%d %d\n" % (count, dimensions))
        write(("_".join(word.split()) or "_" for word in words[:count]), vectors[:count])
        for start in range(len(words), count, _BLOCK):
            numbers = range(start, min(start + _BLOCK, count))
            first, second = vectors[random.integers(len(words), size=(2, len(numbers)))]
            mixed = first + np.float32(_SECOND_WORD) * second
            mixed += 0.3 * mixed.std(axis=1, keepdims=True) * random.standard_normal(mixed.shape, np.float32)
            write((f"phrase_{number}" for number in numbers), mixed)
