"""The stage group of a T, an N and an M."""

from shoken.patients.staging.cancer_case import RULES

_COLUMNS = {"N0": [0], "N1": [1], "N2": [2, 3], "N2a": [2], "N2b": [3], "N3": [4], "NX": [1, 2, 3, 4]}


def group_of(t: str, n: str, m: str, edition: int = 8) -> str | None:
    """The stage group. Where a category is not exact, as much of it as all that it may be have in common."""
    if m != "M0":
        return str(RULES["groups"]["metastatic"][m[:3]])
    rows = [row for name, row in RULES["groups"][str(edition)].items() if name.startswith(t) or t == "TX"]
    groups = {row[column] for row in rows for column in _COLUMNS[n]}
    for finer in ("", "123", "ABC123"):
        if len(coarse := {str(group).rstrip(finer) for group in groups}) == 1:
            return coarse.pop()
    return None
