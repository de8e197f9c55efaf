"""Which document of a `put` goes next, when several go at once and some link to others."""

from collections.abc import Sequence
from heapq import heappop, heappush

from seo_pipeline.destinations.protocol import Document


class Order:
    """Documents go by their places in the `put`. One is ready once all it is `after` is stored."""

    def __init__(self, documents: Sequence[Document]) -> None:
        self._lacking = [len(document.after) for document in documents]
        self._followers: list[list[int]] = [[] for _ in documents]
        earlier: dict[str, int] = {}
        for place, document in enumerate(documents):
            for path in filter(earlier.__contains__, document.after):
                self._followers[earlier[path]].append(place)
            earlier[document.path] = place
        self._chain = [0] * len(documents)
        self._ready: list[tuple[int, int]] = []
        for place in reversed(range(len(documents))):
            behind = (self._chain[follower] for follower in self._followers[place])
            self._chain[place] = 1 + max(behind, default=0)
            if not self._lacking[place]:
                self.offer(place)

    def offer(self, place: int) -> None:
        heappush(self._ready, (-self._chain[place], place))

    def take(self, most: int) -> list[int]:
        """The heads of the longest chains go first, since the `put` lasts as long as those."""
        return [heappop(self._ready)[1] for _ in range(min(most, len(self._ready)))]

    def stored(self, place: int) -> None:
        for follower in self._followers[place]:
            self._lacking[follower] -= 1
            if not self._lacking[follower]:
                self.offer(follower)
