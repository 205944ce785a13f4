"""What a report asserts, as a short list of facts that is the same however the report is worded."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Final, NamedTuple

from shoken.interpreting.coverage import reassures
from shoken.interpreting.denials import flat_denials
from shoken.interpreting.likeness import ANYTHING, positions_of
from shoken.interpreting.scores import RATIO
from shoken.labeling import load_scheme
from shoken.labeling.statements import Statement, statements_of
from shoken.languages.folding import fold
from shoken.languages.lengths import read_length
from shoken.schema.lesions import Certainty, Lesion, Sizes
from shoken.schema.records import RESULT, Record
from shoken.vocabulary import Vocabulary

#: The one fact of a report that reads its study and asserts nothing.
NORMAL: Final = "no_abnormality"
#: Naming one of these says almost nothing about which finding it is.
GENERIC: Final = (ANYTHING, "lesion")
#: The name, among a fact's values, of its solid part's size.
SOLID: Final = "solid_size_mm"
#: And that of any other length, in millimetres.
LENGTH: Final = "length_mm"

_LARGE_HEART = "cardiomegaly"
#: These may lie in a site that is called normal.
_HARMLESS = ("device", "artifact", "post_treatment_state", "physiological_change", "visible_lymph_node")
#: Their sites are told apart by number, which the vocabulary does not always do.
_NUMBERED = ("rib", "intervertebral_disc")
_RANGE = re.compile(r"(?<!\d)(\d{1,2})(?:[-~](\d{1,2}))?(?!\d)")


class Fact(NamedTuple):
    #: A concept's id, `NORMAL`, or the folded text of a term that the vocabulary lacks.
    concept: str
    site: str | None = None
    side: str | None = None
    size_mm: float | None = None
    text: str = ""
    severity: str | None = None
    change: str | None = None
    placement: str | None = None
    #: Its scores and values, by name.
    values: tuple[tuple[str, str], ...] = ()
    suspected: bool = False
    #: The numbers of its ribs, or of the vertebrae beside its discs.
    levels: tuple[int, ...] = ()
    #: The stated number, or 0 for several.
    number: int | None = None
    #: A device's landmark, and how many millimetres above it the tip is.
    tip: tuple[str, float] | None = None
    #: The sizes that it is said to be over and under.
    bounds: tuple[float | None, float | None] = (None, None)
    #: Where it lies within its site: upper or lower, front or back, or at a numbered station.
    positions: tuple[tuple[str, str], ...] = ()
    #: The concepts that characterise it.
    traits: tuple[str, ...] = ()


class Facts(NamedTuple):
    asserted: Sequence[Fact] = ()
    #: To call a site normal is to deny any abnormality there.
    denied: Sequence[Fact] = ()
    #: The denials of what the report also asserts.
    contradictions: Sequence[Fact] = ()
    #: For a report that asserts nothing: what it denies or calls normal, at each site.
    covers: Sequence[Fact] = ()
    #: Pairs of concepts that the report gives to one lesion, such as a shadow and its diagnosis.
    linked: frozenset[tuple[str, str]] = frozenset()
    #: Every named value, and whether it stands by itself, as one of no finding.
    values: Sequence[tuple[str, str, bool]] = ()


def facts_of(record: Record, vocabulary: Vocabulary) -> Facts:
    """The findings and diagnoses that a structured report asserts or suspects, each once, and those it denies."""
    asserted, denied, values = [], {}, defaultdict[int | None, set[tuple[str, str]]](set)
    together, owners = defaultdict[int, set[str]](set), defaultdict[int, set[int]](set)
    for value in (*record["scores"], *record["values"]):
        values[value["lesion"]].add((value["name"], value["value"]))
    ratios = {value for value in values[None] if value[0] == RATIO}
    for s in (statements := statements_of(record)):
        assert s.lesion
        owners[s.start].add(s.lesion["number"])
    for s in _join_diagnoses(statements, vocabulary):
        assert s.lesion
        fact = _fact(s, s.lesion, record["text"][s.start : s.end], vocabulary, shared=len(owners[s.start]) > 1)
        if s.asserted:
            own = values[s.lesion["number"]] | (ratios if vocabulary.is_a(s.concept, _LARGE_HEART) else set())
            own |= {(SOLID, f"{solid:g}")} if (solid := s.lesion["solid_size_mm"]) else set()
            asserted.append(fact._replace(values=tuple(sorted(own))))
            together[s.lesion["number"]].add(fact.concept)
        elif s.certainty == Certainty.ABSENT:
            denied[s.start, s.site] = fact
    flat = _distinct(
        denied.get((d.start, d.site)) or Fact(d.concept or "", d.site, d.side, text=record["text"][d.start : d.end])
        for d in flat_denials(record, vocabulary)
    )
    denials = _distinct([*flat, *(fact for fact in denied.values() if fact.concept not in GENERIC)])
    heart = Fact(_LARGE_HEART, "heart", text=RATIO, values=tuple(sorted(ratios)))
    if any(_is_high(ratio) for _, ratio in ratios) and not any(denies(d, heart, vocabulary) for d in denials):
        asserted.append(heart)
    scales = {score["name"] for score in record["scores"]}
    loose = [Fact(name, values=((name, value),), text=value) for name, value in sorted(values[None]) if name in scales]
    stated = [(*value, owner is None and value[0] not in scales) for owner, own in values.items() for value in own]
    stated += _lengths(record)
    if not asserted:
        normal = (remark for remark in record["remarks"] if remark["label"] == "normal")
        sound = [Fact(NORMAL, site, remark.get("side")) for remark in normal for site in remark.get("sites", ())]
        covers = _distinct(fact for fact in (*sound, *denied.values()) if fact.site)
        titled = (name for name in record["examined"] if name in vocabulary and vocabulary[name].kind == "anatomy")
        # Bone or lymph nodes are those of the regions that the report speaks of, and not the whole body's.
        covers = [fact for fact in covers if vocabulary.region(fact.site)] or covers
        covers = covers or [Fact(NORMAL, region) for region in titled]
        return Facts([Fact(NORMAL)] * reassures(record, vocabulary) + loose, denials, covers=covers, values=stated)
    asserted = _distinct(_join_devices(asserted, vocabulary))
    return Facts(
        [*_join_places(_most_detailed(asserted, vocabulary), vocabulary), *loose],
        denials,
        [denial for denial in flat if any(denies(denial, fact, vocabulary) for fact in asserted)],
        linked=frozenset((a, b) for concepts in together.values() for a in concepts for b in concepts if a != b),
        values=stated,
    )


def denies(denial: Fact, fact: Fact, vocabulary: Vocabulary) -> bool:
    """Whether both cannot be true. A device is no abnormality, and "no large one" leaves room for a small one."""
    is_a = vocabulary.is_a
    if denial.concept == ANYTHING:
        kind = fact.concept in vocabulary and not any(is_a(fact.concept, harmless) for harmless in _HARMLESS)
    else:
        kind = denial.concept == fact.concept or is_a(fact.concept, denial.concept)
        kind = kind and all(trait in fact.traits or is_a(fact.concept, trait) for trait in denial.traits)
    return (
        kind
        and (denial.site is None or is_a(fact.site, denial.site))
        and denial.side in (None, "both", fact.side)
        and denial.severity in (None, fact.severity)
        and (not denial.levels or not set(denial.levels).isdisjoint(fact.levels))
    )


def _lengths(record: Record) -> Iterator[tuple[str, str, bool]]:
    """Every length that the report gives. One that is no lesion's own, such as a shift or a calibre, stands alone."""
    sizes = {lesion.get(name) for lesion in record["lesions"] for name in Sizes.__annotations__}
    sizes |= {abs(lesion["tip"]["above_mm"]) for lesion in record["lesions"] if "tip" in lesion}
    for mark in (*record["entities"], *record["remarks"]):
        if mark["label"] in (RESULT, "value", "normal") and (length := read_length(fold(mark["text"])).current):
            yield LENGTH, f"{length:g}", length not in sizes


