"""Write the generated pages: python -m manual.reference"""

from manual.reference import FOLDER, PAGES, text_of

FOLDER.mkdir(exist_ok=True)
for name in PAGES:
    (FOLDER / name).write_text(text_of(name), encoding="utf-8")
