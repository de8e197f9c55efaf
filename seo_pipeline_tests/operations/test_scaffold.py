"""A first site for a user's own table."""

import gzip
import json
import re
from html import escape, unescape

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from seo_pipeline.config.bundled import example_directory
from seo_pipeline.domain.errors import InputError
from seo_pipeline.operations.first_site.choices import Choices
from seo_pipeline.operations.first_site.outline import outline
from seo_pipeline.operations.first_site.scaffold import write_site_for
from seo_pipeline_tests.support.driver import Driver
from seo_pipeline_tests.support.tables import FORMS

PRODUCTS = """\
Handle,Title,Body (HTML),Type,Tags,Status,Option1 Name,Option1 Value,Variant Price,Image Src
stone-jug,Jug,<h1>A <b>big</b> jug</h1><script>x()</script>,\
Pots,"Red, Stone",active,Size,S,9.5,https://a.example/2.jpg
stone-jug,,,,,,,L,12,https://a.example/1.jpg
stone-jug,,,,,,,,,https://a.example/3.jpg
pan,Pan,<p>A pan.</p>,Pots,Red,active,Title,Default Title,20,
mat,Mat,,Rugs,"Red, Wool",active,Title,Default Title,5,
rug,Rug,,Rugs,Wool,active,Title,Default Title,6,
loom,Loom,,Rugs,Wool,draft,Size,S,70,
loom,,,,,,,L,90,
"""
TOWNS = [
    [
        f"T{n}",
        f"Town {'abcdefghi'[n]}",
        "Fen" if n < 5 else "Wold",
        f"${n}.50",
        f"{n}5%",
        52 + n / 10,
        0.5,
    ]
    for n in range(9)
]
TOWN_HEADER = ["ref", "town name", "area name", "fee", "tax", "lat", "lng"]


def names(columns):
    return " ".join(column.name for column in columns if column)


def chosen(folder, text, **choices):
    (folder / "t.csv").write_text(text.replace(" / ", "\n"))
    return outline(folder / "t.csv", Choices(**choices))


def built(file, **choices):
    """Return each page's HTML by its path."""
    site = file.parent / "site"
    write_site_for(file, site, Choices(**choices))
    driver = Driver(site)
    assert not driver.run().summary.problems
    assert set(driver.statuses()) <= {"succeeded"}
    driver.close()
    pages = (site / "public").rglob("index.html")
    return {own.parent.relative_to(site / "public").as_posix(): own.read_text() for own in pages}


def built_from(folder, name, text, **choices):
    (folder / name).write_text(text)
    return built(folder / name, **choices)


def titles(pages):
    return {path: unescape(re.search("<title>(.*?)<", html)[1]) for path, html in pages.items()}


@pytest.mark.parametrize(
    ("text", "key", "name", "is_safe"),
    [
        ("Price,Product Name,SKU / 1.5,Nut,A1 / 2.5,Bolt,A2", "SKU", "Product Name", True),
        ("name,ndb_no,fat / Nut,01001,5 / Egg,01002,7", "ndb_no", "name", True),
        ("name,Part No. / Nut,1 / Nut,2", "Part No.", "name", True),
        ("name,No. of rooms / Inn,1 / Hut,2", "name", "name", False),
        ("name,postcode / Inn,N1 2AB / Hut,N2 3CD", "name", "name", False),
        ("id,name,product / 1,,Nut / 2,,Bolt", "id", "product", True),
        (
            "id,photo,item / 1,https://a.example/1.jpg,Nut / 2,https://a.example/2.jpg,Nut",
            "id",
            "item",
            True,
        ),
        (
            "First name,Last name,age / Al,Roe,3 / Al,Poe,4",
            "First name Last name",
            "First name Last name",
            False,
        ),
        ("Pts,Team / 87,Ely / 80,Rye", "Team", "Team", False),
        ("S.No,College,City / 1,Kings,Ely / 2,Queens,Rye", "College", "College", False),
        ("id,title / 1,Nut / 1,Bolt", "title", "title", False),
        (
            "service,city,fee / Roofs,Ely,1.5 / Roofs,Rye,2.5 / Taps,Ely,3.5",
            "service city",
            "service",
            False,
        ),
        (
            "city,state,people / Salem,OR,177 / Salem,MA,44 / Austin,TX,99",
            "city state",
            "city",
            False,
        ),
        ("land,year,sum / Peru,2020,5 / Peru,2021,6 / Chad,2020,7", "land year", "land", False),
        ("day,rain / 2024-01-01,1.5 / 2024-01-02,0", "day", "day", True),
        (
            "stop,line,track,name,fare / 1,A,1,Mo,5 / 1,A,2,Mo,6 / 1,B,1,Mo,7 / 2,A,1,Mo,8",
            "stop line track",
            "name",
            False,
        ),
        ("name,lat,lon / Ely,52.4,0.2 / Ely,39.2,-114.9", "name lat lon", "name", False),
        ("Sales / 2024 rank,name,city / 1,Nut,Ely / 2,Bolt,Rye", "name", "name", False),
        ("By,Ann / On,2024-01-01 /  / id,name,city / 1,Nut,Ely / 2,Bolt,Rye", "id", "name", True),
        (
            "A,title,in,,cells / more,,,, / id,name,a,b,c / 1,Nut,x,y,z / 2,Pin,x,y,z",
            "id",
            "name",
            True,
        ),
        ("id,name, / A,Nut,old / B,Bolt,new / C,Tap,new / D,Cap,", "id", "name", True),
        (
            "Artikelnummer;Bezeichnung;Preis / 17;Mutter;1,5 / 18;Niete;2,5",
            "Artikelnummer",
            "Bezeichnung",
            True,
        ),
        ("name,code / ", "code", "name", True),
    ],
)
def test_the_key_and_the_name_are_found(tmp_path, text, key, name, is_safe):
    found = chosen(tmp_path, text)
    assert (names(found.identity.columns), names(found.name.parts)) == (key, name)
    assert (found.identity.is_safe, found.identity.is_grouped) == (is_safe, False)


