"""Lung cancer T, N and M from a report's lesions. data/lung_tnm.toml has the rules."""

import re
from collections import Counter
from collections.abc import Iterator
from math import inf, nextafter
from typing import Any, Final, NamedTuple

from shoken.errors import ShokenError
from shoken.interpreting.likeness import is_plural, sites_of
from shoken.languages.detection import detect_language
from shoken.patients.malignancy import Belief, Malignancy, malignancy_of, positive, rules
from shoken.schema.lesions import Change, Lesion
from shoken.schema.records import Record
from shoken.schema.staged import Criterion, Stage, Stated
from shoken.vocabulary import Vocabulary

EDITIONS: Final = (8, 9)
_RULES = rules("lung_tnm")
_RANK = {category: rank for scale in _RULES["order"].values() for rank, category in enumerate(scale)}
_COLUMNS = {"N0": [0], "N1": [1], "N2": [2, 3], "N2a": [2], "N2b": [3], "N3": [4], "NX": [1, 2, 3, 4]}
_CODE = re.compile(r"(?P<t>t(?:is|x|\d(?:mi|[a-d])?))?(?P<n>n[\dx][a-c]?)?(?P<m>m[\dx].*)?")
#: Stations 12 to 14 are also the stomach's, so the vocabulary leaves them open.
_LUNG_STATION = re.compile(r"[#＃] ?1[2-4](?!\d)")
_NUMERALS = {"1": "I", "2": "II", "3": "III", "4": "IV"}


class _Met(NamedTuple):
    category: str
    rule: str
    lesion: Lesion
    sure: bool = True


def check_edition(edition: int) -> None:
    if edition not in EDITIONS:
        raise ShokenError(f"There is no TNM edition {edition} here; choose 8 or 9.")


def stage_of(record: Record, vocabulary: Vocabulary, *, edition: int = 8, known_cancer: bool = False) -> Stage:
    """The stage that a report's lesions give, beside the one that it states."""
    check_edition(edition)
    lesions, judge = positive(record.get("lesions", ())), malignancy_of(vocabulary)
    stage = Stage(
        t=None, n=None, m=None, stage=None, edition=edition, cancer=None, primary=None,
        evidence=[], doubts=[], stated=_stated(record),
    )  # fmt: skip
    background = ["lung_cancer"] if known_cancer else record.get("background", ())
    # Only a staging study goes out of its way to deny distant metastases.
    staging = any(x["concept"] == "distant_metastasis" for x in record.get("lesions", ()))
    if not (found := judge.primary(lesions, background, staging=staging)):
        return stage
    met = list(_Case(judge, found[0], lesions, edition, record).criteria())
    t, n, m = (
        max((x.category for x in met if x.sure and x.category in order), key=_RANK.__getitem__, default=order[0])
        for order in _RULES["order"].values()
    )
    won = {"T": t, "N": n, "M": m}
    met.sort(key=lambda x: ("TNM".index(x.category[0]), -_RANK[x.category], x.lesion["number"]))
    stage["t"], stage["n"], stage["m"], stage["stage"] = t, n, m, group_of(t, n, m, edition)
    stage["primary"], stage["cancer"] = found[0]["number"], found[1]
    stage["evidence"] = [_criterion(x) for x in met if x.sure]
    stage["doubts"] = [_criterion(x) for x in met if not x.sure and _RANK[x.category] > _RANK[won[x.category[0]]]]
    return stage


def group_of(t: str, n: str, m: str, edition: int = 8) -> str | None:
    """The stage group. Where a category is not exact, as much of it as all that it may be have in common."""
    if m != "M0":
        return str(_RULES["groups"]["metastatic"][m[:3]])
    rows = [row for name, row in _RULES["groups"][str(edition)].items() if name.startswith(t) or t == "TX"]
    groups = {row[column] for row in rows for column in _COLUMNS[n]}
    for finer in ("", "123", "ABC123"):
        if len(coarse := {str(group).rstrip(finer) for group in groups}) == 1:
            return coarse.pop()
    return None


def _stated(record: Record) -> Stated:
    """The last that the report says of each part."""
    said: dict[str, str] = {}
    for score in sorted([*record.get("scores", ()), *record.get("values", ())], key=lambda score: score["start"]):
        value = score["value"]
        if score["name"] == "stage_group":
            said["stage"] = _NUMERALS.get(value[0], value[0]) + value[1:].upper()
        elif score["name"] in ("tnm", "t_category", "n_category", "m_category") and (code := _CODE.fullmatch(value)):
            said |= {k: part.capitalize().replace("x", "X") for k, part in code.groupdict().items() if part}
    return {"t": said.get("t"), "n": said.get("n"), "m": said.get("m"), "stage": said.get("stage")}


