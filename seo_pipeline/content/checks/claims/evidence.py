"""What a section's facts say."""

import re


class Evidence:
    def __init__(self, facts: object) -> None:
        self.words = set(re.findall(r"[^\W\d_]+", str(facts).replace("\\n", " ").casefold()))