def test_the_sample_gets_a_key_a_name_and_neighbours():
    found = outline(example_directory() / "airports.csv", Choices())
    assert names([*found.identity.columns, *found.name.parts]) == "id name"
    assert names(found.position) == "latitude_deg longitude_deg"


def test_types_are_given_only_where_nothing_is_lost(tmp_path):
    text = (
        "id,name,zip,size,price,mixed,opened,unsure,part,dial,staff,land / "
        "1,Inn,00417,3,$5,$5,25/01/2024,01/02/2024,1.10,+1,NA,FR / "
        "2,Hut,12345,4,$6.5,€5,01/02/2024,03/04/2024,1.1,+33,4,DE"
    )
    found = chosen(tmp_path, text)
    assert found.types == {
        "size": "number",
        "price": "number",
        "opened": "date",
        "staff": "number",
    }
    assert "day_first" in found.doubts["unsure"]
    assert "empty" not in chosen(tmp_path, text.replace("FR", "NA")).reading.settings


def test_a_spreadsheets_serial_dates_and_errors_are_understood(tmp_path):
    found = chosen(tmp_path, "id,name,opened,share / 1,Inn,44448,#DIV/0! / 2,Hut,36000,0.5")
    assert found.types == {"opened": "date", "share": "number"}


def test_only_like_rows_share_a_page(tmp_path):
    text = (
        "county,item_name,cost\nEly,Tent,120\nEly,Tent,120\nEly,Tent,7\nRye,Tent,120\nRye,Lamp,120"
    )
    pages = built_from(tmp_path, "t.csv", text)
    assert titles(pages) == {
        ".": "T", "tent-ely": "Tent (Ely)", "tent-rye": "Tent (Rye)", "lamp-rye": "Lamp (Rye)"
    }  # fmt: skip
    assert re.findall(r"<td>(\d+)", pages["tent-ely"]) == ["120", "120", "7"]


def test_a_shops_export_gives_a_page_for_each_product_on_sale(tmp_path):
    pages = built_from(tmp_path, "shop.csv", PRODUCTS)
    assert titles(pages) == {
        ".": "Shop", "stone-jug": "Jug", "pan": "Pan", "mat": "Mat", "rug": "Rug",
        "type/pots": "Type: Pots", "type/rugs": "Type: Rugs",
        "tags/red": "Tags: Red", "tags/stone": "Tags: Stone", "tags/wool": "Tags: Wool",
    }  # fmt: skip
    jug = pages["stone-jug"]
    assert re.findall("<t[dh]>(.+?)<", jug) == ["Size", "Price", "S", "9.50", "L", "12.00"]
    assert ("<h2>A <b>big</b> jug</h2>" in jug, "x()" in jug.partition("<main")[2]) == (True, False)
    assert jug.count("<img") == 3
    assert 'property="og:image" content="https://a.example/2.jpg"' in jug
    assert "Default Title" not in pages["pan"]
    assert ('href="/rug/"' in pages["tags/wool"], "Loom" in pages["tags/wool"]) == (True, False)


def test_a_product_that_the_shop_takes_back_goes_with_its_variants(tmp_path):
    built_from(tmp_path, "shop.csv", PRODUCTS)
    (tmp_path / "site/shop.csv").write_text(PRODUCTS.replace('Stone",active', 'Stone",draft'))
    driver = Driver(tmp_path / "site")
    driver.run()
    driver.close()
    assert not (tmp_path / "site/public/stone-jug/index.html").exists()


