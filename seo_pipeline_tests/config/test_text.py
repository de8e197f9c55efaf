import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from seo_pipeline.config.text import decode, read_text
from seo_pipeline.domain.errors import InputError

TEXT = "title: Café\nprice: 5 € “net”\n"


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
)
def test_any_editor_gives_the_same_text(tmp_path, encoding, line_end):
    (tmp_path / "a").write_bytes(TEXT.replace("\n", line_end).encode(encoding))
    assert read_text(tmp_path / "a") == TEXT


def test_western_text_with_rare_letters_and_symbols_is_not_refused(tmp_path):
    text = "Škoda, Œuvre, cœur, Žižek, L'HAŸ, 5 m³h, 2¾in, l’été—là, ¿Qué?, Acme™s, US£5"
    (tmp_path / "a").write_bytes(text.encode("cp1252"))
    assert read_text(tmp_path / "a") == text


def test_accents_are_composed(tmp_path):
    (tmp_path / "a").write_bytes("Cafe\u0301".encode())
    assert read_text(tmp_path / "a") == "Caf\u00e9"


@pytest.mark.parametrize(
    "text",
    ["", "a", "BM,n\n1,é", "MZ\n", "a\n\x1a", "+AOk-t+AOk-", '<meta charset="windows-1251">é'],
)
def test_utf_8_that_looks_like_something_else_is_read_in_silence(tmp_path, caplog, text):
    assert decode(text.encode(), tmp_path, "en") == text
    assert not caplog.messages


@settings(derandomize=True, database=None, deadline=None)
@given(st.text("a,\n\x01\x1b\x85éЯ東😀"))
def test_any_utf_8_is_read_back(text):
    assert decode(text.encode(), None, "cs") == text


@pytest.mark.parametrize(
    ("word", "language", "encoding"),
    [
        ("Zürich", "en", "cp1252"),
        ("Plzeň", "cs", "cp1250"),
        ("Wrocław", "PL-pl", "cp1250"),
        ("İstanbul", "tr", "cp1254"),
        ("Новосибирск", "ru", "cp1251"),
        ("Zürich", "ru", "cp1252"),
        ("Zürich", "el", "cp1252"),
        ("Θεσσαλονίκη", "el", "cp1253"),
        ("Новосибирск", "en", "cp1251"),
        ("建国記念の日", "en", "cp932"),
    ],
)
def test_a_guessed_code_page_is_named_once(tmp_path, caplog, word, language, encoding):
    file, text = tmp_path / "a", f"id;name\n1;{word}\n"
    file.write_bytes(text.encode(encoding))
    assert read_text(file, language) == read_text(file, language) == text
    assert caplog.messages == [
        f"{file}: read as {encoding}, a guess that gives {word!r}; "
        "if that is wrong, save it as UTF-8"
    ]


def test_a_wrong_guess_shows_in_its_sample_and_a_setting_overrides_it(tmp_path, caplog):
    data = "id;name\n1;Plzeň\n".encode("cp1250")
    assert decode(data, tmp_path, "en", "cp1250").endswith("Plzeň\n")
    assert not caplog.messages
    word = decode(data, tmp_path, "en").split(";")[-1].strip()
    assert word != "Plzeň"
    assert repr(word) in caplog.text


@pytest.mark.parametrize("saved_as", ["utf-8-sig", "utf-16", "utf-32"])
def test_a_byte_order_mark_outranks_the_setting(tmp_path, saved_as):
    assert decode("id\nPlzeň\n".encode(saved_as), tmp_path, "en", "cp1250") == "id\nPlzeň\n"


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_an_accent_late_in_a_file_is_seen(tmp_path, encoding):
    text = "1,Oslo\n" * 50_000 + "2,Málaga\n"
    assert decode(text.encode(encoding), tmp_path, "en") == text


@pytest.mark.parametrize("data", ["Café\n".encode() + b"\xe9", b"a\n\x81", b"some\ntext\0 x"])
def test_what_would_be_garbled_is_refused_with_its_line(tmp_path, data):
    (tmp_path / "a").write_bytes(data)
    with pytest.raises(InputError, match="save it as UTF-8") as caught:
        read_text(tmp_path / "a")
    assert caught.value.line == 2


def test_missing_file_and_folder(tmp_path):
    with pytest.raises(InputError, match="does not exist"):
        read_text(tmp_path / "a")
    with pytest.raises(InputError, match="folder"):
        read_text(tmp_path)
