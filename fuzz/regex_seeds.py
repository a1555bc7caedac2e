"""Patterns of each kind, with a name to search."""

from seeding import FOLDER

for number, pattern in enumerate([r"^(std::)?vector<.*>::\w+$", r"[[:alpha:]_][^a-f0-9]{2,5}|\<größe\>", r"(a|b*)+\b\s\."]):
    (FOLDER / str(number)).write_text(f"{pattern}\nstd::vector<größe>::push_back", encoding="utf-8")
