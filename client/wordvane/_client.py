"""The two clients: the same operations, blocking or awaited."""

from typing import Self

from wordvane._clusters import Clusters
from wordvane._exploration import Exploration
from wordvane._lookups import Lookups
from wordvane._maps import Maps
from wordvane._models import Models
from wordvane._operations import Awaiting, Blocking
from wordvane._training import Training
from wordvane._transfer import Transfer
from wordvane._translation import Translation
from wordvane._transports import AsyncLink, BlockingLink


class _Api(Lookups, Exploration, Translation, Maps, Clusters, Training, Transfer, Models):
    pass


class Client(_Api, Blocking):
    """A Wordvane server's operations as blocking methods. Safe to share between threads."""

    def close(self) -> None:
        """Close the connections."""
        BlockingLink.drive(self._close())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class AsyncClient(_Api, Awaiting):
    """A Wordvane server's operations for asyncio. Cancelling a task cancels the work behind it."""

    async def close(self) -> None:
        """Close the connections."""
        await AsyncLink.drive(self._close())

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()
