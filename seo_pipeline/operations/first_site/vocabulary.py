"""What people call their columns. Latin letters are written without accents."""

import re
from functools import cache

from anyascii import anyascii

Words = tuple[str, ...]
"""The earlier a word, the more it says."""


def _words(text: str) -> Words:
    return tuple(text.split())


KEY = _words(
    "id key uuid guid sku handle ident identifier slug isbn code ref reference ean gtin upc asin "
    "doi iata icao iso fips symbol ticker codigo codice kod identifiant код артикул "
    "コード 番号 编号 代码 번호 코드"
)
NUMBERING = _words("no nr num number nummer numero номер")
"""These name a key only as a header's last word: `Part No.`, but not `No. of rooms`."""
JOINED_ID = re.compile(r"(?!(?:[abklmr]|sol|vo|hum|flu)id\Z)\w+(?<!pa|.b|ac|gr|al|qu)id")
"""As in `userid`, but not in `prepaid` or `invalid`."""
ROW_PLACE = _words("rank ranking index row rownames position pos order unnamed rang platz место")
SERIAL = _words("s sr sl serial lfd")
CONTACT = _words(
    "phone telephone tel telefon telefono fax mobile email mail zip zipcode postcode postal plz "
    "address addresse adresse street strasse direccion version 住所 地址"
)
NAME = _words(
    "name title label headline nom nombre nome titel titre titulo titolo naam navn namn nimi nazwa "
    "nazev bezeichnung название наименование имя 名称 名前 名 タイトル 标题 이름 명"
)
THING = _words(
    "product item company business organization organisation shop store restaurant hotel school "
    "college university "
    "station place model species recipe book film movie song question term word keyword service "
    "event player person produkt artikel firma city town ville stadt ort ciudad county country"
)
"""A column that is named for the things that it lists."""
SUMMARY = _words(
    "description summary body abstract overview synopsis excerpt bio about content text desc "
    "answer beschreibung descripcion descricao descrizione описание 説明 描述"
)
CATEGORY = _words(
    "category kategorie categorie categoria kategoria genre type kind group class cuisine "
    "department sector industry collection section series division award league party order family "
    "typ tipo kategorien gruppe groupe grupo art brand manufacturer make vendor категория тип "
    "カテゴリ 種類 分類 类别 类型"
)
PLACE = _words(
    "state province region country continent county borough district neighborhood neighbourhood "
    "city town area origin bundesland land pays pais departement provincia ville stadt ort ciudad "
    "регион город 都道府県 省"
)
NO_CATEGORY = _words(
    "status sex gender race currency unit policy tracker flag timezone tz option variant size "
    "color colour updated created visibility tax stock availability birth birthplace"
)
TAGS = _words(
    "tags keywords categories genres topics labels themes cuisines types amenities features "
    "skills tag category genre type kategorien schlagworte etiquetas теги タグ 标签"
)
IMAGE = _words(
    "image images img photo photos picture poster cover thumbnail logo avatar icon bild foto imagen"
)
PRICE = _words("price cost fare fee preis prix precio prezzo")
AMOUNT = PRICE + _words(
    "amount total sum count quantity qty population pop sales revenue salary score rating votes "
    "weight height length area age stock value"
)
PART = _words(
    "track platform season episode volume issue part chapter round month quarter week day"
)
"""A small number under such a header counts the parts of something, and is no amount."""
YEAR = _words("year jahr annee ano anno год 年")
SINCE = _words("founded established built born died opened released")
PUBLISHED = _words("published veroffentlicht publie publicado pubblicato gepubliceerd")
DATE = _words("date datum fecha дата 日付 日期")
LATITUDE = _words("latitude lat breitengrad latitud широта 緯度 纬度")
LONGITUDE = _words("longitude lon lng long laengengrad langengrad longitud долгота 経度 经度")
SECRET = _words("password passwd passwort secret apikey ssn iban")
PAIRS = (
    (_words("first given firstname forename vorname prenom"),
     _words("last family lastname surname nachname nom"), " "),
    (_words("make manufacturer"), _words("model"), " "),
    (_words("home"), _words("away"), " – "),
    (_words("origin from"), _words("destination to"), " – "),
)  # fmt: skip
"""Two columns that name a row together, and what goes between them."""

_LATIN = re.compile(r"[\xc0-\u024f]")
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")
_SHORTEST_ENDING, _SHORTEST_START = 4, 7


@cache
def words_in(header: str) -> Words:
    plain = _LATIN.sub(lambda letter: anyascii(letter[0]), header)
    return tuple(re.findall(r"[^\W\d_]+", _HUMP.sub(" ", plain).lower()))


def match(header: str, words: Words) -> float:
    """Return 0 if it has none of the words, over 1 if it is just one of them, or else between."""
    own = words_in(header)
    for at, word in enumerate(words):
        if own == (word,):
            return 2 - at / len(words)
    for at, word in enumerate(words):
        # A word may be part of a compound, as in Produktname, unless it is too short to tell.
        can_end = len(word) >= _SHORTEST_ENDING or not word.isascii()
        can_start = len(word) >= _SHORTEST_START
        ends, starts = own and own[-1].endswith(word), own and own[0].startswith(word)
        if word in own or (can_end and ends) or (can_start and starts):
            return 1 - at / len(words)
    return 0


def label_of(header: str) -> str:
    """Return a header as a reader would like to see it."""
    words = re.sub(r"_+|(?<=\w\w)\.(?=\w\w)|(?<=[a-z]{2})(?=[A-Z][a-z])", " ", header).split()
    text = " ".join(words) or header
    return text if text[1:2].isupper() else text[0].upper() + text[1:]
