"""A count of places that all of a server's workers share. A dead process frees its places."""

from contextlib import ExitStack, suppress
from pathlib import Path

from wordvane_server.store.locks import locked


class Slots:
    def __init__(self, root: Path, count: int) -> None:
        self._folders = [root / str(number) for number in range(count)]

    def take(self, held: ExitStack) -> bool:
        """Take a free place until `held` closes, or return False."""
        for folder in self._folders:
            folder.mkdir(parents=True, exist_ok=True)
            with suppress(BlockingIOError):
                held.enter_context(locked(folder, wait=False))
                return True
        return False
