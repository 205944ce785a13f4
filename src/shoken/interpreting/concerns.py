"""Which lesions a piece of advice is for. data/concerns.toml weighs what speaks for each."""

from collections.abc import Iterator
from typing import NamedTuple

from shoken.interpreting.context import Context, facts, kinds
from shoken.interpreting.courses import course_cue
from shoken.interpreting.itemising import Itemised
from shoken.interpreting.likeness import ANYTHING, Near, is_positive, likeness_of, names_of, sites_of
from shoken.schema.lesions import Certainty, Change, Lesion
from shoken.schema.records import SEGMENT, Finding, Record, Remark
from shoken.vocabulary.mentions import Mentions

#: How many characters before a piece of advice its subject may start.
_REACH = 40
#: And how far back its line is taken to run.
_LINE_REACH = 400
#: Advice is weighed against this many lesions, so that time stays linear in a report that is not one.
_COMPARED = 60
_VAGUE = frozenset({ANYTHING, "lesion"})


class _Candidate(NamedTuple):
    lesion: Lesion
    #: Its finding entities, and where they start.
    entities: frozenset[int]
    starts: list[int]
    #: What speaks for it or against it, whatever the advice.
    traits: list[str]


class Concerns:
    def __init__(self, record: Record, context: Context) -> None:
        self._context, self._likeness = context, likeness_of(context.vocabulary)
        self._all: list[_Candidate] = []
        self._findings = record["findings"]
        #: The numbers of the lesions that earlier advice is for.
        self._advised: set[int] = set()
        pointed_at = {index for remark in context.remarks if remark["label"] == "advice" for index in remark["about"]}
        graphs_of: dict[int, list[Finding]] = {}
        for graph in self._findings:
            graphs_of.setdefault(graph["entities"][0], []).append(graph)
        self._items = {i: Itemised(graphs_of[i], context) for i in pointed_at if len(graphs_of.get(i, ())) > 1}
        concluded: dict[int, _Candidate] = {}
        for lesion in record["lesions"]:
            graphs = [record["findings"][number] for number in lesion["graphs"]]
            entities = frozenset(graph["entities"][0] for graph in graphs)
            if is_positive(lesion) or entities & pointed_at:
                self._all.append(
                    own := _Candidate(lesion, entities, [g["start"] for g in graphs], [*self._traits(lesion)])
                )
                concluded |= {g["start"]: own for g in graphs if g["section"] == "impression" and is_positive(lesion)}
        if concluded:
            concluded[min(concluded)].traits.append("leads_impression")

    def lesions(self, remark: Remark, floor: int) -> list[Lesion]:
        """The best lesion, with those that the advice also points at or names. ``floor`` ends the advice before it."""
        weights = facts("concerns")
        scored = [
            (sum(weights["for"].get(name, 0) for name in said), said, lesion)
            for lesion, said in self._evidence(remark, floor)
            if "linked" in said or not any(name in said for name in weights["elsewhere"])
        ]
        best, why, first = max(scored, key=lambda each: each[0], default=(0, [], None))
        shared = {"linked"} if "linked" in why else {name for name in why if name in weights["naming"]}
        chosen = [
            lesion
            for score, said, lesion in (scored if best >= weights["least"] else ())
            if lesion is first
            or (
                shared
                and shared.issubset(said)
                and not any(name in said for name in weights["never_joins"])
                and score >= best - weights["margin"]
            )
        ]
        self._advised.update(lesion["number"] for lesion in chosen)
        return chosen

    def linked(self, remark: Remark) -> list[Lesion]:
        """The last lesion of the findings that it points at, and no other that would fit."""
        entities, at = self._context.entities, remark["start"]

        def last_site(lesion: Lesion) -> int:
            graphs = (
                g for number in lesion["graphs"] if (g := self._findings[number])["entities"][0] in remark["about"]
            )
            sites = [entities[i]["start"] for g in graphs for i in g["entities"] if entities[i]["label"] == SEGMENT]
            return max((start for start in sites if start < at), default=-1)

        linked = (own.lesion for own in self._all if not own.entities.isdisjoint(remark["about"]))
        return sorted(linked, key=last_site)[-1:]

    def _evidence(self, remark: Remark, floor: int) -> Iterator[tuple[Lesion, list[str]]]:
        """Each lesion that it may be for, with the names of what speaks for it and against it."""
        context, at, about = self._context, remark["start"], frozenset(remark["about"])
        start = max(context.sentences.around(at)[0], floor, at - _REACH)
        clause = max(start, *(context.plain.rfind(comma, start, at - 1) + 1 for comma in ",、"))
        named = {
            "topic": context.reader.mentions(context.text[clause:at]),
            "lead": context.reader.mentions(context.text[start:clause]),
            "words": context.reader.mentions(remark["text"]),
        }
        if shown := remark["examination"] and context.tree.site_of(remark["examination"]):
            named["shown"] = Mentions((shown,), (), None, None, ())
        candidates = self._all
        if len(candidates) > _COMPARED:
            candidates = [candidate for candidate in candidates if about & candidate.entities] or candidates[:_COMPARED]
        if course_cue("the_others").search(context.plain, clause, at):
            candidates = [own for own in candidates if own.lesion["number"] not in self._advised] or candidates
        candidates = self._of_own_item(candidates, at) if self._items else candidates
        mentioned = [max((own for own in candidate.starts if own < at), default=-1) for candidate in candidates]
        latest, number = max(mentioned, default=0), context.sentences.number(at)
        line = max(at - _LINE_REACH, context.plain.rfind("\n", max(at - _LINE_REACH, 0), at))
        for (lesion, entities, _, traits), last in zip(candidates, mentioned, strict=True):
            signs = {
                "linked": bool(about & entities),
                "latest": last == latest >= 0,
                "same_line": last > line,
                "near": last >= 0 and number - context.sentences.number(last) <= 1,
            }
            matches = (f"{source}_{match}" for source, own in named.items() for match in self._matches(lesion, own))
            yield lesion, [*traits, *filter(signs.__getitem__, signs), *matches]

    def _of_own_item(self, candidates: list[_Candidate], at: int) -> list[_Candidate]:
        """Without the lesions of a list in which the advice is said of another."""
        graphs = [self._findings[candidate.lesion["graphs"][0]] for candidate in candidates]
        said = [(i := g["entities"][0], i not in self._items or self._items[i].is_of(at, g)) for g in graphs]
        return [c for c, (index, own) in zip(candidates, said, strict=True) if own or (index, True) not in said]

    def _matches(self, lesion: Lesion, named: Mentions) -> Iterator[str]:
        likeness = self._likeness
        organ = lesion["site"] and self._context.organ(lesion["site"])
        parts = (self._context.tree.compose(place.part, organ) for place in named.places if place.part and organ)
        if sites := named.sites or tuple(filter(None, parts)):
            near = max(likeness.site_near(own, site) for own in sites_of(lesion) for site in sites)
            if near != Near.UNKNOWN:
                yield "site" if near >= Near.NESTED else "other_site"
        if concepts := [concept for concept in named.concepts if concept not in _VAGUE]:
            names = (*names_of(lesion), *lesion["features"])
            yield (
                "kind" if any(likeness.within(own, concept) for own in names for concept in concepts) else "other_kind"
            )
        sides = {place.side for place in named.places} & {"left", "right"}
        if len(sides) == 1 and lesion["side"] in ("left", "right"):
            yield "side" if lesion["side"] in sides else "other_side"

    def _traits(self, lesion: Lesion) -> Iterator[str]:
        vocabulary, names = self._context.vocabulary, names_of(lesion)
        readings = (lesion, *lesion["diagnoses"], *lesion["restatements"])
        signs = {
            "grave": not kinds("grave", vocabulary).isdisjoint(names),
            "harmless": not kinds("harmless", vocabulary).isdisjoint(names),
            "focal": lesion["concept"] in kinds("focal", vocabulary),
            "in_impression": lesion["in_impression"],
            "doubtful": any(reading["certainty"] == Certainty.SUSPECTED for reading in readings),
            "worse": lesion["change"] in (Change.NEW, Change.INCREASED),
            "stable": lesion["change"] == Change.STABLE,
        }
        return filter(signs.__getitem__, signs)
