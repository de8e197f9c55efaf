"""Finds where a model, in English, declined its task or spoke to whoever prompted it."""

import re

_FLAGS = re.IGNORECASE | re.MULTILINE | re.VERBOSE
_REFUSAL = re.compile(
    r"""
    \bI(?:\ am|'m)?\ (?:really\ |simply\ )?
        (?:can't|cannot|can\ not|won't|will\ not|unable\ to|not\ able\ to|must\ decline\ to)
        \ (?:be\ able\ to\ )?
        (?:help(?!\ but|\ \w+ing)|assist|comply|fulfil+|provide|write|generate|create|produce
          |complete|answer|verify|browse|access|do\ (?:that|this)|continue|proceed)\b
    |\bI\ (?:do\ not|don't)\ have\ (?:\w+\ ){0,3}(?:information|access|data|details|context)\b
    |\bI\ (?:could\ not|couldn't|cannot|can't)\ find\ (?:\w+\ ){0,2}(?:information|data|details)\b
    |\bI\ (?:must|have\ to)\ (?:respectfully\ )?(?:decline|refuse)\b
    |\A\W*(?:I'm\ sorry|I\ am\ sorry|I\ apologi[sz]e|Sorry|Unfortunately),?\ (?:but\ )?I\b
    |\b(?:against|violates?)\ my\ (?:\w+\ )?(?:guidelines|polic(?:y|ies))\b
    |^\W*(?:(?:could|can)\ you\ (?:please\ )?|please\ )(?:provide|share|give\ me)
        \ (?:\w+\ ){0,2}(?:information|details|context|data)\ (?:about|on|so)\b
    """,
    _FLAGS,
)
_WORK = r"""(?:paragraph|intro(?:duction)?|description|draft|version|text|copy|rewrite|summary
    |section|content|article|blurb|overview)"""
_CHATTER = re.compile(
    rf"""
    \A\W*(?:sure(?:\ thing)?|certainly|of\ course|absolutely|okay|ok|got\ it|great\ question)
        (?:!|[,.:]\s+(?:here|I\b|let\ me|below))
    |\A\W*(?:here(?:'s|\ is)|below\ is)\ (?:an?|the|your)\b[^\n.]{{0,60}}\b{_WORK}\b[^\n]{{0,120}}:
    |\bas\ an?\ (?:AI(?:\ assistant|\ model)?,|(?:AI\ |large\ )?language\ model)
    |\bI(?:'m|\ am)\ (?:just\ )?an?\ (?:AI|(?:large\ )?language\ model)\b
    |\bmy\ (?:last\ )?(?:knowledge\ (?:cut-?off|update)|training\ data)\b
    |\blet\ me\ know\ if\b|\bI\ hope\ (?:this|that)\ helps\b|^\W*hope\ (?:this|that)\ helps\b
    |\b(?:would\ you\ like|do\ you\ want)\ me\ to\b|\bI(?:'d|\ would)\ be\ (?:happy|glad)\ to\b
    |\bfeel\ free\ to\ (?:adjust|edit|modify|tweak)\ (?:it|this|the\ {_WORK})\b
    |\bbased\ on\ the\ (?:(?:information|data|details|facts)\ (?:you\ )?provided|provided\ \w+)
    |\bword\ count:|</?think(?:ing)?>|<\|\w+\|>|\[/?INST\]|^(?:assistant|user):
    """,
    _FLAGS,
)
_QUOTED = re.compile(r'"[^"\n]*"|“[^”\n]*”')


def refusals_in(text: str) -> list[str]:
    """Return the words in which a model talks about its task, if there are any."""
    return _matches(_REFUSAL, text)


def chatter_in(text: str) -> list[str]:
    return _matches(_CHATTER, text)


def _matches(pattern: re.Pattern[str], text: str) -> list[str]:
    text = text.replace("’", "'").strip()
    # People whom the text quotes may say anything.
    own = text if _QUOTED.fullmatch(text) else _QUOTED.sub("…", text)
    return [match[0].strip() for match in pattern.finditer(own)]
