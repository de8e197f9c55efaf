"""A place's other names: its code, its people, and its name in another language."""

import re
from functools import cache, lru_cache

import icu

from seo_pipeline.content.checks.claims.evidence import Evidence
from seo_pipeline.content.checks.claims.tokens import keys_in

_CONTINENTS = ("002", "003", "005", "009", "019", "142", "150")
_MAINLANDS = ("Africa", "America", "Asia", "Australia", "Europe")
# ICU has no words for peoples. Those that begin as their country does need no entry.
_ALSO = {
    "AE": "uae emirati",
    "CH": "swiss",
    "CI": "ivory coast ivorian",
    "CY": "cypriot",
    "CZ": "czech republic",
    "DK": "danish dane",
    "ES": "spanish spaniard",
    "FI": "finnish finn",
    "FR": "french",
    "GB": "uk u k britain great british england english scottish welsh",
    "GR": "greek",
    "IE": "irish",
    "NL": "dutch holland",
    "NO": "norwegian",
    "PH": "filipino",
    "PL": "polish",
    "PT": "portuguese",
    "TH": "thai",
    "TR": "turkey turkish",
    "US": "us usa u s america american",
}
_SHORT_NAMES = {"uk": "GB", "usa": "US", "britain": "GB", "england": "GB", "turkey": "TR"}
_STATES = """
    AL Alabama,AK Alaska,AZ Arizona,AR Arkansas,CA California,CO Colorado,CT Connecticut,
    DE Delaware,FL Florida,GA Georgia,HI Hawaii,ID Idaho,IL Illinois,IN Indiana,IA Iowa,KS Kansas,
    KY Kentucky,LA Louisiana,ME Maine,MD Maryland,MA Massachusetts,MI Michigan,MN Minnesota,
    MS Mississippi,MO Missouri,MT Montana,NE Nebraska,NV Nevada,NH New Hampshire,NJ New Jersey,
    NM New Mexico,NY New York,NC North Carolina,ND North Dakota,OH Ohio,OK Oklahoma,OR Oregon,
    PA Pennsylvania,RI Rhode Island,SC South Carolina,SD South Dakota,TN Tennessee,TX Texas,
    UT Utah,VT Vermont,VA Virginia,WA Washington,WV West Virginia,WI Wisconsin,WY Wyoming,
    AB Alberta,BC British Columbia,MB Manitoba,NB New Brunswick,NL Newfoundland Labrador,
    NS Nova Scotia,ON Ontario,QC Quebec,SK Saskatchewan,AF Africa,AS Asia,EU Europe,
    NA North America,OC Oceania,SA South America
"""
_REGIONS = {code: names for code, *names in map(str.split, _STATES.lower().split(","))}
_CODE = re.compile(r"\b[A-Z]{2}\b")


def other_names(evidence: Evidence, language: str) -> set[str]:
    """Words for the countries and states that the facts give by name, code or chief city."""
    codes = set(_CODE.findall(evidence.text))
    words = {word for code in codes for word in _REGIONS.get(code.lower(), ())}
    words.update(code for code, name in _REGIONS.items() if evidence.words.issuperset(name))
    codes.update(code for name, code in _SHORT_NAMES.items() if name in evidence.words)
    codes.update(_cities()[city] for city in _cities().keys() & evidence.words)
    english, local = _countries("en"), _countries(language)
    for code, name in english.items():
        if code in codes or name <= evidence.words or local[code] <= evidence.words:
            words.update(name, local[code], _ALSO.get(code, "").split())
    return words


@cache
def well_known() -> frozenset[str]:
    """The countries, continents and chief cities whose name is one word."""
    countries = (word for name in _countries("en").values() if len(name) == 1 for word in name)
    return frozenset({*countries, *_cities()})


@cache
def _cities() -> dict[str, str]:
    """The country of each city that a time zone is named for."""
    zones = (zone.split("/") for zone in icu.TimeZone.createEnumeration())
    return {
        zone[1].lower(): icu.TimeZone.getRegion("/".join(zone))
        for zone in zones
        if len(zone) == 2 and zone[0] in _MAINLANDS and zone[1].isalpha()
    }


@lru_cache(maxsize=32)
def _countries(language: str) -> dict[str, frozenset[str]]:
    reader = icu.Locale(language)
    return {
        code: frozenset(keys_in(icu.Locale("", code).getDisplayCountry(reader)) or [code])
        for code in (*icu.Locale.getISOCountries(), *_CONTINENTS)
    }
