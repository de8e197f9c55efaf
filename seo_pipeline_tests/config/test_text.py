import pytest

from seo_pipeline.config.text import read_text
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
    "data",
    [
        "Café\n".encode() + b"\xe9",
        "city\nМосква".encode("cp1251"),
        b"a\n\x81",
        b"some\ntext\0 x",
        "city\nWrocław".encode("cp1250"),
        "name\nCafé".encode("mac-roman"),
        "city\nMálaga".encode("mac-roman"),
    ],
)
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
