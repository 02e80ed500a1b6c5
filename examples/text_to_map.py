"""From any text file to a map of its words.

    python examples/text_to_map.py [TEXT_FILE [PICTURE]]

Without a file, it uses the 300 news stories that come with gensim. The picture is .html, .png or .svg.
"""

import sys
import tempfile

from wordvane_server import embedded

if len(sys.argv) > 1:
    corpus = sys.argv[1]
else:
    from gensim.test.utils import datapath

    corpus = datapath("lee_background.cor")
picture = sys.argv[2] if len(sys.argv) > 2 else "text-map.html"

with tempfile.TemporaryDirectory() as folder, embedded(folder) as client:
    model = client.train_model("corpus", corpus, stop_words="english", phrases=True)
    print(f"Learned {model.word_count:,} words from {model.settings['corpus_tokens']:,} tokens.")
    for word in client.words("corpus", limit=5):
        print(f"{word}: {', '.join(client.neighbors('corpus', word, limit=5).words)}")

    client.train_map("corpus", most_frequent=min(model.word_count, 600)).save(picture)
    print(f"Wrote {picture}.")