def _criterion(met: _Met) -> Criterion:
    x = met.lesion
    return {
        "category": met.category,
        "rule": met.rule,
        "lesion": x["number"],
        "text": " ".join(filter(None, (x["site_text"], x["text"]))),
        "size_mm": x["solid_size_mm"] if met.rule == "solid_size" else x["short_axis_mm"] or x["size_mm"],
        "start": x["start"],
        "end": x["end"],
        "sentence": x["sentence"],
    }


class _Case:
    """One primary, and what the other lesions are to it."""

    def __init__(self, judge: Malignancy, primary: Lesion, lesions: list[Lesion], edition: int, record: Record) -> None:
        self.reader = judge.vocabulary.reader(record.get("language") or detect_language(record["text"]))
        self.judge, self.is_a, self.primary, self.lesions, self.edition = judge, judge.is_a, primary, lesions, edition
        near = [x for x in lesions if judge.said(x, "cancer") > 0] + [x for x in lesions if self._is_blocked(x)]
        near += [x for x in lesions if judge.said(x, "collapse") > 0]
        self.side = next((x["side"] for x in (primary, *near) if x["side"] in ("left", "right")), None)
        self.lobes = next((lobes for x in (primary, *near[:2]) if (lobes := judge.lobes(x))), set[str]())
        self.sentences: dict[str, list[Lesion]] = {}
        for lesion in lesions:
            self.sentences.setdefault(lesion["sentence"], []).append(lesion)

    def criteria(self) -> Iterator[_Met]:
        yield _Met(*self._size(), self.primary)
        nodes, distant, nodules = list[_Met](), list[_Met](), list[_Met]()
        for x in self.lesions:
            spread = self.judge.belief(x, "spread")
            nodal = self.judge.is_node(x) or self._is_at_nodes(x, spread)
            swallowed = [part.get("site") for part in x["components"] if self.is_a(part.get("site"), "lymph_node")]
            for met in self._node(x, sites_of(x) if nodal else swallowed if x.get("matted") else []):
                (nodes if met.category[0] == "N" else distant).append(met)
            if nodal:
                continue
            yield from self._local(x)
            if x is self.primary and not (spread > 0 and is_plural(x)):
                continue
            if self.is_a(x["site"], "pleura") or self.is_a(x["site"], "pericardium"):
                yield from self._serous(x, spread)
            elif self.judge.in_lung(x):
                nodules += self._nodule(x, spread)
            elif spread > 0 and (x["site"] or self.is_a(x["concept"], "distant_metastasis")):
                distant.append(_Met("M1b", "distant_metastasis", x, spread > Belief.DOUBTFUL))
            elif spread > 0 and self.is_a(x["concept"], "satellite_nodule"):
                nodules += self._nodule(x, spread)
        if any(met.sure for met in distant):
            # In a cancer that has spread, many nodules with no likelier reading are taken for more of it.
            nodules = [met._replace(sure=met.sure or self._is_seeded(met.lesion)) for met in nodules]
        # With the primary's lobe unknown, nodules in two lobes cannot both be in it.
        lobes = {lobe for x in nodules if x.sure and x.rule == "same_lobe" for lobe in self.judge.lobes(x.lesion)}
        for met in nodules:
            apart = met.rule == "same_lobe" and not self.lobes and len(lobes) > 1
            yield self._spread("other_lobe", met.lesion, met.sure) if apart else met
        yield from self._by_stations(nodes)
        yield from self._by_number(distant)

    def _spread(self, rule: str, lesion: Lesion, sure: bool = True) -> _Met:
        return _Met(_RULES["spread"][rule], rule, lesion, sure)

    def _size(self) -> tuple[str, str]:
        x, judge, size = self.primary, self.judge, _RULES["size"]
        above = x["size_above_mm"] and nextafter(x["size_above_mm"], inf)
        total, solid = x["size_mm"] or x["size_below_mm"] or above, x["solid_size_mm"]
        small = (total or 0) <= size["subsolid_total"]
        names = {d["concept"] for d in (x, *x["diagnoses"]) if d["certainty"] != "absent"}
        minimal = "minimally_invasive_adenocarcinoma" in names
        hazy = x["concept"] in judge.kinds["ground_glass"] or self.is_a(x["concept"], "part_solid_nodule")
        # Silence about a solid part does not show that there is none.
        denied = {said["concept"] for said in x["characteristics"] if said["certainty"] == "absent"}
        pure = judge.has(x, "pure") or not denied.isdisjoint(judge.kinds["part_solid"])
        in_situ = "adenocarcinoma_in_situ" in names and not minimal
        if solid:
            if small and solid <= size["minimal_solid"] and solid != total:
                return "T1mi", "solid_size"
        elif hazy and not judge.has(x, "part_solid") and (pure or in_situ):
            return "Tis" if small else "T1a", "ground_glass"
        elif hazy and (small or not judge.has(x, "part_solid")):
            return "T1mi" if minimal and small else "T1", "solid_part_unmeasured"
        if measured := solid or total:
            return next(
                t for t, limit in size["limits"].items() if measured <= limit
            ), "solid_size" if solid else "size"
        named = {x["concept"], *(other["concept"] for other in (*x["restatements"], *x["components"]))}
        worded = {
            "bulky": x.get("bulky"),
            "mass": any(self.is_a(name, "mass") or name == "soft_tissue_opacity" for name in named),
            "central": any(self.is_a(site, "lung_hilum") for site in sites_of(x)),
            "nodule": self.is_a(x["concept"], "nodule"),
        }
        return next((size["unmeasured"][word] for word, said in worded.items() if said), "TX"), "unmeasured"

    def _is_seeded(self, x: Lesion) -> bool:
        return is_plural(x) and self.is_a(x["concept"], "nodule") and not self.judge.is_benign(x)

    def _names_the_lung(self, x: Lesion) -> bool:
        """Whether its own words say so, and not "around it" or nothing."""
        return self.reader.place((x["site_text"] or "",)).site in ("lung", "lung_left", "lung_right")

    def _is_blocked(self, x: Lesion) -> bool:
        return self.is_a(x["site"], "bronchus") and self.judge.said(x, "blocked") > Belief.UNSAID

    def _is_opposite(self, x: Lesion) -> bool:
        if x.get("relation"):
            return x.get("relation") == "contralateral"
        return bool(self.side and x["side"] and x["side"] not in (self.side, "both"))

    def _local(self, x: Lesion) -> Iterator[_Met]:
        """What the primary invades or blocks."""
        judge = self.judge
        beside = [y for y in self.sentences[x["sentence"]] if y["start"] < x["start"] and y is not self.primary]
        beside = [y for y in beside if judge.is_node(y) or judge.said(y, "spread") > 0 or judge.has(y, "focal")]
        last = beside[-1] if beside and beside[-1]["start"] > self.primary["start"] else None
        if last and (judge.is_node(last) or judge.said(last, "spread") > 0) and judge.has(x, "invasion"):
            return  # a node or a metastasis does the invading
        if self._is_opposite(x) and self.is_a(x["site"], "lung"):
            return
        invasion, sites = judge.belief(x, "invasion"), sites_of(x)
        names = (*x["diagnoses"], *x["components"])
        sites += [d.get("site") for d in names if d["concept"] == "invasion" and d["certainty"] != "absent"]
        if x is self.primary:
            sites = sites[1:]
            invasion = invasion or Belief.PRESENT  # it reaches over them
            sites = [site for site in sites if not self.is_a(site, "lung_hilum")]
            if self.is_a(x["site"], "main_bronchus"):
                sites.append(x["site"])
        elif not invasion and not judge.said(x, "spread") and not judge.is_benign(x):
            eaten = self.is_a(x["concept"], "bone_destruction") and judge.vocabulary.region(x["site"]) != "pelvis"
            if eaten and not self._is_opposite(x) and not self.is_a(x["site"], "lumbar_spine"):
                near = x["sentence"] == self.primary["sentence"] or x["number"] - self.primary["number"] in (1, 2, 3)
                invasion = Belief.SUSPECTED if near else Belief.DOUBTFUL
            elif self.is_a(x["site"], "main_bronchus") and (self._is_blocked(x) or judge.has(x, "focal")):
                invasion = Belief.SUSPECTED
            elif x["concept"] == "neoplasm" and any(self.is_a(x["site"], site) for site in _RULES["kinds"]["lumina"]):
                invasion = judge.said(x, "tumour")
            elif x["concept"] in ("encasement", "protrusion") and x is not self.primary:
                # With narrowing, or as the end of the tumour's spread, it is more than contact.
                told = any(judge.has(y, "blocked") for y in self.sentences[x["sentence"]])
                invasion = Belief.SUSPECTED if told else Belief(x["concept"] == "encasement")
        if invasion > Belief.UNSAID:
            for site in dict.fromkeys(filter(None, sites)):
                if not self.is_a(site, "lymph_node") and (category := _narrowest(site, _RULES["invaded"], judge)):
                    yield _Met(category, "invasion", x, invasion > Belief.DOUBTFUL)
            if x is not self.primary and judge.has(x, "invasion") and self.lobes and judge.lobes(x) - self.lobes:
                yield self._spread("adjacent_lobe", x, invasion > Belief.DOUBTFUL)
        if (collapse := judge.said(x, "collapse")) > Belief.UNSAID and not self._is_opposite(x):
            central = self.is_a(self.primary["site"], "lung_hilum") or any(map(self._is_blocked, self.lesions))
            obstructive = "obstructive" in x["features"] or any(
                name["concept"] == "obstructive_pneumonia" for name in (x, *x["diagnoses"])
            )
            lobar = x["site"] in ("lung_left", "lung_right") or (x["site"] or "").endswith("_lobe")
            whole = lobar and x["concept"] == "atelectasis" and not x["severity"] and "focal" not in x["features"]
            own = not self.lobes or not judge.lobes(x) or bool(judge.lobes(x) & self.lobes)
            passive = any(self.is_a(y["concept"], "pleural_effusion") for y in self.sentences[x["sentence"]])
            sure = (central or obstructive or (whole and own and not passive)) and x["side"] != "both"
            yield self._spread("obstruction", x, sure and collapse > Belief.DOUBTFUL)
        elif x["concept"] in ("loss", "decrease") and "gas_containing" in x["features"] and not self._is_opposite(x):
            yield self._spread("obstruction", x, any(map(self._is_blocked, self.lesions)))

    def _nodule(self, x: Lesion, spread: Belief) -> Iterator[_Met]:
        judge, relation = self.judge, x.get("relation")
        if spread == Belief.DENIED or (not spread and (judge.is_benign(x) or not judge.has(x, "focal"))):
            return
        if not spread and (x["change"] == Change.STABLE or "calcified" in x["features"] or not x["in_findings"]):
            return
        # A report that places a nodule by the primary's lobe is staging it.
        sure = spread > Belief.DOUBTFUL or (not spread and relation == "same_lobe" and not judge.said(x, "cancer"))
        sure = sure or (self._is_seeded(x) and judge.has(x, "widespread") and not judge.said(x, "benign"))
        names = {name["concept"] for name in (x, *x["diagnoses"]) if name["certainty"] != "absent"}
        # "Multiple lung metastases", with no side and no lobe, are in both lungs.
        unplaced = x["site"] == "lung" and not (x["side"] or relation) and self._names_the_lung(x)
        lobes, both = judge.lobes(x), x["side"] == "both" or (unplaced and is_plural(x) and spread > 0)
        if both or self._is_opposite(x):
            yield self._spread("other_lung", x, sure)
            if not both:
                return
        if "lymphangitic_carcinomatosis" in names and "lung_metastasis" not in names:
            sure = False  # neither edition gives it a T
        throughout = not lobes and is_plural(x) and x["site"] in ("lung", "lung_left", "lung_right")
        elsewhere = bool(self.lobes and lobes - self.lobes) or (
            throughout and (both or bool(x["side"] and self._names_the_lung(x)))
        )
        other = relation == "other_lobe" or (relation != "same_lobe" and elsewhere)
        yield self._spread("other_lobe" if other else "same_lobe", x, sure)

    def _serous(self, x: Lesion, spread: Belief) -> Iterator[_Met]:
        judge = self.judge
        fluid = judge.has(x, "fluid")
        belief = max(spread, judge.belief(x, "tumour")) if fluid else spread
        if not belief and not judge.is_benign(x) and not judge.said(x, "invasion"):
            nodular = self.is_a(x["concept"], "nodule") or "nodular" in x["features"]
            belief = Belief.SUSPECTED if nodular and x["multiple"] else Belief(nodular or fluid)
        if belief > Belief.UNSAID:
            yield self._spread("pleural_spread", x, belief > Belief.DOUBTFUL)

    def _is_at_nodes(self, x: Lesion, spread: Belief) -> bool:
        """A metastasis at one of these places is in their nodes, and so is a swelling in a sentence about nodes."""
        if x is self.primary or not any(self.is_a(x["site"], place) for place in _RULES["nodes"]["places"]):
            return False
        listed = x["concept"] == "enlargement" and any(map(self.judge.is_node, self.sentences[x["sentence"]]))
        return spread > 0 or listed or x["concept"] == "cluster_of_structures"

    def _node(self, x: Lesion, sites: list[str | None]) -> Iterator[_Met]:
        if not sites:
            return
        judge = self.judge
        called = judge.belief(x, "any")
        if x["concept"] == "invasion":  # direct extension into a node counts as its metastasis
            called = judge.belief(x, "invasion")
        size = x["short_axis_mm"] or x["size_mm"]
        enlarged = self.is_a(x["concept"], "lymphadenopathy") or x["concept"] in _RULES["nodes"]["swollen"]
        if size:
            enlarged = size >= _RULES["nodes"]["short_axis"] and (enlarged or bool(x["short_axis_mm"]))
        elif x["severity"] == "mild" or x["size_below_mm"] or x.get("unexcluded"):
            enlarged = False
        avid = self.is_a(x["concept"], "abnormal_uptake") or "tracer_avid" in x["features"]
        enlarged = enlarged or avid or x.get("matted", False)
        innocent = judge.said(x, "benign") > Belief.UNSAID or "calcified" in x["features"] or called == Belief.DENIED
        sure = called > Belief.DOUBTFUL or (enlarged and not innocent)
        if not (sure or called > Belief.UNSAID or (self.is_a(x["concept"], "lymphadenopathy") and not innocent)):
            return
        for site in filter(None, sites):
            site = site if self.is_a(site, "lymph_node") else judge.vocabulary.tree.compose("lymph_node", site) or site
            station = _narrowest(site, _RULES["nodes"]["stations"], judge)
            if site == "periaortic_lymph_node":
                regions = {judge.vocabulary.region(y["site"]) for y in self.sentences[x["sentence"]]}
                station = None if regions & {"abdomen", "pelvis"} else station
            if site == "lymph_node" and _LUNG_STATION.search(x["site_text"] or ""):
                station = _RULES["nodes"]["stations"]["hilar_lymph_node"]
            elif site == "lymph_node" and x.get("relation") == "contralateral":
                station = _RULES["nodes"]["stations"]["thoracic_lymph_node"]
            if site == "lymph_node" and not station:
                yield _Met("NX", "node_unplaced", x, sure)
            elif not station:
                yield _Met("M1b", "distant_node", x, called > Belief.DOUBTFUL)
            else:
                fixed = station.get("side") if not x["side"] else None
                other = x["side"] == "both" or self._is_opposite(x) or bool(fixed and self.side and fixed != self.side)
                category = station["other" if other else "same"]
                yield _Met(category, "node_opposite" if category != station["same"] else "node", x, sure)

    def _by_stations(self, nodes: list[_Met]) -> Iterator[_Met]:
        """The 9th edition tells one N2 station from several, where the report names them."""
        sites = {x.lesion["site"] for x in nodes if x.sure and x.category == "N2"}
        vague = {"mediastinal_lymph_node", "thoracic_lymph_node"}
        named = {s for s in sites - vague if s and not any(o != s and self.is_a(o, s) for o in sites)}
        exact = "N2b" if len(named) > 1 else "N2a" if named else "N2"
        return (x._replace(category=exact) if self.edition == 9 and x.sure and x.category == "N2" else x for x in nodes)

    def _by_number(self, distant: list[_Met]) -> Iterator[_Met]:
        """An organ that the findings and the impression both name counts once."""
        counts = {True: Counter[str](), False: Counter[str]()}
        places = {(x["in_findings"], x["site"], x["site_text"], x["side"]): x for _, _, x, sure in distant if sure}
        for x in places.values():
            system = next((s for s in _RULES["kinds"]["systems"] if self.is_a(x["site"], s)), x["site"] or "")
            counts[x["in_findings"]][system] += x["count"] or 1 + is_plural(x)
        total = counts[True] | counts[False]
        if len(total) > 1:
            total.pop("", None)
        several = "M1c" if self.edition == 8 else "M1c2" if len(total) > 1 else "M1c1"
        for met in distant:
            yield met._replace(category=several) if total.total() + (not met.sure) > 1 else met


def _narrowest(site: str, table: dict[str, Any], judge: Malignancy) -> Any:
    known = judge.vocabulary.tree.lineage(site) if site in judge.vocabulary else ()
    return next((table[wider] for wider in known if wider in table), None)
