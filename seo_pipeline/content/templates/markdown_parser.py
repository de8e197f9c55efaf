"""CommonMark with tables, and with emphasis that works in Chinese, Japanese and Korean."""

import re

from markdown_it import MarkdownIt
from markdown_it.common.utils import isWhiteSpace
from markdown_it.parser_inline import ParserInline
from markdown_it.rules_core import StateCore
from markdown_it.rules_inline.state_inline import Scanned, StateInline
from markdown_it.token import Token
from markdown_it.utils import EnvType

from seo_pipeline.content.templates.limits import meter

_LONG = 200_000
# By block, since `unicodedata` calls emoji wide too, and differs between Pythons.
_CJK = re.compile(
    "[\u1100-\u11ff\u20a9\u2329\u232a\u2e80-\ua4cf\ua960-\ua97f\uac00-\ud7ff\uf900-\ufaff"
    "\ufe10-\ufe19\ufe30-\ufe6f\uff01-\uffee\U0001aff0-\U0001b2ff\U00020000-\U0003ffff"
    "\U000e0100-\U000e01ef]"
)


def parser(*, html: bool, counts: bool = False) -> MarkdownIt:
    """With `counts`, it charges the page's meter as it goes."""
    markdown = MarkdownIt()
    markdown.inline = _InlineParser()
    markdown.configure("commonmark", {"html": html, "xhtmlOut": False})
    markdown.core.ruler.push("align_by_class", _align_by_class)
    if counts:
        markdown.core.ruler.before("block", "count_lines", _count_lines)
        ends = ["paragraph", "reference", "blockquote", "list"]
        markdown.block.ruler.before("table", "count", _count_block, {"alt": ends})
        markdown.inline.ruler.before("text", "count", _count_inline)
        markdown.core.ruler.push("count_tags", _count_tags)
    return markdown.enable(["table", "strikethrough"])


def _count_lines(state: StateCore) -> None:
    """A row of a table, or a run of signs of emphasis, becomes tokens in one go."""
    if len(state.src) >= _LONG:
        meter.allow_for_markdown()
    signs = sum(map(state.src.count, "\n*_~"))
    meter.spend(state.src.count("|") * 40 + signs * 10)


def _count_block(*_: object) -> bool:
    meter.spend(25)
    return False


def _count_inline(*_: object) -> bool:
    meter.spend(10)
    return False


def _count_tags(state: StateCore) -> None:
    """Each link repeats the URL that it refers to, and the cleaner searches all open tags."""
    size = 0
    for block in state.tokens:
        depth = searched = 0
        for token in block.children or ():
            depth += token.nesting
            searched += depth
            size += sum(len(str(value)) for value in token.attrs.values())
        meter.spend(searched // 10)
    meter.check_size(size)


class _InlineState(StateInline):
    """Follows the CJK-friendly amendment to CommonMark.

    CommonMark wants a space outside a `**` that has punctuation inside it, and these scripts
    have no spaces there. Beside one of their characters, punctuation does not count.
    """

    def scanDelims(self, start: int, canSplitWord: bool) -> Scanned:
        scanned = super().scanDelims(start, canSplitWord)
        end = start + scanned.length
        before = self.src[start - 1] if start else " "
        if start > 1 and "\ufe00" <= before <= "\ufe0e":  # a variant of the character before it
            before = self.src[start - 2]
        after = self.src[end] if end < self.posMax else " "
        if not (canSplitWord and _CJK.search(before + after)):
            return scanned
        return Scanned(not isWhiteSpace(ord(after)), not isWhiteSpace(ord(before)), scanned.length)


class _InlineParser(ParserInline):
    def parse(self, src: str, md: MarkdownIt, env: EnvType, tokens: list[Token]) -> list[Token]:
        state = _InlineState(src, md, env, tokens)
        self.tokenize(state)
        for rule in self.ruler2.getRules(""):
            rule(state)
        return state.tokens


def _align_by_class(state: StateCore) -> None:
    """Validators and strict hosts refuse inline styles. These classes are WordPress's own too."""
    for token in state.tokens:
        if token.type in ("th_open", "td_open") and (style := token.attrs.pop("style", None)):
            token.attrs["class"] = f"has-text-align-{str(style).removeprefix('text-align:')}"