def test_what_an_export_keeps_private_is_not_published(tmp_path):
    text = """\
ID,Type,Name,Published,Status,slug,Download 1 URL,password,Regular price
1,"simple, downloadable",It&#8217;s a map,1,publish,map,https://a.example/paid.zip,hush,5
2,"variation, virtual",Map in red,1,publish,red,,,5
3,simple,Globe,-1,publish,globe,,,5
4,simple,Atlas,1,private,atlas,,,5
"""
    pages = built_from(tmp_path, "t.csv", text)
    assert titles(pages) == {".": "T", "map": "It’s a map"}
    assert not re.search("paid|hush", pages["map"])


def test_only_the_few_pages_that_share_a_name_say_more(tmp_path):
    films = "".join(f"f{n},Film {chr(97 + n)},{1990 + n}\n" for n in range(20))
    found = titles(built_from(tmp_path, "t.csv", f"id,title,year\n{films}g,Film a,2021"))
    assert (found["film-b"], found["film-a"]) == ("Film b", "Film a (1990)")
    assert "Film a (2021)" in found.values()


def test_a_word_for_no_value_is_not_taken_where_it_is_also_a_name(tmp_path):
    text = "id,province,gdp / 1,Loei,5 / 2,Nan,NaN / 3,Tak,-"
    assert chosen(tmp_path, text).reading.settings == {"empty": ("-",)}


def test_variants_that_repeat_their_product_share_its_page(tmp_path):
    text = "sku,product_id,name,size / A1,7,Cap,S / A2,7,Cap,L / B1,8,Tee,S"
    identity = chosen(tmp_path, text).identity
    assert (names(identity.columns), identity.is_grouped) == ("product_id", True)


def test_nested_json_is_named_by_its_own_names(tmp_path):
    lands = [
        {"name": {"official": f"Republic of {n}", "common": n}, "cca2": n[:2].upper()}
        for n in ("Chile", "Peru")
    ]
    document = {"links": [{"rel": "self"}], "data": {"items": lands}}
    file = tmp_path / "lands.json.gz"
    file.write_bytes(gzip.compress(json.dumps(document).encode()))
    assert titles(built(file)) == {".": "Lands", "chile": "Chile", "peru": "Peru"}


@pytest.mark.parametrize("suffix", ["json", "geojson"])
def test_features_get_their_names_and_their_neighbours(tmp_path, suffix):
    places = {"Mill Museum": [-1.5, 53.8], "Clock Museum": [-1.5, 53.9]}
    features = [
        {"type": "Feature", "properties": {"name": name}, "geometry": {"coordinates": at}}
        for name, at in places.items()
    ]
    pages = built_from(tmp_path, f"t.{suffix}", json.dumps({"features": features}))
    assert '<a href="/clock-museum/">Clock Museum</a>, 11.1 km' in pages["mill-museum"]


@pytest.mark.slow
def test_each_form_of_a_table_gives_the_same_site(tmp_path):
    sites = []
    for form in ("csv", "xlsx", "json", "parquet"):
        (folder := tmp_path / form).mkdir()
        file = folder / FORMS[form](folder, TOWN_HEADER, TOWNS)["path"]
        pages = built(file.rename(file.with_stem("towns")))
        sites.append({path: html.lower() for path, html in pages.items()})  # a header's case shows
    assert all(site == sites[0] for site in sites)
    assert {"area-name/fen", "area-name/wold", "town-a"} < set(sites[0])
    assert re.findall("<dd>(.+?)<", sites[0]["town-d"]) == [
        "t3",
        "fen",
        "$3.50",
        "35%",
        "52.3",
        "0.5",
    ]


def test_options_override_each_choice(tmp_path):
    rows = "".join(f"{','.join(map(str, row))},https://a.example/{row[0]},x\n" for row in TOWNS)
    text = f"{','.join(TOWN_HEADER)},shot,words\n{rows}"
    found = chosen(tmp_path, text, key=["town_name,lng"], title=["REF"], hub="none", image="shot",
                   nearest=["none"], tags="words", types={"fee": "text"})  # fmt: skip
    assert names([*found.identity.columns, *found.name.parts]) == "town name lng ref"
    assert (names([found.hub, *found.position, found.image, found.tags])) == "shot words"
    assert ("fee" in found.types, found.types["words"]) == (False, "list")


