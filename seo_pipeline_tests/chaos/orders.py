"""How the test asks for a fault and learns that it struck: files that move between folders."""

import os
from pathlib import Path


class Orders:
    """An order is for a place. The first worker to come by takes it, with an atomic rename."""

    def __init__(self, folder):
        self._folder = Path(folder)
        for name in ("open", "taken", "struck"):
            (self._folder / name).mkdir(parents=True, exist_ok=True)

    def give(self, place, fault):
        draft = self._folder / "draft"
        draft.write_text(fault)
        draft.rename(self._folder / "open" / place)

    def take(self, place):
        """The fault ordered for this place, if any. Call `report` once it is certain to strike."""
        try:
            os.rename(f"{self._folder}/open/{place}", f"{self._folder}/taken/{place}")
        except FileNotFoundError:
            return None
        return (self._folder / "taken" / place).read_text()

    def report(self, place):
        report = self._folder / "struck" / f"{os.getpid()}-{place}"
        (self._folder / "taken" / place).rename(report)
        return report

    def reports(self):
        """Each as (file, pid, place, fault). Delete the file when the fault is over."""
        for file in sorted((self._folder / "struck").iterdir()):
            pid, _, place = file.name.partition("-")
            yield file, int(pid), place, file.read_text()

    def in_progress(self):
        """How many orders are taken and not yet over."""
        return sum(len(os.listdir(self._folder / name)) for name in ("taken", "struck"))
