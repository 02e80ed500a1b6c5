"""Splits text into a model's words, the same way in training and in queries."""

import re
from dataclasses import dataclass


@dataclass(frozen=True)
class Tokenizer:
    """Fields are JSON values: the store keeps `dataclasses.asdict` of this, and reopens it by keyword."""

    lowercase: bool = True

    def tokens(self, text: str) -> list[str]:
        return re.findall(r"\w+", text.lower() if self.lowercase else text)
