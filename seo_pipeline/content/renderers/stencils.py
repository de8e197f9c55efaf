"""The built-in layout, rendered once for all plain pages of one shape, with holes for their texts.

That is sound only for a template that prints these texts as they are, and asks no more of them
than whether they are empty. A site's own layout may do anything, so it is always rendered.
"""

from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import chain, count

from markupsafe import Markup

from seo_pipeline.content.renderers.layout import Anchors, PageTexts

_HOLE = "\ud800"
"""A lone surrogate, which no text that can be stored has."""


Render = Callable[[PageTexts, Anchors, bool], str]
"""This renders a plain page from its texts, its lists of links and whether it is `noindex`."""


class Stencils:
    def __init__(self, render: Render) -> None:
        self._render = render
        self._of_shape = lru_cache(maxsize=256)(self._cut)

    def fill(self, texts: PageTexts, anchors: Anchors, noindex: bool) -> str:
        lengths = tuple(map(len, anchors.values()))
        pieces, holes = self._of_shape(tuple(map(bool, texts)), tuple(anchors), lengths, noindex)
        given = [*texts, *chain.from_iterable(chain.from_iterable(anchors.values()))]
        page = pieces.copy()
        page[1::2] = map(given.__getitem__, holes)
        return "".join(page)

    def _cut(
        self, filled: Sequence[bool], names: Sequence[str], lengths: Sequence[int], noindex: bool
    ) -> tuple[list[str], list[int]]:
        """Return the page in pieces, of which every second is a hole, and what goes in each."""
        holes = (Markup(f"{_HOLE}{number}{_HOLE}") for number in count())
        texts = PageTexts(*(next(holes) * is_filled for is_filled in filled))
        anchors = {
            name: [(next(holes), next(holes)) for _ in range(length)]
            for name, length in zip(names, lengths, strict=True)
        }
        pieces = self._render(texts, anchors, noindex).split(_HOLE)
        return pieces, list(map(int, pieces[1::2]))
