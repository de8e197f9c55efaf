"""The prose in a model's reply, without what the model wrapped it in."""

import html
import re
import textwrap

import orjson

_MOST_LAYERS = 8

_THOUGHTS = r"(?:\w{1,12}:)?(?:think|thinking|thoughts?|reasoning|reflection|scratchpad)"
_OPENS = rf"<{_THOUGHTS}>|\[THINK\](?!\()|◁think▷|<\|begin_of_thought\|>|<\|channel\|>analysis"
_CLOSES = (
    rf"</{_THOUGHTS}>|\[/THINK\]|◁/think▷|<\|end_of_thought\|>|<\|channel\|>final<\|message\|>"
)
_END_OF_THINKING = re.compile(_CLOSES, re.I)
_LANDMARK = re.compile(
    rf"(?P<fence>^(?:```|~~~)[^`\n]*$)|`[^`\n]+`|(?P<opens>{_OPENS})|(?P<closes>{_CLOSES})",
    re.I | re.M,
)

_FENCED = re.compile(r"(`{3,}+|~{3,}+)[ \t]*+(?:(\w*+)[ \t\r]*+\n|(?![^\n]*\n))")
_PROSE_LANGUAGES = {"", "markdown", "md", "html", "text", "txt", "plain", "plaintext"}

_BOXES = "html|body|main|div|section|article"
_ATTRIBUTES = r"(?:\s[^<>]*+)?"
_BOX = re.compile(
    rf"<({_BOXES}|span|answer|final_answer|response|output|result|text){_ATTRIBUTES}>", re.I
)
_BLOCK = re.compile(rf"^<(?:{_BOXES}|p|h[1-6]|ul|ol){_ATTRIBUTES}>", re.I | re.M)
_TAG = re.compile(
    rf"<(/?)({_BOXES}|p|h[1-6]|ul|ol|li|br|span|strong|b|em|i|a)({_ATTRIBUTES})/?>", re.I
)
_INLINE = {"strong": "**", "b": "**", "em": "*", "i": "*", "span": "", "br": "\n"}
_HREF = re.compile(r"""\shref=["']([^"'\s()]+)["']""")
_ENTITY = re.compile(r"&#?\w{1,8};")

_QUOTES = ('""', "''", "“”", "‘’", "„“", "„”", "«»", "»«", "「」")


def prose_of(reply: str) -> str:
    """Take off thinking, a fence, simple HTML and quotes. Ordinary Markdown stays as it is."""
    text = reply.strip()
    for _ in range(_MOST_LAYERS):
        peeled = (step(text).strip() for step in _STEPS)
        inner = next((inner for inner in peeled if inner != text), None)
        if inner is None:
            return text
        text = inner
    return reply.strip()  # half unwrapped, it would change again when it is next read


def json_in(reply: str) -> str:
    """Take off thinking and a fence, but nothing that is inside the JSON's own strings."""
    for text in (reply, _END_OF_THINKING.split(reply, 1)[-1], without_thinking(reply)):
        text = _unfenced(text.strip(), {*_PROSE_LANGUAGES, "json"}).strip()
        try:
            orjson.loads(text)
        except orjson.JSONDecodeError:
            continue
        break
    return text


def without_thinking(text: str) -> str:
    """Drop thinking, even if it lacks a tag at one end. A tag that is shown as code stays."""
    kept: list[str] = []
    start = position = 0
    in_code, may_close = False, True
    while mark := _LANDMARK.search(text, position):
        position = mark.end()
        if mark.lastgroup == "fence":
            in_code = not in_code
        elif in_code:
            continue
        elif mark.lastgroup == "closes":  # the chat template wrote the opening tag
            kept, start = [], position
        elif mark.lastgroup == "opens":
            if may_close and (end := _END_OF_THINKING.search(text, position)):
                kept.append(text[start : mark.start()])
                start = position = end.end()
            elif mark.start() == start or text[mark.start() - 1] == "\n":
                return "".join([*kept, text[start : mark.start()]])
            else:
                may_close = False
    return "".join([*kept, text[start:]])


def _unfenced(text: str, languages: set[str] = _PROSE_LANGUAGES) -> str:
    opening = _FENCED.match(text)
    if not opening or (opening[2] or "").lower() not in languages:
        return text
    fence, rest = opening[1], text[opening.end() :]
    if not rest.endswith(fence):
        return text
    inner, nested = rest.rstrip(fence[0]), False
    if opening[2] is None and fence in inner:
        return text
    for line in inner.splitlines():
        if line.lstrip().startswith(fence):
            if line.rstrip().endswith(fence) != nested:
                return text  # the first fence ends before the reply does
            nested = not nested
    return text if nested else textwrap.dedent(inner)


def _unboxed(text: str) -> str:
    if box := _BOX.match(text):
        inner, closing = text[box.end() :], f"</{box[1]}>"
        if inner.endswith(closing) and inner.count(closing) == 1:
            return textwrap.dedent(inner.removesuffix(closing))
    return text


def _as_markdown(text: str) -> str:
    """Turn paragraphs, headings, lists, emphasis and links in HTML into Markdown."""
    block = _BLOCK.search(text)
    if not block or any(fence in text[: block.start()] for fence in ("```", "~~~")):
        return text
    bullet, address = "-", ""

    def convert(tag: re.Match[str]) -> str:
        nonlocal bullet, address
        closes, name = tag[1], tag[2].lower()
        if name == "a":
            if closes:
                return address and f"]({address})"
            address = href[1] if (href := _HREF.search(tag[3])) else ""
            return address and "["
        if name == "li":
            return "" if closes else f"\n{bullet} "
        if name in ("ul", "ol"):
            bullet = "-" if name == "ul" else "1."
        if name[-1].isdigit() and not closes:
            return f"\n\n{'#' * int(name[-1])} "
        return _INLINE.get(name, "\n\n")

    # In Markdown, the HTML's indentation would make code, and its line breaks would part lists.
    text = "\n".join(line.strip() for line in text.splitlines()).replace("\n<li", "<li")
    lines = _ENTITY.sub(_character, _TAG.sub(convert, text)).splitlines()
    return re.sub(r"\n{3,}", "\n\n", "\n".join(line.strip() for line in lines))


def _character(entity: re.Match[str]) -> str:
    character = html.unescape(entity[0])
    return entity[0] if character in "<>*_`[]#\\" else character


def _unquoted(text: str) -> str:
    if len(text) > 6 and text[:3] == text[-3:] == '"""' and '"""' not in text[3:-3]:
        return text[3:-3]
    if len(text) < 2 or text[0] + text[-1] not in _QUOTES:
        return text
    opener, closer, depth = text[0], text[-1], 0
    for mark in re.finditer(f"[{opener}{closer}]", text[1:-1]):
        before, after = text[mark.start()], text[mark.end() + 1]
        if mark[0] in "'’" and before.isalnum() and after.isalnum():
            continue
        opens = mark[0] == opener and (opener != closer or before.isspace() or before in "([")
        depth += 1 if opens else -1
        if depth < 0:  # the first quotation ends before the reply does
            return text
    return text if depth else text[1:-1]


_STEPS = without_thinking, _unfenced, _unboxed, _as_markdown, _unquoted
