"""`model_refusal` and `model_chatter`: a model declined its task, or spoke to whoever prompted it.

Words in quotation marks are passed over. The phrases in languages other than English are
model-written, and how well they do is not measured.
"""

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
# In other languages, only the stock phrases: an apology that opens a refusal, and "as an AI".
_LOCAL_REFUSALS = {
    "de": r"\A\W*(?:es\ tut\ mir\ leid|entschuldigung|leider)\b.{0,30}\b(?:ich\ kann|kann\ ich)\b",
    "es": r"\A\W*lo\ siento\b.{0,30}\bno\ puedo\b",
    "fr": r"\A\W*(?:je\ suis\ )?désolée?\b.{0,30}\bje\ ne\ peux\b",
    "it": r"\A\W*mi\ dispiace\b.{0,30}\bnon\ posso\b",
    "pt": r"\A\W*(?:desculpe|sinto\ muito|lamento)\b.{0,30}\bnão\ posso\b",
    "ar": r"\A\W*(?:أنا\ )?(?:آسف|عذر|أعتذر).{0,30}لا\ (?:يمكنني|أستطيع)",
    "hi": r"\A\W*(?:मुझे\ खेद|क्षमा|मा[फफ़]).{0,30}मैं.{0,60}नहीं.{0,12}सकत[ाी]",
    "ja": r"\A\W*申し訳(?:ありません|ございません).{0,60}?(?:できません|かねます)",
    "th": r"\A\W*ขอ(?:อภัย|โทษ).{0,20}(?:ฉัน|ผม)ไม่สามารถ",
    "zh": r"\A\W*(?:很|非常)?(?:抱歉|[对對]不起).{0,10}我(?:[无無]法|不能)",
}
_LOCAL_CHATTER = {
    "de": r"\A\W*(?:gerne?|natürlich|klar)[!,.]\ hier\ ist\b"
    r"|\bals\ KI(?:-\w+)?\ (?:kann|habe)\ ich\b",
    "es": r"\A\W*(?:claro|por\ supuesto)[!,.]\ aquí\ tienes\b|\bcomo\ modelo\ de\ lenguaje,",
    "fr": r"\A\W*bien\ sûr\s?[!,.]\ voici\b|\ben\ tant\ qu'IA,",
    "it": r"\A\W*cert(?:o|amente)[!,.]\ ecco\b|\bcome\ modello\ linguistico,",
    "pt": r"\A\W*claro[!,.]\ aqui\ está\b|\bcomo\ (?:um\ )?modelo\ de\ linguagem,",
    "ar": r"\A\W*(?:بالتأكيد|بالطبع)[!،.]\ إليك|بصفتي\ نموذج",
    "hi": r"\A\W*(?:ज़?रूर|बिल्कुल)[!,]\ (?:यहाँ|यहां|यह\ रहा)|भाषा\ मॉडल\ के\ रूप\ में,?\ मैं",
    "ja": r"\A\W*(?:はい、)?(?:承知(?:いた)?しました|かしこまりました)|言語モデルとして、私",
    "th": r"\A\W*(?:ได้เลย|แน่นอน)(?:ครับ|ค่ะ)?!?\ นี่คือ|ในฐานะโมเดลภาษา",
    "zh": r"\A\W*(?:好的|[当當]然(?:可以)?)[，！。]以下是"
    r"|作[为為](?:一[个個])?(?:AI|人工智能)(?:[语語]言模型|助手)?，我",
}
_QUOTED = re.compile(r'"[^"\n]*"|“[^”\n]*”')


def refusals_in(text: str) -> list[str]:
    """Return the words in which a model talks about its task, if there are any."""
    return _matches(_REFUSAL, text)


def chatter_in(text: str) -> list[str]:
    return _matches(_CHATTER, text)


def local_refusals_in(text: str, language: str) -> list[str]:
    return _local_matches(_LOCAL_REFUSALS.get(language), text)


def local_chatter_in(text: str, language: str) -> list[str]:
    return _local_matches(_LOCAL_CHATTER.get(language), text)


def _local_matches(pattern: str | None, text: str) -> list[str]:
    return _matches(re.compile(pattern, _FLAGS), text) if pattern else []


def _matches(pattern: re.Pattern[str], text: str) -> list[str]:
    text = text.replace("’", "'").strip()
    # People whom the text quotes may say anything.
    own = text if _QUOTED.fullmatch(text) else _QUOTED.sub("…", text)
    return [match[0].strip() for match in pattern.finditer(own)]
