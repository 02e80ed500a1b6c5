"""Splits a document into sentences, by punctuation alone."""

import re

_PARAGRAPHS = re.compile(r"\n\s*\n")
_CLOSERS = r"""["'”’»)\]」』]*"""
_END = re.compile(rf"[.!?…؟।]{_CLOSERS} |[。！？]+{_CLOSERS}")
_ABBREVIATED = re.compile(r"(?:\b(?:Mrs?|Ms|Dr|Prof|St|Jr|Sr|No|vs|[A-HJ-Z])|\.\w)\. $")


def sentences(document: str) -> list[str]:
    """A blank line ends one too. A full stop after a title or an initial, or before a small letter, does not."""
    found = []
    for paragraph in _PARAGRAPHS.split(document):
        text, start = " ".join(paragraph.split()), 0
        cased = text != text.lower()
        for end in (match.end() for match in _END.finditer(text)):
            if not (cased and text[end : end + 1].islower()) and not _ABBREVIATED.search(text[max(end - 8, 0) : end]):
                found.append(text[start:end].strip())
                start = end
        found.append(text[start:].strip())
    return [sentence for sentence in found if sentence]
