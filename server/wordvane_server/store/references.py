"""Names, and references such as "news", "news@7" and "news@prod"."""

import re
from typing import Literal, NamedTuple, TypeAlias

from wordvane_server.core.errors import InvalidArgument, quoted

Kind: TypeAlias = Literal["model", "map", "translator"]

_NAME = re.compile(r"\w[\w.+-]{0,127}")
_NUMBER = re.compile(r"[0-9]{1,19}")


class VersionId(NamedTuple):
    kind: Kind
    name: str
    number: int

    def __str__(self) -> str:
        return f"{self.name}@{self.number}"


def check_name(what: str, name: str) -> str:
    """`what` is a kind, or "alias"."""
    if not _NAME.fullmatch(name):
        raise InvalidArgument(
            f"{quoted(name)} is not a valid {what} name. Use 1 to 128 letters, digits, dots, dashes and underscores, "
            "starting with a letter or digit."
        )
    if what == "alias" and name.isdigit():
        raise InvalidArgument(f"The alias {quoted(name)} would read as a version number. Put a letter in it.")
    return name


def parse(kind: Kind, reference: str) -> tuple[str, int | str | None]:
    """The name, and the version number or alias after its @."""
    name, at, tag = reference.partition("@")
    check_name(kind, name)
    if not at:
        return name, None
    return name, int(tag) if _NUMBER.fullmatch(tag) else check_name("alias", tag)
