import pytest

SMALLEST = """\
name: {name}
base_url: https://shops.example
page_types:
  shop:
    source: shops.csv
    key: id
    url: /shop/
    title: Shop
    description: A shop.
    template: shop.html
"""


@pytest.fixture
def write_site(tmp_path):
    """Write a site.yaml of ten lines, with `more` from line 11, and return its folder."""

    def write(more="", *, folder=".", name="shops", swap=("", "")):
        directory = tmp_path / folder
        directory.mkdir(parents=True, exist_ok=True)
        text = SMALLEST.format(name=name).replace(*swap) + more
        (directory / "site.yaml").write_text(text, encoding="utf-8")
        return directory

    return write
