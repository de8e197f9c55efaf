"""The sections here are model-written and model-labelled."""

from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from seo_pipeline.content.checks.claims import Evidence, doubts, sentences

AIRPORT = {
    "name": "Honiara International Airport",
    "type": "large_airport",
    "municipality": "Honiara",
    "iso_country": "SB",
    "region_name": "Guadalcanal Province",
    "elevation_ft": 28,
    "iata_code": "HIR",
    "scheduled_service": "yes",
    "runways": [{"length_ft": 7218, "surface": "ASP", "lighted": True}],
    "home_link": None,
}
TOWN = {
    "name": "Marlow Fen",
    "county": "Norfolk",
    "country": "United Kingdom",
    "population": 8400,
    "founded": 1204,
    "river": "Wensum",
    "marketDay": "Thursday",
    "railwayStation": False,
    "mayor": "",
}
KETTLE = {
    "name": "Brisk K2",
    "brand": "Halden",
    "category": "electric kettle",
    "capacity_l": 1.7,
    "power_w": 2200,
    "material": "stainless steel",
    "colours": "black, white, red",
    "price_usd": 49,
    "released": date(2021, 3, 5),
    "auto_shutoff": True,
    "dishwasher_safe": None,
}
CAFE = {
    "name": "Luna Rossa",
    "cuisine": "Italian",
    "city": "Austin",
    "state": "TX",
    "hours": "Tue-Sat 11:00-21:00",
    "rating": 4.5,
    "outdoor_seating": True,
    "wifi": "no",
    "parking": None,
}
ELEMENT = {"name": "Gallium", "symbol": "Ga", "atomic_number": 31, "melting_point_c": 29.8}
FOOD = {"food": "Lentils", "calories_per_100g": 116, "protein_g": 9, "fat_g": 0.4, "vegan": True}
JOB = {"title": "Data Analyst", "employer": "Norvik", "city": "Leeds", "salary_gbp": 42000}
TRAIL = {"name": "Heron Loop", "length_km": 8, "ascent_m": 240, "difficulty": "easy", "dogs": True}


def listed(row, separator="\n"):
    return separator.join(f"{name}: {'' if cell is None else cell}" for name, cell in row.items())


FORMS = {
    "columns": lambda row: {"input": {"row": row}, "prompt": "Describe it."},
    "one cell": lambda row: {"input": {"row": {"facts": listed(row, "; ")}}, "prompt": ""},
    "instructed": lambda row: {
        "input": {"row": row, "rows": [row], "parent": None, "refs": {}, "lists": {}},
        "prompt": "You write for a reference site. Use only these facts. Never call anything "
        f"famous or medieval.\nWrite two sentences about this entry:\n{listed(row)}",
        "site": {"title": "Atlas", "vars": {}},
    },
}


@pytest.fixture(params=FORMS)
def form(request):
    return FORMS[request.param]


def marked(text, facts, language="en"):
    return [(text[start:end], kind) for start, end, kind in doubts(text, Evidence(facts), language)]


FAITHFUL = {
    "airport": (
        AIRPORT,
        "Honiara International Airport (HIR) is a large airport serving Honiara, in Guadalcanal "
        "Province, Solomon Islands. It sits just 28 feet above sea level.",
        "Travellers heading to Honiara will land on a single lighted asphalt runway that stretches "
        "7,218 ft. Scheduled flights make it a convenient gateway to the surrounding region.",
        "Situated at a low elevation of 28 ft, the airport handles regular passenger traffic and "
        "plays an important role in connecting the province with other destinations.",
        "Honiara Airport (HIR): Runways, Elevation & Travel Essentials",
        "## Key Facts\n\n- **Airport Code:** HIR\n- **Runway Lighting:** Yes\n- Altitude: 28 ft",
        "| Feature | Detail |\n|---|---|\n| Nearest Settlement | Honiara |\n| Paving | Asphalt |",
        "Is Honiara Airport suitable for wide-body jets arriving overnight?",
        "Pilots can expect one paved runway, equipped with lights for night operations.",
    ),
    "town": (
        TOWN,
        "Marlow Fen is an English town in Norfolk, home to about 8,400 residents. Established in "
        "1204, it lies on the banks of the River Wensum and holds its market on Thursdays.",
        "With roots going back to the thirteenth century, Marlow Fen has a long history. Locals "
        "and visitors gather every Thursday for the weekly market.",
        "There is no railway station in this small UK town. Its mayor is not listed.",
        "The River Wensum flows through this charming Norfolk community of 8,400 people.",
    ),
    "kettle": (
        KETTLE,
        "The Halden Brisk K2 is a stainless steel electric kettle that holds 1.7 litres. Its "
        "2,200 W element boils water quickly, and it switches off automatically.",
        "Launched in March 2021 and priced at $49, it comes in three colors: black, white and red.",
        "Auto shutoff gives you peace of mind, while the sleek steel body suits any kitchen.",
        "Shop the Brisk K2 today and upgrade your morning tea or coffee routine!",
        "Halden Brisk K2 Review: A Roomy Steel Kettle for Busy Mornings",
    ),
    "cafe": (
        CAFE,
        "Luna Rossa serves Italian food in Austin, Texas. It is open Tuesday to Saturday from "
        "11 AM to 9 PM, so Friday dinner is an option. It is closed on Sundays and Mondays.",
        "Diners rate it 4.5 stars. Outdoor seating is available, but there is no Wi-Fi.",
        "Whether you are craving lunch or a relaxed dinner, guests can dine outdoors.",
        "Check with the restaurant about parking before you go.",
    ),
    "element": (
        ELEMENT,
        "Gallium (Ga) is the chemical element with atomic number 31. It melts at 29.8 °C.",
        "Gallium turns from solid to liquid at a temperature of only 29.8 degrees Celsius.",
    ),
    "food": (
        FOOD,
        "A 100 g serving of lentils provides 116 calories and 9 grams of protein. With just 0.4 g "
        "of fat, they are a lean choice that fits easily into a vegan, plant-based diet.",
    ),
    "job": (
        JOB,
        "Norvik is hiring a Data Analyst to join its team in Leeds. Successful candidates will "
        "earn £42,000 a year. Apply now to take the next step in your career.",
    ),
    "trail": (
        TRAIL,
        "Heron Loop is an easy eight-kilometre walk that climbs 240 m. Hikers are welcome to "
        "bring their dogs along the route, which makes it a good outing for beginners.",
    ),
}


