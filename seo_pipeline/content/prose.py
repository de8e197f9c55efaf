"""The prose in a model's reply, without what the model wrapped it in."""

import re
import textwrap
from itertools import islice

import orjson

_MOST_LAYERS = 8

_THOUGHTS = r"(?:\w{1,12}:)?(?:think|thinking|thoughts?|reasoning|reflection|scratchpad)"
_OPENS = (
    rf"<{_THOUGHTS}>|\[THINK\](?!\()|◁think▷|<\|begin_of_thought\|>|<\|channel\|>analysis"
    r"|<\|channel>thought"
)
_CLOSES = (
    rf"</{_THOUGHTS}>|\[/THINK\]|◁/think▷|<\|end_of_thought\|>|<\|channel\|>final<\|message\|>"
    r"|<channel\|>"
)
_END_OF_THINKING = re.compile(_CLOSES, re.I)
_CODE_SPAN = r"`[^`\n]+`"
_FENCE = re.compile(r"^[ \t]*+(?:`{3,}+|~{3,}+)(?=[^`\n]*+$)", re.M)
_LANDMARK = re.compile(
    rf"(?P<fence>{_FENCE.pattern})|{_CODE_SPAN}|(?P<opens>{_OPENS})|(?P<closes>{_CLOSES})",
    re.I | re.M,
)
_AFTER_BREAK = re.compile(r"(?:\n {0,3}|[^\n\d][.!?…。！？؟۔।॥][\"”’)*]? {0,2}|\w\d\. ?)\Z")
_AFTER_GAP = re.compile(r"(?:[ \t(「]|\s[\"'“‘*`]+)\Z")
_GOES_ON = re.compile(r"[,.;:)`、。」،؛।]|[\"'”’*]+[\s,.]|[ \t]+[^\W\d_]+")
_NEARBY = 8

_FENCED = re.compile(r"(`{3,}+|~{3,}+)[ \t]*+(?:(\w*+)[ \t\r]*+\n|(?![^\n]*\n))")
_PROSE_LANGUAGES = {"", "markdown", "md", "html", "text", "txt", "plain", "plaintext"}

_BOXES = "html|body|main|div|section|article"
_ATTRIBUTES = r"(?:\s[^<>]*+)?"
_BOX = re.compile(
    rf"<({_BOXES}|span|answer|final_answer|response|output|result|text){_ATTRIBUTES}>", re.I
)
_BLOCKS = f"{_BOXES}|header|footer|p|h[1-6]|ul|ol|dl|table|blockquote"
_VOID = {"br", "hr", "img", "meta", "link"}
_END_IS_OPTIONAL = {"p", "li", "dt", "dd", "tr", "td", "th", "thead", "tbody", "head", "body"}
_ELEMENTS = "|".join(sorted(_VOID | _END_IS_OPTIONAL)) + (
    "|title|style|script|pre|code|kbd|span|strong|b|em|i|u|a|sub|sup|small|mark|abbr|time|del"
)
_HTML_START = re.compile(rf"<(?:!doctype html|!--|(?:{_BLOCKS}|head)[\s>])", re.I)
_TAG = re.compile(
    rf"(?P<code>{_CODE_SPAN})|<!(?:doctype|--)[^<>]*+>"
    rf"|<(?P<closes>/?)(?P<name>{_BLOCKS}|{_ELEMENTS}){_ATTRIBUTES}/?>",
    re.I | re.A,
)
# The converter recurses, and is quadratic in a list's length.
_DEEPEST, _MOST_TAGS = 32, 2000

_QUOTES = ('""', "''", "“”", "‘’", "„“", "„”", "«»", "»«", "「」")


