"""Cut the demo's sample from any vector file whose most frequent words come first.

Usage: python scripts/make_sample.py VECTOR_FILE
"""

import re
import sys
import tempfile
from pathlib import Path

import numpy as np

from wordvane_server import embedded, sample

BYTES = 3_850_000  # of vectors, which leaves room for the words within 4 MB
WORD = re.compile(r"[a-z]{2,}|a|i")
# Profanity, slurs, and sexual or violent words that nobody wants on a slide. The list is model-labelled.
UNWANTED = re.compile(
    r".*(fuck|shit|bitch|damn|piss|porn|sex|douche|jerk|masturb|nigg|whore|slut|cunt|retard|bastard).*"
    r"|(bad|dumb|jack)?ass(es|holes?)?|(cock|dick|prick|tit|boob|boner|nipple|breast|condom|orgasm|vagina|fart)s?"
    r"|(idiot|moron|fag|faggot|nazi|scum|scumbag|rapist|fetish)s?|suck(s|ed|ing)?|butt(hurt)?|crap(py)?|rap(e|es|ed|ing)"
    r"|pussy|penis|anal|cum|hell|dammit|poop|pee|fap|nsfw|wtf|lmao|panties|naked|nude|horny|hardcore|idiotic|screw(ed|ing)"
)


def main(path: str) -> None:
    with tempfile.TemporaryDirectory() as folder, embedded(folder) as client:
        model = client.import_model("source", path, first=100_000)
        words = [word for word in client.words("source") if WORD.fullmatch(word) and not UNWANTED.fullmatch(word)]
        words = words[: BYTES // (2 * model.dimensions)]
        save(words, client.embed("source", words))


def save(words: list[str], vectors: np.ndarray) -> None:
    folder = Path(sample.__file__).parent
    (folder / "words.txt").write_text("\n".join(words) + "\n", "utf-8")
    np.save(folder / "vectors.npy", vectors.astype(np.float16))
    print(f"Wrote {len(words):,} words to {folder}.")


if __name__ == "__main__":
    main(*sys.argv[1:])