@pytest.mark.parametrize("subject", FAITHFUL)
def test_faithful_prose_is_not_doubted(subject, form):
    row, *texts = FAITHFUL[subject]
    assert [found for text in texts for found in marked(text, form(row))] == []


INVENTED = [
    (AIRPORT, "It was opened by Queen Victoria.", "name", "Queen Victoria"),
    (AIRPORT, "Air Niugini flies there from Port Moresby.", "name", "Air Niugini", "Port Moresby"),
    (AIRPORT, "It is a UNESCO site, used by the A380.", "name", "UNESCO", "A380"),
    (AIRPORT, "It has three runways.", "number", "three"),
    (
        AIRPORT,
        "It serves two hundred and fifty thousand.",
        "number",
        "two hundred and fifty thousand",
    ),
    (AIRPORT, "It serves millions of passengers.", "number", "millions"),
    (AIRPORT, "Its runway is 7,218 metres long.", "number", "7,218 metres"),
    (AIRPORT, "It is the busiest airport in the country.", "statement", "busiest"),
    (AIRPORT, "The terminal has a duty-free shop.", "statement", "terminal has a duty-free shop"),
    (ELEMENT, "It was discovered by Marie Curie in Paris.", "name", "Marie Curie", "Paris"),
    (ELEMENT, "Named by Curie.", "name", "Curie"),
    (ELEMENT, "\n\n| Found by | Marie Curie |", "name", "Marie Curie"),
    (ELEMENT, "Ludwig van Beethoven used it.", "name", "Ludwig van Beethoven"),
    (ELEMENT, "\n\n- **Discovered by:** Marie Curie", "name", "Marie Curie"),
    (TOWN, "Napoleon stayed in the town.", "name", "Napoleon"),
    (TOWN, "\n\n# The Best Market Town in France", "name", "France"),
    (TOWN, "Its market is held on Saturdays.", "date", "Saturdays"),
    (TOWN, "It dates from the ninth century.", "date", "ninth century"),
    (TOWN, "It has a railway station.", "statement", "railway station"),
    (
        TOWN,
        "It is famous for its medieval cathedral and lively wine festival.",
        "statement",
        "famous for its medieval cathedral and lively wine festival",
    ),
    (TOWN, "The town is known for its cheese.", "statement", "cheese"),
    (TOWN, "It is a significant landmark.", "statement", "significant landmark"),
    (KETTLE, "It was released in October 2021.", "date", "October"),
    (KETTLE, "It is made in Germany.", "name", "Germany"),
    (KETTLE, "It is dishwasher safe.", "statement", "dishwasher safe"),
    (KETTLE, "This award-winning kettle is black.", "statement", "award-winning"),
    (CAFE, "It is open on Sunday.", "date", "Sunday"),
    (CAFE, "It offers wifi.", "statement", "wifi"),
    (CAFE, "There is no parking.", "statement", "parking"),
    (CAFE, "It has no outdoor seating.", "statement", "outdoor seating"),
    (TRAIL, "It passes a waterfall and a ruined mill.", "statement", "waterfall and a ruined mill"),
]