def prose_of(reply: str) -> str:
    """Take off thinking, a fence, HTML and quotes. Ordinary Markdown stays as it is."""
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
    """Drop thinking, even if it lacks a tag at one end. A tag in a sentence or in code stays."""
    kept: list[str] = []
    start = position = fences = 0
    has_opened, may_close = False, True
    all_paired = len(_FENCE.findall(text)) % 2 == 0
    while mark := _LANDMARK.search(text, position):
        position = mark.end()
        if mark.lastgroup == "fence":
            fences += 1
        elif mark.lastgroup == "closes":  # the chat template may have written the opening tag
            in_code = fences % 2 and all_paired
            if not (has_opened or in_code or _is_in_sentence(mark)):
                start, fences, has_opened = position, 0, True
        elif mark.lastgroup == "opens":
            has_opened = True
            before = text[max(start, mark.start() - _NEARBY) : mark.start()]
            is_first = mark.start() - start < _NEARBY and not before.strip()
            if fences % 2 or not (is_first or _AFTER_BREAK.search(before)):
                continue
            if may_close and (end := _end_of_thought(text, position)):
                if is_first or not (_goes_on(mark) and _is_in_sentence(end)):
                    kept.append(text[start : mark.start()])
                    start = end.end()
                position = end.end()
            elif (is_first or before.endswith("\n")) and not _goes_on(mark):
                return "".join([*kept, text[start : mark.start()]])
            else:
                may_close = False
    return "".join([*kept, text[start:]])


def _end_of_thought(text: str, start: int) -> re.Match[str] | None:
    """A thought may speak of its own closing tag."""
    ends = _END_OF_THINKING.finditer(text, start)
    return next((end for end in ends if not (_follows_words(end) and _goes_on(end))), None)


def _is_in_sentence(tag: re.Match[str]) -> bool:
    before, after = tag.string[tag.start() - 1 : tag.start()], tag.string[tag.end() : tag.end() + 1]
    is_unspaced = before.isalpha() and after.isalpha() and not after.isupper()  # as in Japanese
    return is_unspaced or _follows_words(tag) or _goes_on(tag)


def _follows_words(tag: re.Match[str]) -> bool:
    before = tag.string[max(0, tag.start() - _NEARBY) : tag.start()]
    return bool(_AFTER_GAP.search(before)) and not _AFTER_BREAK.search(before)


def _goes_on(tag: re.Match[str]) -> bool:
    """Whether what follows is the rest of a sentence."""
    rest = _GOES_ON.match(tag.string, tag.end())
    if not rest or tag.string.startswith("```", tag.end()):
        return False
    return rest[0].islower() or not rest[0][0].isspace()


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
    """Convert a reply that is HTML from end to end. Markdown with some HTML in it stays."""
    if not _HTML_START.match(text) or not text.endswith(">"):
        return text
    tags = list(islice(_TAG.finditer(text), _MOST_TAGS + 1))
    if len(tags) > _MOST_TAGS or not _is_all_in_elements(text, tags):
        return text
    names = [tag["name"].lower() for tag in tags if tag["name"]]
    if len(names) == 2 and tags[0]["name"] and tags[-1]["name"]:
        inner = text[tags[0].end() : tags[-1].start()]
        if re.fullmatch(f"{_BOXES}|p", names[0]) and "\n" in inner and "&" not in inner:
            return textwrap.dedent(inner)  # Markdown in a wrapper, whose lines matter
    from seo_pipeline.content.prose_html import markdown_of

    parts, start = [], 0
    for tag in tags:
        if not tag["code"]:  # whatever else looks like a tag is text
            parts += [text[start : tag.start()].replace("<", "&lt;"), tag[0]]
            start = tag.end()
    return markdown_of("".join(parts))


def _is_all_in_elements(text: str, tags: list[re.Match[str]]) -> bool:
    within: list[str] = []
    start = 0
    for tag in tags:
        if not within and (tag["code"] or text[start : tag.start()].strip()):
            return False
        start, name = tag.end(), (tag["name"] or "").lower()
        if not name or name in _VOID:
            continue
        if tag["closes"]:
            while within and within[-1] != name and within[-1] in _END_IS_OPTIONAL:
                within.pop()
            if not within or within.pop() != name:
                return False
        elif name not in _END_IS_OPTIONAL or within[-1:] != [name]:
            within.append(name)
            if len(within) > _DEEPEST:
                return False
    return not within and start == len(text)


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


_STEPS = without_thinking, _unfenced, _as_markdown, _unboxed, _unquoted
