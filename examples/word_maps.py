"""Map a list of words with each preset asked for, and write a page and a figure of each.

python examples/word_maps.py --words english.txt --first 2000 --side 40 manhattan
python examples/word_maps.py --vectors german.bin --first 600 --side 20
python examples/word_maps.py --first 300 encog-online encog-batch
"""

import argparse
import tempfile
import time

from wordvane_server import embedded
from wordvane_server.sample import load_sample

parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
parser.add_argument("presets", nargs="*", default=["batch"], help="batch, manhattan, encog-online or encog-batch")
parser.add_argument("--vectors", help="any vector file; default: the demo sample")
parser.add_argument("--words", help="a word list; default: the most frequent words")
parser.add_argument("--first", type=int, default=600, help="how many words to map")
parser.add_argument("--side", type=int, help="rows and columns; default: the preset's")
options = parser.parse_args()

with tempfile.TemporaryDirectory() as folder, embedded(folder) as client:
    if options.vectors:
        client.import_model("words", options.vectors)
    else:
        client.create_model("words", *load_sample())
    for preset in options.presets:
        start = time.perf_counter()
        word_map = client.train_map(
            "words",
            words=options.words,
            most_frequent=options.first,
            preset=None if preset == "batch" else preset,
            rows=options.side,
            columns=options.side,
        )
        print(
            f"{preset}: {word_map.inputs:,} words in {time.perf_counter() - start:.1f} s, quantization error "
            f"{word_map.quantization_error:.3f}, topographic error {word_map.topographic_error:.3f}"
        )
        for suffix in ("html", "png"):
            word_map.save(f"{preset}.{suffix}", title=f"{word_map.inputs:,} words, {preset}")
        print(f"Wrote {preset}.html and {preset}.png")
