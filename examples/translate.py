"""Align two languages, translate a few words, and publish both as one model.

    python examples/translate.py [SOURCE_VECTORS TARGET_VECTORS DICTIONARY]

Without files, it uses the twenty English and Italian words that come with gensim.
"""

import sys
import tempfile

from wordvane_server import embedded

if len(sys.argv) == 4:
    source, target, dictionary = sys.argv[1:]
else:
    from gensim.test.utils import datapath

    source, target = (datapath(f"{code}.1-10.cbow1_wind5_hs0_neg10_size300_smpl1e-05.txt") for code in ("EN", "IT"))
    dictionary = datapath("OPUS_en_it_europarl_train_one2ten.txt")

with tempfile.TemporaryDirectory() as folder, embedded(folder) as client:
    client.import_model("source", source)
    client.import_model("target", target)
    info = client.fit_translator("both-ways", source="source", target="target", dictionary=dictionary)
    print(f"{info.method}, from {info.coverage.usable_pairs:,} pairs; held out: {info.held_out}")

    words = list(client.words("source", limit=2000))[-5:]
    for word, found in zip(words, client.translate_batch("both-ways", words, limit=3), strict=True):
        back = client.translate("both-ways", found[0].word, reverse=True)[0].word
        print(f"{word} -> {', '.join(found.words)} -> {back}")

    client.publish_aligned("both-ways", "both", most_frequent=5000)
    print(client.neighbors("both", f"source:{words[0]}", limit=4))