@pytest.mark.parametrize(
    ("choices", "cause"),
    [
        ({"key": ["nmae"]}, "--key: the table has no column 'nmae'; did you mean 'name'"),
        ({"key": ["name"]}, "2 rows have 'Nut' in 'name'; .* --group-by"),
        ({"key": ["id"], "group_by": ["name"]}, "not both"),
        ({"types": {"id": "int"}}, "no type 'int'"),
        ({"types": {"name": "date"}}, "'name' is no date: in row 2"),
        ({"image": "name"}, "holds no URLs"),
        ({"nearest": ["id,name"]}, "needs a latitude and then a longitude"),
        ({"source": {"decimal": "x"}}, "--source: decimal: must be"),
        ({"language": "c s"}, "is no language"),
    ],
)
def test_a_bad_option_is_refused(tmp_path, choices, cause):
    with pytest.raises(InputError, match=cause):
        chosen(tmp_path, "id,name / 1,Nut / 2,Nut", **choices)


def test_totals_and_notes_make_no_pages_and_things_of_that_name_do(tmp_path):
    text = (
        "Fuel sales\n\nfirm,area,sales\nShell,N,5\nEsso,N,6\nNorth total,,11\nEni,S,2\nAgip,S,3\n"
        "South total,,5\nBP,E,1\nSource: the ministry,,"
    )
    assert set(built_from(tmp_path, "t.csv", text)) >= {"shell", "esso", "eni", "agip", "bp"}
    assert not list((tmp_path / "site/public").glob("*[tc][oe][t-]*"))
    found = chosen(tmp_path, "firm,sales / Shell,5 / Total,7 / Eni,4")
    assert found.pages["firm"].cells == ["Shell", "Total", "Eni"]


def test_scraps_below_a_table_and_rows_that_end_early_are_understood(tmp_path):
    rows = "name,job,age,kids / Al,poet,60,yes / Bo,cook,61,no / Cy,poet,62,no"
    found = chosen(tmp_path, f"{rows} / Some,,, / ,people write,, / ,,down,here")
    assert (found.reading.settings, len(found.reading.numbers)) == ({"stop_at": "Some"}, 3)
    found = chosen(tmp_path, f"{rows} / Di,cook / Ed,poet,5 / Flo,cook,6")
    assert found.pages["age"].cells == ["60", "61", "62", None, "5", "6"]
    assert chosen(tmp_path, f"{rows} / Di,cook").reading.faults.keys() == {5}


def test_a_code_page_is_read_and_its_script_gives_the_language(tmp_path):
    file = tmp_path / "t.csv"
    file.write_bytes("日付,名称\n2030/1/1,元日\n2030/2/11,建国記念の日\n".encode("cp932"))
    pages = built(file)
    assert titles(pages)["建国記念の日"] == "建国記念の日"
    assert '<html lang="ja"' in pages["元日"]


@pytest.mark.parametrize(("form", "repeats"), [("csv", 1), ("xlsx", 2)])
def test_every_row_is_published_whatever_the_columns_are_called(tmp_path, form, repeats):
    header = ['Shop "name": #1', "No.", "items", "{{ 7*7 }} <b>\\", "größe\n(m²)", "if", "2024"]
    shops = ["Mo's <Pies>", "Mo's <Pies>", None, "{{ 7*7 }}", "../sitemap.xml"]
    rows = [[name, number, "a", "b", "c", "javascript:x", 0] for number, name in enumerate(shops)]
    file = tmp_path / FORMS[form](tmp_path, header, rows * repeats)["path"]
    pages = built(file.rename(file.with_stem("my: #shops")))
    assert len(pages) == len(rows) + 1
    for text in ("<h1>{{ 7*7 }}", escape("<b>").lower(), "<dd>0</dd>", "<dd>javascript:x<"):
        assert text.lower() in pages["7-7-3"].lower()


@pytest.mark.slow
def test_any_table_gives_a_site_that_builds(tmp_path_factory):
    headers = ["id", "name", "Type", "tags", "price", "lat", "lon", "image", "date", "description"]
    headers += ["-x", "{% y", "Handle", "Title", "password", "year", "_z", "状態"]
    cells = ["", "1", "2", "2.5", "$3", "5%", "Nut", "nut", "Red, Blue", "Red", "2024-01-31", "NA"]
    cells += ["https://a.example/a.png", "<p>x</p>", '["a"]', '{"a": [1]}', "true", "{{", "…"]
    pools = st.lists(st.sampled_from(cells), min_size=1, max_size=3)

    @settings(derandomize=True, max_examples=8, deadline=None, phases=[Phase.generate])
    @given(st.dictionaries(st.sampled_from(headers), pools, min_size=2), st.randoms())
    def check(columns, random):
        folder = tmp_path_factory.mktemp("any")
        rows = [{name: random.choice(own) for name, own in columns.items()} for _ in range(9)]
        (folder / "t.json").write_text(json.dumps(rows))
        try:
            pages = built(folder / "t.json")
        except InputError as error:
            assert "no column" in str(error)
        else:
            assert "." in pages

    check()
