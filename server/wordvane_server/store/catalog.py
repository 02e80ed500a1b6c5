"""The one record of which versions and aliases exist. Every change replaces it whole, so every change is atomic."""

import difflib
import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field
from typing import get_args

from wordvane_server.core.errors import Conflict, DataLoss, InUse, NotFound, listed, quoted
from wordvane_server.store.bundle import FORMAT, load_json
from wordvane_server.store.references import Kind, VersionId, check_name, parse

DISCARDED = 0.0  # as the time of a loose folder: nobody will publish it


@dataclass(frozen=True)
class Entry:
    folder: str
    sha256: str  # of the folder's manifest
    created: float  # seconds since 1970
    uses: list[str]  # the model versions that it is bound to, such as "news@7"


@dataclass
class History:
    last: int = 0  # the highest number ever given, which outlives its version
    versions: dict[int, Entry] = field(default_factory=dict)
    aliases: dict[str, int] = field(default_factory=dict)


@dataclass
class Catalog:
    names: dict[Kind, dict[str, History]] = field(default_factory=lambda: {kind: {} for kind in get_args(Kind)})
    # Folders on their way in, with the time when they set out, or on their way out. No other folder is ever removed.
    loose: dict[str, float] = field(default_factory=dict)
    revision: int = 0
    changes: list[str] = field(default_factory=list)  # marks of the latest, by which a writer knows its own

    @classmethod
    def decode(cls, data: bytes) -> "Catalog":
        content = load_json(data, "The store's catalog.json")
        try:
            names = {
                kind: {
                    name: History(
                        history["last"],
                        {int(number): Entry(**entry) for number, entry in history["versions"].items()},
                        history["aliases"],
                    )
                    for name, history in content["names"][kind].items()
                }
                for kind in get_args(Kind)
            }
            return cls(names, content["loose"], content["revision"], content.get("changes", []))
        except (KeyError, TypeError, ValueError) as error:
            raise DataLoss(
                "The store's catalog.json is damaged: it lacks a field. Restore it from a backup."
            ) from error

    def encode(self) -> bytes:
        return json.dumps({"format": FORMAT, **asdict(self)}).encode()

    def versions(self, kind: Kind | None = None) -> Iterator[tuple[VersionId, Entry]]:
        """In order of kind, name and number."""
        for each in [kind] if kind else self.names:
            for name, history in sorted(self.names[each].items()):
                for number, entry in history.versions.items():
                    yield VersionId(each, name, number), entry

    def entry(self, version: VersionId) -> Entry:
        return self.names[version.kind][version.name].versions[version.number]

    def aliases(self, version: VersionId) -> list[str]:
        aliases = self.names[version.kind][version.name].aliases
        return sorted(alias for alias, number in aliases.items() if number == version.number)

    def resolve(self, kind: Kind, reference: str) -> VersionId:
        name, tag = parse(kind, reference)
        history = self._history(kind, name)
        if tag is None:
            return VersionId(kind, name, max(history.versions))
        if isinstance(tag, str):
            if tag not in history.aliases:
                known = f"It has {listed(sorted(history.aliases))}." if history.aliases else "Set it first."
                raise NotFound(f"The {kind} {quoted(name)} has no alias {quoted(tag)}. {known}")
            return VersionId(kind, name, history.aliases[tag])
        if tag not in history.versions:
            state = "was deleted" if 0 < tag <= history.last else "does not exist"
            raise NotFound(f"The {kind} {reference} {state}. The newest version is {name}@{max(history.versions)}.")
        return VersionId(kind, name, tag)

    def matching(self, kind: Kind, reference: str) -> list[VersionId]:
        """Every version of a bare name, or the one version that a longer reference names."""
        version = self.resolve(kind, reference)
        if "@" in reference:
            return [version]
        return [version._replace(number=number) for number in self.names[kind][reference].versions]

    def _history(self, kind: Kind, name: str) -> History:
        history = self.names[kind].get(name)
        if history and history.versions:
            return history
        known = sorted(other for other, history in self.names[kind].items() if history.versions)
        alike = difflib.get_close_matches(name, known)
        if alike:
            fix = f"Did you mean {listed(alike)}?"
        else:
            fix = f"The stored {kind}s are {listed(known)}." if known else f"No {kind} is stored yet; make one first."
        raise NotFound(f"There is no {kind} {quoted(name)}. {fix}", alike)

    def add(self, kind: Kind, name: str, entry: Entry, after: int | None) -> VersionId:
        """With `after`, refuse unless that is still the newest version."""
        history = self.names[kind].setdefault(name, History())
        if after is not None and max(history.versions, default=0) != after:
            raise Conflict(f"{name}@{after} is no longer the newest version. Read the newest, and try again.")
        if self.loose.pop(entry.folder, DISCARDED) == DISCARDED:
            raise Conflict("Publishing took so long that the unfinished files were swept away. Try again.")
        for model in entry.uses:
            self.resolve("model", model)
        history.last += 1
        history.versions[history.last] = entry
        return VersionId(kind, name, history.last)

    def users(self, version: VersionId) -> list[str]:
        """The aliases, maps and translators that keep a version from being deleted."""
        users = [f"the alias {version.name}@{alias}" for alias in self.aliases(version)]
        if version.kind == "model":
            users += [f"the {other.kind} {other}" for other, entry in self.versions() if str(version) in entry.uses]
        return users

    def remove(self, versions: Sequence[VersionId], force: bool) -> list[VersionId]:
        for version in versions:
            if not force and (users := self.users(version)):
                more = f" and {len(users) - 5} more" if len(users) > 5 else ""
                raise InUse(
                    f"The {version.kind} {version} is used by {', '.join(users[:5])}{more}. "
                    "Move or delete those first, or force the deletion."
                )
        for version in versions:
            history = self.names[version.kind][version.name]
            history.aliases = {alias: number for alias, number in history.aliases.items() if number != version.number}
            self.loose[history.versions.pop(version.number).folder] = DISCARDED
        return list(versions)

    def point(self, kind: Kind, name: str, alias: str, number: int | None, expected: int | None) -> int:
        """Move an alias, or remove it with no number. Returns where it was. Zero stands for nowhere, as `expected`."""
        aliases = self._history(kind, name).aliases
        previous = aliases.get(check_name("alias", alias), 0)
        if expected is not None and previous != expected:
            found, wanted = (f"at version {at}" if at else "unset" for at in (previous, expected))
            raise Conflict(f"The alias {name}@{alias} is {found}, not {wanted}. Check who moved it, and try again.")
        if number is None:
            self.resolve(kind, f"{name}@{alias}")
            del aliases[alias]
        else:
            aliases[alias] = number
        return previous