def test_one_invention_in_a_faithful_text_is_marked_exactly(form):
    faithful = {id(row): text for row, text, *_ in FAITHFUL.values()}
    found = {
        case[1]: marked(f"{faithful[id(case[0])]} {case[1]}", form(case[0])) for case in INVENTED
    }
    assert found == {text: [(w, kind) for w in words] for _, text, kind, *words in INVENTED}


@pytest.mark.parametrize(
    ("row", "text"),
    [
        ({"country": "India"}, "It is an Indian film."),
        ({"city": "Zürich"}, "It is a Swiss firm in Zurich, Switzerland."),
        ({"country": "NO"}, "It is in Norway."),
        ({"operator": "Royal Air Force"}, "It is run by the RAF."),
        ({"cast": "Ann Lee; Bo Ray; Cy Orr"}, "It has three actors."),
        ({"a": "oak", "b": "elm"}, "It has two kinds: oak and elm."),
        ({"day": "25/03/1987"}, "It was a Wednesday in March."),
        ({"season": "Nov-Feb"}, "It is open in January."),
        ({"name": "Ely"}, "See [the guide](https://example.org/Queen_Victoria). May we help?"),
        ({"rows": [{"pool": False}, {"pool": True}]}, "One has a pool."),
        ({"memory card slot": "No", "memory": 8, "sim": "Mini"}, "It has a SIM card slot."),
    ],
)
def test_a_fact_may_be_put_another_way(row, text):
    assert marked(text, row) == []


HOTEL = {
    "name": "Lindenhof",
    "city": "Graz",
    "parking": "no",
    "wifi": "yes",
    "breakfast": "yes",
    "price_eur": 120,
    "hours": "Monday to Friday",
}
LIFE = {"name": "Karin Holm", "born": "1921-03-04", "died": "1999-11-20"}


@pytest.mark.parametrize(
    ("row", "text", "words"),
    [
        (
            HOTEL,
            "Enjoy a heated rooftop terrace and complimentary bicycles.",
            "heated rooftop terrace and complimentary bicycles",
        ),
        (
            HOTEL,
            "Discover how it survived a fire, housed soldiers and inspired a mutiny.",
            "survived a fire, housed soldiers and inspired a mutiny",
        ),
        (HOTEL, "Book now to relax and unwind on your holiday.", None),
        (HOTEL, "Breakfast is not available.", "Breakfast"),
        (HOTEL, "Breakfast isn't served.", "Breakfast"),
        (HOTEL, "The hotel does not serve breakfast.", "breakfast"),
        (HOTEL, "Breakfast is not served at night.", None),
        (HOTEL, "Breakfast is not included.", None),
        ({"breakfast_included": True}, "Breakfast is not included.", "Breakfast"),
        (HOTEL, "The hotel offers parking and is not in Graz.", "parking"),
        (HOTEL, "It is not large and offers parking.", "parking"),
        (HOTEL, "Parking and pets are not allowed.", None),
        (HOTEL, "There is no Wi-Fi.", "Wi-Fi"),
        ({"wi_fi": True}, "There is no wifi.", "wifi"),
        (HOTEL, "There is Wi-Fi and no parking.", None),
        (HOTEL, "Rooms cost $120.", "$120"),
        (HOTEL, "Rooms cost 120 £.", "120 £"),
        (HOTEL, "Rooms cost €120.", None),
        ({"price": 120}, "Rooms cost $120.", None),
        ({"price_eur": 80, "price_cad": 120}, "Rooms cost $120.", None),
        (HOTEL, "It is open Mon-Fri.", None),
        (LIFE, "She died on Nov. 20, 1999.", None),
        (LIFE, "She was born on 4 Mar 1921.", None),
        (LIFE, "She died on Jan 20, 1999.", "Jan"),
        (LIFE, "In 1999 Nov Berg met her.", "Nov Berg"),
        (LIFE, "She was born on 4 November 1921.", "4 November 1921"),
        (LIFE, "She was born on March 20th, 1921.", "March 20th, 1921"),
        (LIFE, "She was born in November 1921.", "November 1921"),
        (LIFE, "She lived from March 1921 to 20 November 1999.", None),
        (LIFE | {"named": "4 November 1921"}, "She was named on 4 November 1921.", None),
        ({"vit_c_mg": 4.5}, "It has 4.5 mg of Vitamin C.", None),
        ({"vit_c_mg": 4.5}, "It has 4.5 mg of Vitamin D.", "Vitamin D"),
        ({"lat_deg": 57}, "It is in Latvia.", "Latvia"),
        (LIFE, "It is of the ❶ century.", None),
    ],
)
def test_only_the_words_at_odds_with_a_cell_are_marked(row, text, words, form):
    assert [found for found, _ in marked(text, form(row))] == ([words] if words else [])


