"""A small site of countries and cities in four languages, with gaps in its translations."""

import csv
import io

from seo_pipeline_tests.support.projects import TestProject

LANGUAGES = ("en", "de", "ja", "ar")

_COUNTRIES = {
    "Germany": ("Deutschland", "ドイツ", "ألمانيا"),
    "Japan": ("Japan", "日本", "اليابان"),
    "Egypt": ("Ägypten", "", "مصر"),
}
_CITIES = """\
id,country,population,name,name_de,name_ja,name_ar
1,Germany,1512491,Munich,München,ミュンヘン,ميونخ
2,Germany,1084831,Cologne,Köln,,كولونيا
3,Japan,14047594,Tokyo,Tokio,東京,طوكيو
4,Japan,1463723,Kyoto,,京都,
5,Egypt,10100166,Cairo,Kairo,,القاهرة
6,Egypt,422407,Luxor,,,
"""
_SUMMARIES = {
    "Munich": (
        "The capital of Bavaria lies on the Isar, north of the Alps.",
        "Die Hauptstadt Bayerns liegt an der Isar, nördlich der Alpen.",
        "バイエルン州の州都で、アルプスの北、イーザル川のほとりにあります。",
        "تقع عاصمة بافاريا على نهر إيزار شمال جبال الألب.",
    ),
    "Cologne": (
        "A city on the Rhine, known for its cathedral and its carnival.",
        "Eine Stadt am Rhein, bekannt für ihren Dom und den Karneval.",
        "",
        "",
    ),
    "Tokyo": (
        "The capital of Japan grew from a fishing village called Edo.",
        "Die Hauptstadt Japans entstand aus einem Fischerdorf namens Edo.",
        "日本の首都で、江戸という漁村から発展しました。",
        "نشأت عاصمة اليابان من قرية صيد اسمها إيدو.",
    ),
    "Kyoto": (
        "The emperors lived among its temples for over a thousand years.",
        "",
        "千年以上にわたって都が置かれた、寺社の多い街です。",
        "",
    ),
    "Cairo": (
        "The largest city on the Nile stands beside the pyramids of Giza.",
        "Die größte Stadt am Nil liegt neben den Pyramiden von Gizeh.",
        "",
        "أكبر مدينة على نهر النيل، وتقع بجوار أهرامات الجيزة.",
    ),
    "Luxor": ("Ancient Thebes faces the Valley of the Kings across the river.", "", "", ""),
}


class Atlas(TestProject):
    """Saved when made, and by `set` and `drop`. For `driver`, return one from a `project` fixture.

    Tokyo is `city/3` at `/japan/tokyo/`, and in German `city/3@de` at `/de/japan/tokio/`.

    | Page                               | Languages   |
    | Germany, Japan, 1 Munich, 3 Tokyo  | en de ja ar |
    | Egypt, 2 Cologne, 5 Cairo          | en de ar    | Cologne's Arabic summary falls back
    | 4 Kyoto                            | en ja       |
    | 6 Luxor                            | en          |
    """

    def __init__(self, directory):
        super().__init__(directory)
        self.rows = list(csv.DictReader(io.StringIO(_CITIES)))
        for row in self.rows:
            row |= _cells("country", (row["country"], *_COUNTRIES[row["country"]]))
            row |= _cells("summary", _SUMMARIES[row["name"]])
        self.config = {
            "name": "atlas",
            "base_url": "https://atlas.example",
            "title": "City Atlas",
            "language": "en",
            "locales": {
                "de": {"prefix": "/de", "title": "Städteatlas"},
                "ja": {"prefix": "/ja", "title": "都市地図帳"},
                "ar": {"prefix": "/ar", "title": "أطلس المدن"},
            },
            "page_types": {
                "country": {
                    "source": "towns.csv",
                    "group_by": "country",
                    "localized": ["country"],
                    "require": ["country"],
                    "url": "/{{ row.country | slug }}/",
                    "title": "{{ row.country }}",
                    "description": "{{ row.country }} – {{ site.title }}",
                    "template": "templates/country.html",
                    "review": "none",
                },
                "city": {
                    "source": "towns.csv",
                    "key": "id",
                    "columns": {"population": "integer"},
                    "localized": ["name", "summary"],
                    "require": ["name"],
                    "parent": {"type": "country", "column": "country"},
                    "url": "{{ parent.url }}{{ row.name | slug }}/",
                    "title": "{{ row.name }}",
                    "description": "{{ row.name }}: {{ row.summary }}",
                    "template": "templates/city.html",
                    "review": "none",
                },
            },
        }
        self.write("templates/country.html", "<h1>{{ row.country }}</h1><p>{{ site.title }}</p>")
        self.write(
            "templates/city.html",
            "<h1>{{ row.name }}</h1><p>{{ row.summary }}</p><p>{{ row.population }}</p>",
        )
        self.save()

    def row(self, name):
        """Return a city's row, by its English name."""
        return next(row for row in self.rows if row["name"] == name)

    def set(self, city, **cells):
        self.row(city).update(cells)
        self.save()

    def drop(self, city):
        self.rows.remove(row := self.row(city))
        self.save()
        return row


def _cells(column, texts):
    names = (column, *(f"{column}_{language}" for language in LANGUAGES[1:]))
    return dict(zip(names, texts, strict=True))
