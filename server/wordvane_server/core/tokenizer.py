"""Splits text into a model's words, the same way in training and in queries."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

_HAN = "\u3005-\u3007\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U000323af"
_HIRAGANA = "\u3041-\u309f"
_KATAKANA = "\u30a1-\u30ff\uff66-\uff9f"
_UNSPACED_RUN = re.compile(f"[{_HAN}{_HIRAGANA}{_KATAKANA}]+")
_UNSPACED_PIECE = re.compile(f"[{_HAN}]|[{_HIRAGANA}]+|[{_KATAKANA}]+")
_LONGEST_UNSPACED_WORD = 4  # characters; a longer run is a clause that nobody has split into words

# Both patterns begin with a literal, which lets `re` skip ahead at the speed of a plain search.
_QUOTE_MARK = re.compile(r"'(?:(?<![^\s']')|(?![^\s']))")
_ENGLISH_CLITIC = re.compile(r"'(?=(?i:s|d|m|ll|re|ve)(?!\S))")
_ELISION = re.compile(r"'(?:(?<=\b[cdjlmnstCDJLMNST]')|(?<=[qQ]u')|(?<=ll'))(?!t\b)(?=\w)")


class _Spacing(dict[int, str]):
    """A table for `str.translate` that leaves white space between tokens. It learns each character at first sight."""

    def __init__(self, keep_punctuation: bool) -> None:
        super().__init__(str.maketrans({"'": "'", "’": "'", "_": "_", "\n": "\n", "\u200b": " "}))
        self.keep_punctuation = keep_punctuation

    def __missing__(self, code: int) -> str:
        character = chr(code)
        category = unicodedata.category(character)
        if character in "\u200c\u200d":  # the joiners are part of Persian and Indic spelling
            result = character
        elif category == "Cf" or 0xFE00 <= code <= 0xFE0F:  # soft hyphens, direction marks, variation selectors
            result = ""
        elif category[0] in "LMN":
            result = character
        elif category == "So" and (code >= 0x1F000 or 0x2600 <= code <= 0x27BF):  # emoji
            result = f" {character} "
        else:
            result = f" {character} " if self.keep_punctuation and category[0] in "PS" else " "
        self[code] = result
        return result


_SPACINGS = {keep: _Spacing(keep) for keep in (False, True)}


@dataclass(frozen=True)
class Tokenizer:
    """A word is a run of letters, digits, combining marks and underscores, with any apostrophes inside it.

    The defaults suit published vectors: they keep letter case, which lookups forgive, and split "don't" as GloVe does.
    Fields are JSON values: the store keeps `dataclasses.asdict` of this, and reopens it by keyword.
    """

    lowercase: bool = False
    keep_punctuation: bool = False  # each mark becomes a token
    already_split: bool = False  # split at white space alone
    split_clitics: bool = True  # "John's" gives John and 's, and "l'eau" gives l' and eau
    stop_words: Sequence[str] = ()  # dropped in any letter case
    phrases: Sequence[str] = ()  # such as "new_york": the two tokens are joined wherever they meet

    def __post_init__(self) -> None:
        object.__setattr__(self, "stop_words", tuple(self.stop_words))
        object.__setattr__(self, "phrases", tuple(self.phrases))

    def tokens(self, text: str) -> list[str]:
        tokens = self.spaced(text).split()
        return self.refined(tokens) if self.stop_words or self.phrases else tokens

    def spaced(self, text: str) -> str:
        """The first step of `tokens`: white space between tokens. Line feeds stay, so one call serves many lines."""
        if self.lowercase:
            text = text.lower()
        if self.already_split:
            return text
        table = _SPACINGS[self.keep_punctuation]
        if text.isascii():
            text = text.translate(table)
        else:
            text = unicodedata.normalize("NFC", text).translate(table).replace(" \u200d ", " ")
            text = _UNSPACED_RUN.sub(_split_unspaced, text)
        if "'" in text:
            text = _QUOTE_MARK.sub(" ' " if self.keep_punctuation else " ", text)
            if self.split_clitics:
                text = _ELISION.sub("' ", _ENGLISH_CLITIC.sub(" '", text.replace("n't", " n't")))
        return text

    def refined(self, tokens: list[str]) -> list[str]:
        """The second step of `tokens`: join phrases from left to right, then drop stop words."""
        if self.phrases:
            phrases = self._phrases
            joined: list[str] = []
            previous = None
            for token in tokens:
                if previous is not None and (phrase := f"{previous}_{token}") in phrases:
                    joined[-1], previous = phrase, None
                else:
                    joined.append(token)
                    previous = token
            tokens = joined
        if self.stop_words:
            stop_words = self._stop_words
            tokens = [token for token in tokens if token.lower() not in stop_words]
        return tokens

    @cached_property
    def _phrases(self) -> frozenset[str]:
        return frozenset(self.phrases)

    @cached_property
    def _stop_words(self) -> frozenset[str]:
        spellings = [word.lower() for word in self.stop_words]
        return frozenset(spellings + [unicodedata.normalize("NFC", word).replace("’", "'") for word in spellings])


def _split_unspaced(match: re.Match[str]) -> str:
    """Chinese and Japanese: a short run is a word; a long one gives each ideograph, and each run of one kana."""
    run = match[0]
    return f" {run if len(run) <= _LONGEST_UNSPACED_WORD else ' '.join(_UNSPACED_PIECE.findall(run))} "
