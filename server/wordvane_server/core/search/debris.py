"""Tells words from the debris that careless tokenizers leave in a vocabulary, such as `happy,`."""

import re

from wordvane_server.core.vocabulary import Vocabulary

_MARKS = ".,;:!?\"'`()[]{}<>*_~|/\\=^-–—…“”„‘’‚«»‹›¡¿·•、。，！？"
_NUMBER = re.compile(r"-?[\d,]*\.?\d+")
_RUN_TOGETHER = re.compile(r"[^\W\d]([,;!?\"()|…]|\.\.|--)|[^\W\d]{3}\.(?!com$|org$|net$)[^\W\d]")


def is_debris(vocabulary: Vocabulary, word: str, row: int) -> bool:
    """True for bare punctuation, a word with punctuation stuck to it, and words run together across punctuation."""
    if word.isalnum() or _NUMBER.fullmatch(word):
        return False
    bare = word.strip().strip(_MARKS)
    if not any(map(str.isalnum, bare)):
        return all(mark in _MARKS for mark in bare)  # symbols and emoji are words
    if word == bare + ".":
        # An abbreviation such as "Mr." or "U.S." has an inner stop, or is more frequent than its bare form.
        bare_row = vocabulary.find(bare)
        if "." not in bare and bare_row is not None and bare_row < row:
            return True
    elif word != bare:
        return True
    return _RUN_TOGETHER.search(bare) is not None
