"""Which rules are sound in which language."""

from seo_pipeline.content.checks.claims import english
from seo_pipeline.content.checks.claims.tokens import Word, word_set

# They give capitals only to names, and hardly inflect them.
CAPITALISE_NAMES = word_set("ca da es fr gl id it ms nb nl nn no pt sv")
_FOREIGN = word_set("""
    der die das und ist im mit von ein eine den dem für zum zur auf bei sich hat liegt le la les
    et est du des une dans sur avec au el los las y es en con por para una del il di che è della
    um uma em com não het een van voor och är att på og er av jest się na je ja ve bir yang dan de
""")
_ALSO_FOREIGN = word_set("a an am in is i on no so to do me was also for at as of by")
# These two give capitals to more than names. No language of CAPITALISE_NAMES uses these words.
_GERMAN_OR_ENGLISH = word_set("""
    und ist im eine einer einem einen eines für zum zur auf bei sich liegt wird wurde nicht auch
    aus nach über gibt bietet the and with which from its this
""")
_TELLING_SHARE = 0.08
_ENOUGH_WORDS = 5
_LAST_LATIN_LETTER = "\u024f"


def is_german_or_english(words: list[Word]) -> bool:
    return sum(word.text in _GERMAN_OR_ENGLISH for word in words) > len(words) * _TELLING_SHARE


def is_foreign(words: list[Word], known: set[str]) -> bool:
    """Whether words are evidently not English. Those of the facts say nothing either way."""
    keys = [word.text.lower() for word in words if word.key not in known and not word.is_number]
    english_words = sum(english.is_common(key) and key not in _ALSO_FOREIGN for key in keys)
    small = [word.text for word in words if word.text.islower() and word.key not in known]
    other_script = sum(key[0] > _LAST_LATIN_LETTER for key in keys)
    grammar = sum(word.key in english.GRAMMAR for word in words)
    foreign = sum(word.text in _FOREIGN for word in words)
    if foreign > max(english_words, grammar) or other_script * 2 > len(keys):
        return True
    return not english_words and len(small) >= _ENOUGH_WORDS and grammar * 3 < len(small)