def test_digits_are_left_to_the_numbers_check():
    assert marked("It has 3 million people and 90 metres, from the 9th century.", AIRPORT) == []


def test_the_wrapping_of_the_facts_is_no_evidence():
    text = "It is run by Parent and Prompt."
    assert marked(text, FORMS["instructed"](TOWN)) == [("Parent", "name"), ("Prompt", "name")]
    assert marked(text, {"input": {"row": {"parent": 1, "prompt": 2}}}) == []


ABROAD = {
    "de": "Der Flughafen liegt in der Provinz Guadalcanal und hat eine Landebahn mit Beleuchtung.",
    "fr": "L'Aéroport de Honiara se trouve dans les Îles Salomon. Sa piste est éclairée.",
    "es": "El Aeropuerto Internacional de Honiara está en las Islas Salomón y tiene una pista.",
    "pt-BR": "O aeroporto fica na Província de Guadalcanal, nas Ilhas Salomão, com uma pista.",
    "fi": "Lentoasema sijaitsee Honiarassa Salomonsaarilla, ja sen kiitotie on valaistu öisin.",
    "ru": "Аэропорт Хониара находится на Соломоновых Островах.",
    "ja": "ホニアラ国際空港はソロモン諸島にあります。滑走路は一本です。",
    "hi": "होनियारा हवाई अड्डा सोलोमन द्वीप में है।",
}


@pytest.mark.parametrize("language", ABROAD)
def test_another_language_is_not_doubted_whatever_the_site_says(language):
    for tag in (language, "en-GB", "x-unknown", ""):
        assert marked(ABROAD[language], AIRPORT, tag) == []


@pytest.mark.parametrize(
    ("language", "text", "found"),
    [
        ("fr", "Il fut inauguré par Marie Curie.", ("Marie Curie", "name")),
        ("es_MX", "Salió el 5 de octubre de 2021, no el 5 de marzo.", ("octubre", "date")),
        ("de", "Der Kocher kam im Oktober 2021, nicht im März 2021.", ("Oktober", "date")),
    ],
)
def test_what_is_sound_in_another_language_is_found(language, text, found):
    assert marked(text, KETTLE, language) == [found]


@pytest.mark.parametrize(
    "text",
    [
        "Fondée au XIVe siècle.",
        ABROAD["de"],
        "Das ist eine Stadt mit Einwohnern.",
        "It opens on the Monday after Easter.",
    ],
)
def test_a_french_site_takes_no_other_capitals_for_names(text):
    assert marked(text, AIRPORT, "fr") == []


def test_an_inflected_month_is_supported():
    assert marked("Otwarto go 5 marca 2021.", {"otwarcie": "marzec 2021"}, "pl") == []


@pytest.mark.parametrize(
    "parts",
    [
        ["Dr. J. Smith paid 3.5 for No. 7.", ' He said "Go!"', " Why?"],
        ["# Ely", "\nis small", "\n\n1. One", "\n2. Two", "\n- three"],
        ["| a | b |", "\n| c | d |"],
        ["It is a line that is\nwrapped in two."],
        ["空港です。", "滑走路は一本！", "यह है।", " هل هو؟", " نعم"],
    ],
)
def test_text_is_split_into_sentences(parts):
    text = "".join(parts)
    assert [text[start:end] for start, end in sentences(text)] == [part.strip() for part in parts]


PIECES = [
    *" \n.,:|#*-'?²❶½$İ。٣",
    "May",
    "two",
    "century",
    "Paris",
    "van",
    "no",
    "wifi",
    "9",
    "ft",
    "é",
]


@given(st.lists(st.sampled_from(PIECES)).map("".join), st.sampled_from(["en", "fr"]))
def test_any_text_is_covered_and_its_doubts_are_in_order(text, language):
    covered = "".join(text[start:end] for start, end in sentences(text))
    assert list(filter(str.isalnum, covered)) == list(filter(str.isalnum, text))
    found = doubts(text, Evidence([CAFE, text[::-1]]), language)
    edges = [edge for doubt in found for edge in doubt[:2]]
    assert edges == sorted(edges)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("It lies on **Lake Geneva**, in Norfolk.", ["Lake Geneva"]),
        ("**Queen Victoria** opened its market.", ["Queen Victoria"]),
        ("Marlow Fen: Gateway to Lake Geneva", ["Lake Geneva"]),
        ("Is Marlow Fen near Mount Snowdon?", ["Mount Snowdon"]),
        ("Marlow Fen, Birthplace of Nelson", ["Birthplace"]),
        ("Marlow Fen: River Walks and Market Days", []),
        ("**Getting Around**\n\nIt is a town in Norfolk.", []),
    ],
)
def test_neither_bold_nor_title_case_hides_a_name(text, words):
    assert [found for found, _ in marked(text, FORMS["columns"](TOWN))] == words
