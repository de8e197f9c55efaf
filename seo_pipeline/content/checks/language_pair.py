"""Tells text in one known language from text in another, by its script or its commonest words.

It needs five words. Where the script says nothing, the first language must be in `_COMMONEST`.
"""

import re

import icu

from seo_pipeline.config.language_codes import primary
from seo_pipeline.content.checks.words import words_of
from seo_pipeline.content.locales.languages import script_of

_NORWEGIAN = "og i er en et ei den det som på med til av for har fra ikke seg ved ligger"
_COMMONEST = {
    "ar": "في من على إلى التي الذي عن مع هي هو هذه هذا أن كما وهي وهو",
    "cs": "a je v se na s z do o který která které pro jsou má ve ze také jako to od by",
    "da": "og i er en et den det som på med til af for har fra ikke sig ved ligger at",
    "de": "der die das und ist in im mit von ein eine den dem des für zu auf am an hat sind was",
    "en": "the and of is a an in to with for on it its has are from by that this at as was which",
    "es": "el la los las de del y en es un una con por para que se su al a más está tiene",
    "fa": "و در از به که این با است را برای آن یک دارد",
    "fi": "ja on se että ei oli ovat sekä myös joka jossa sen kuin tai sijaitsee",
    "fr": "le la les de des du et est un une en dans à au avec pour sur par qui que il a se on",
    "hi": "है हैं का की के में और से को पर यह एक लिए",
    "id": "dan yang di dengan untuk dari ini adalah ke pada dalam memiliki sebuah",
    "it": "il lo la le gli di del della e è un una in con per che si a da al nel ha sono",
    "ja": "の は を に が と で です ます から",
    "nb": _NORWEGIAN,
    "nl": "de het een en van is in op met voor aan te dat die zijn heeft door of was",
    "nn": _NORWEGIAN,
    "no": _NORWEGIAN,
    "pl": "i w na z jest się do to o a oraz od przez dla nie który która ma są",
    "pt": "o a os as de do da dos das e é em no na um uma com para por que se tem",
    "ro": "și în de la este cu un o a al din pe care pentru are se sunt",
    "ru": "и в на с из по это что для от к как его является также или",
    "sv": "och i är en ett den det som på med till av för har från inte sig vid ligger att",
    "tr": "ve bir bu ile için de da olarak olan en çok daha yer alan",
    "uk": "і в у на з із це що для від до як його є та також або",
    "zh": "的 是 在 和 了 有 与 與 为 為 于 於 也 这 這 位于 位於",
}
_IN_UNICODE = {"Hans": "Hani", "Hant": "Hani", "Jpan": "Hani Hira Kana", "Kore": "Hang Hani"}
"""Unicode files the letters of these ways of writing under other scripts."""
_FEWEST_WORDS, _FEWEST_SIGNS = 5, 2
_SHARE_OF_COMMONEST, _SHARE_OF_SCRIPT = 0.12, 0.4


class LanguagePair:
    def __init__(self, first: str, second: str) -> None:
        # Latin letters say nothing, since every language writes names and codes in them.
        scripts = _scripts(first) - _scripts(second) - {"Latn"}
        letters = icu.UnicodeSet(f"[{''.join(f'[:{name}:]' for name in scripts)}]")
        ranges = "".join(f"{start}-{end}" for start, end in letters.ranges())
        self._in_script = re.compile(f"[{ranges}][^ ]*") if ranges else None
        ours, theirs = _commonest(first), _commonest(second)
        if not theirs:  # any short word may be its own too, as "a" and "is" are in Hungarian
            ours = {word for word in ours if len(word) > 2}
        self._ours, self._theirs = ours - theirs, theirs - ours

    def has_signs_of_first(self, words: list[bytes]) -> bool:
        """Without them, no part of these words `is_first`."""
        return len(set(self._signs(words))) >= _FEWEST_SIGNS

    def is_first(self, words: list[bytes]) -> bool:
        """Whether words are evidently in the first language. A few never are."""
        if len(words) < _FEWEST_WORDS or not self.has_signs_of_first(words):
            return False
        share = _SHARE_OF_SCRIPT if self._in_script else _SHARE_OF_COMMONEST
        against = sum(map(self._theirs.__contains__, words))
        return len(self._signs(words)) > max(share * len(words), 2 * against)

    def _signs(self, words: list[bytes]) -> list[object]:
        if self._in_script:
            return self._in_script.findall(b" ".join(words).decode())
        return list(filter(self._ours.__contains__, words))


def _scripts(language: str) -> set[str]:
    script = script_of(language)
    names = _IN_UNICODE.get(script, script).split()
    # Babel may know a script that is newer than ICU.
    return {name for name in names if icu.Char.getPropertyValueEnum(icu.UProperty.SCRIPT, name) > 0}


def _commonest(language: str) -> set[bytes]:
    return set(words_of(_COMMONEST.get(primary(language), ""), by_dictionary=True))