def _is_high(ratio: str) -> bool:
    limits = (label.threshold for label in load_scheme().labels.values() if label.threshold)
    return any(limit.is_exceeded(ratio) for limit in limits if RATIO in limit.names)


def _fact(s: Statement, lesion: Lesion, text: str, vocabulary: Vocabulary, *, shared: bool) -> Fact:
    """A diagnosis or a restatement has its lesion's details, unless its words are ``shared`` with other lesions."""
    is_a, own, tip = vocabulary.is_a, lesion["start"] == s.start, lesion.get("tip")
    # Several nodules are several metastases, but several fluid levels are one obstruction.
    counted = not shared and (own or is_a(lesion["concept"], "lesion") or is_a(s.concept, lesion["concept"] or ""))
    measured, numbered = own or not shared, any(is_a(s.site, site) for site in _NUMBERED)
    return Fact(
        s.concept or fold(text),
        s.site,
        lesion.get("toward") or s.side or (None if own else lesion["side"]),
        lesion["size_mm"] or lesion["short_axis_mm"] or None if measured else None,
        text,
        lesion["severity"],
        lesion["change"],
        lesion["placement"],
        suspected=s.certainty == Certainty.SUSPECTED,
        levels=tuple(sorted({*_levels(lesion)})) if numbered else (),
        number=lesion["count"] or (0 if lesion["multiple"] else None) if counted else None,
        tip=(tip["landmark"], tip["above_mm"]) if tip else None,
        bounds=(lesion["size_above_mm"], lesion["size_below_mm"]) if measured else (None, None),
        positions=tuple(sorted(positions_of(lesion["site_text"] or ""))) if own and not numbered else (),
        traits=tuple(sorted(lesion["features"])) if own else (),
    )


def _levels(lesion: Lesion) -> Iterator[int]:
    for words in (lesion["site_text"] or "", *(other["text"] for other in lesion["other_sites"])):
        for first, last in _RANGE.findall(fold(words)):
            yield from (int(first), *range(int(first), int(last or first)), int(last or first))


def _distinct(facts: Iterable[Fact]) -> list[Fact]:
    return [*{fact._replace(text=""): fact for fact in facts}.values()]


def _join_diagnoses(statements: list[Statement], vocabulary: Vocabulary) -> Iterator[Statement]:
    """One diagnosis of several findings in one organ lies in the part that holds them all.

    One that names its organ lies there, wherever its signs are.
    """

    def key(s: Statement) -> object:
        is_diagnosis = s.lesion and s.start != s.lesion["start"] and s.asserted and s.site
        return (s.start, s.concept, s.side) if is_diagnosis else id(s)

    sites: dict[object, str | None] = {}
    for s in statements:
        known = sites.get(key(s), s.site)
        sites[key(s)] = known and s.site and (known if known == s.site else vocabulary.tree.common(known, s.site))
    for s in statements:
        whole = sites[key(s)]
        own = vocabulary.implied_site(s.concept) if s.concept and isinstance(key(s), tuple) else None
        site = whole if whole and not vocabulary.tree.is_region(whole) else s.site
        yield s._replace(site=own if own and not vocabulary.is_a(site, own) else site)


def _join_devices(facts: list[Fact], vocabulary: Vocabulary) -> list[Fact]:
    """A line's way in and its tip are one device, which has the side of the first and the site of the second."""
    joined: list[Fact] = []
    for fact in facts:
        last = joined[-1] if joined else None
        is_same = last and last.concept == fact.concept and vocabulary.is_a(fact.concept, "catheter")
        if (
            last
            and is_same
            and {last.placement, fact.placement} != {"in_place", "misplaced"}
            and ({last.side, fact.side} != {"left", "right"} or (fact.placement and not last.placement))
        ):
            joined[-1] = fact._replace(
                site=fact.site or last.site,
                side=last.side or fact.side,
                placement=fact.placement or last.placement,
                tip=fact.tip or last.tip,
            )
        else:
            joined.append(fact)
    return joined


def _most_detailed(facts: list[Fact], vocabulary: Vocabulary) -> list[Fact]:
    """Without each fact that another one says in more detail, so that saying it again earns nothing."""

    def implies(fact: Fact, vaguer: Fact) -> bool:
        return (
            (fact.concept == vaguer.concept or vocabulary.is_a(fact.concept, vaguer.concept))
            and (vaguer.site is None or vocabulary.is_a(fact.site, vaguer.site))
            and vaguer.side in (None, fact.side)
            and vaguer.size_mm in (None, fact.size_mm)
            and vaguer.severity in (None, fact.severity)
            and vaguer.change in (None, fact.change)
            and vaguer.placement in (None, fact.placement)
            and vaguer.number in (None, fact.number)
            and vaguer.bounds in ((None, None), fact.bounds)
            and vaguer.tip in (None, fact.tip)
            and set(vaguer.values) <= set(fact.values)
            and set(vaguer.levels) <= set(fact.levels)
            and (vaguer.suspected or not fact.suspected or fact[:4] != vaguer[:4])
        )

    kept: list[Fact] = []
    for fact in sorted(facts, key=lambda fact: -len(fact.traits) - len(fact.positions)):
        if not any(implies(other, fact) for other in kept):
            kept = [*(other for other in kept if not implies(fact, other)), fact]
    return sorted(kept, key=facts.index)


def _join_places(facts: list[Fact], vocabulary: Vocabulary) -> list[Fact]:
    """The same unmeasured finding on the left and on the right, or at several levels, is one finding."""
    groups: dict[object, list[Fact]] = {}
    for fact in facts:
        paired = (fact.side is not None or fact.levels) and fact.size_mm is None
        site = fact.site and vocabulary.unsided(fact.site)
        unplaced = fact._replace(site=site, side=None, text="", levels=(), positions=(), traits=())
        groups.setdefault((unplaced,) if paired else fact, []).append(fact)
    joined = []
    for group in groups.values():
        first = group[0]._replace(levels=tuple(sorted({level for fact in group for level in fact.levels})))
        both = len({fact.side for fact in group} - {None}) > 1
        joined.append(
            first._replace(site=first.site and vocabulary.unsided(first.site), side="both") if both else first
        )
    return joined
