"""From filters to SQL conditions on ``findings f`` and ``reports r``. Every value travels as a parameter."""

import re
from collections.abc import Iterable, Sequence
from datetime import date
from typing import Any

from shoken.errors import ShokenError
from shoken.labeling.scheme import Label
from shoken.languages.folding import fold
from shoken.patients.worklist import Item
from shoken.schema.lesions import ASKS_NOTHING
from shoken.store import filters as given
from shoken.store.filters import Filters, Term, choose, id_readings, listed, read_day, read_score, read_size, read_terms
from shoken.store.knowledge import Knowledge

#: Stands in a condition for whether a finding whose site does not settle the question counts.
_VAGUE = "<vague>"
#: The rows of ``report_advice a`` that ask for something.
_ASKS = " AND ".join(f"a.{field} IS DISTINCT FROM '{value}'" for field, value in ASKS_NOTHING.items())
#: The kinds of follow-up that need a due date.
_DUE = ("overdue", "unaddressed")


class Conditions:
    def __init__(self, filters: Filters, knowledge: Knowledge, owed: Sequence[Item] = ()) -> None:
        """``owed`` are the worklist's items that the filter ``follow_up`` asks for."""
        self._owed = owed
        self._knowledge, self._vocabulary = knowledge, knowledge.vocabulary
        self._values: dict[str, Any] = {}
        self.terms: list[Term] = []
        #: For each condition on what a finding is: where its own name meets it, and which of its attributes do.
        self.matches: list[tuple[str, str]] = []
        changes = [choose("change", word, given.CHANGES, self._vocabulary) for word in listed(filters.change)]
        signs = [choose("certainty", word, list(given.SIGNS)) for word in listed(filters.certainty)]
        self.certainties = [c for sign in signs or ["positive"] for c in given.SIGNS[sign]]
        #: What has resolved is absent, so asking for it is asking for denied findings.
        self.certainties += ["absent"] if "resolved" in changes and not signs else []

        #: A size is that of the largest of several lesions, so asking for one is asking for that one's site.
        self._sized = filters.min_size is not None
        severities = [choose("severity", word, given.SEVERITIES, self._vocabulary) for word in listed(filters.severity)]
        subjects = [self._any_term(field, getattr(filters, field), self._subject) for field in ("finding", "diagnosis")]
        own = [
            self._any_term("site", filters.site, self._site),
            self._any_term("characteristic", filters.characteristic, self._characteristic),
            self._side(filters.side and choose("side", filters.side, ("left", "right", "both"), self._vocabulary)),
            f"f.change {self._among(changes)}" if changes else None,
            self._section(filters.section),
            self._one_of("f.severity", severities),
        ]
        #: Conditions on ``report_scores s`` and ``report_advice a``, whose rows may be of no lesion.
        self.score, self.advice = _either(map(self._score, listed(filters.score))), None
        self.left_out = filters.left_out and choose("left-out", filters.left_out, given.LEFT_OUT)
        self.follow_up = filters.follow_up and choose("follow-up", filters.follow_up, given.FOLLOW_UPS)
        if self.follow_up:
            self.advice = self._advice_of_no_lesion()
        alone = not any([*subjects, *own, filters.text, signs]) and filters.min_size is filters.max_size is None
        whole = f"f.report_key IN (SELECT report_key FROM report_scores s WHERE number IS NULL AND {self.score})"
        own += [
            self.score and f"({_of_lesion('report_scores s', self.score)} OR {'false' if alone else whole})",
            self.advice and f"f.advice IS NOT NULL AND {self._advice_of_lesion()}",
        ]
        if not alone or (self.score and self.advice):
            self.score = self.advice = None
        texts = [self.value(fold(text)) for text in listed(filters.text)]
        wording = _either(f"contains(f.folded_sentence, {text})" for text in texts)
        certainty = None if any(subjects) else f"f.certainty {self._among(self.certainties)}"
        finding = _all([*subjects, *own, wording, certainty])
        self.finding = finding.replace(_VAGUE, "false")
        #: The same for a finding whose site does not settle the question, if one was asked.
        self.vaguely = finding.replace(_VAGUE, "true") if _VAGUE in finding else None
        self.size = self._size(filters.min_size, filters.max_size)
        self.labels = self._labels(listed(filters.label))
        scope = _all(
            [
                "r.date IS NULL" if self.left_out == "date" else self._dates(filters.since, filters.until),
                self._one_of("r.facility", listed(filters.facility)),
                _either(map(self._patient, listed(filters.patient))),
                self._one_of("upper(r.modality)", [modality.upper() for modality in listed(filters.modality)]),
            ]
        )
        labelled = self.labels and f"r.report_key IN (SELECT report_key FROM labels l WHERE {self.labels})"
        self.report = _all([labelled, scope])
        #: The reports that are left out for having no date, and for never having been given the labels asked for.
        self.undated = "r.date IS NULL" if filters.since or filters.until else "false"
        if self.follow_up in _DUE and not (filters.since or filters.until):
            self.undated = f"r.date IS NULL AND r.report_key IN (SELECT report_key FROM report_advice a WHERE {_ASKS})"
        self.unlabelled = f"{self._unlabelled(listed(filters.label))} AND {scope}" if self.labels else "false"
        narrowed = any(own) or self.size
        #: Something is asked of findings, and not only of reports.
        self.of_findings = bool(narrowed or texts or any(subjects) or (signs and not self.labels))
        #: Only a label is asked for, so the hits are labels and not findings.
        self.of_labels = bool(self.labels) and not self.of_findings
        #: The texts that are also sought where the model marked no finding, if nothing else is asked of a finding.
        self.loose: list[str] = []
        if not narrowed and "present" in self.certainties and sum(map(bool, [*subjects, texts])) == 1:
            self.loose = texts or [self.value(fold(term.text)) for term in self.terms if not term.known]

    def value(self, value: object) -> str:
        self._values[name := f"v{len(self._values)}_"] = value
        return f"${name}"

    def values_in(self, query: str) -> dict[str, Any]:
        return {name: value for name, value in self._values.items() if f"${name}" in query}

    def _among(self, values: Iterable[str]) -> str:
        return f"IN (SELECT unnest({self.value(list(values))}))"

    def _one_of(self, column: str, values: list[str]) -> str | None:
        return f"{column} {self._among(values)}" if values else None

    def _under(self, concept: str) -> str:
        return self._among([concept, *self._vocabulary.descendants(concept)])

    def _any_term(self, field: str, texts: given.Terms, condition: Any) -> str | None:
        terms = [term for text in listed(texts) for term in read_terms(field, text, self._vocabulary)]
        self.terms += terms
        if terms and condition == self._subject:
            names, attributes = zip(*map(self._match, terms), strict=True)
            self.matches.append((_either(names) or "", _either(attributes) or ""))
        return _either(map(condition, terms))

    def _dates(self, since: str | date | None, until: str | date | None) -> str:
        first, last = since and read_day(since, last=False), until and read_day(until, last=True)
        if first and last and first > last:
            raise ShokenError(f"The first date, {first}, is after the last, {last}.", "date_range", first, last)
        return _all([first and f"r.date >= {self.value(first)}", last and f"r.date <= {self.value(last)}"])

    def _patient(self, text: str) -> str:
        """An id that is stored as typed is that patient alone. Otherwise it may be a list, or in another width."""
        typed, readings = self.value(text), id_readings(text)
        if not readings:
            return f"r.patient_id = {typed}"
        stored = f"EXISTS (FROM reports WHERE patient_id = {typed})"
        return f"(r.patient_id = {typed} OR r.patient_id {self._among(readings)} AND NOT {stored})"

    def _match(self, term: Term) -> tuple[str, str]:
        """Conditions on a finding's own name, and on an attribute, for being what the term asks for."""
        sure = f"certainty {self._among(self.certainties)}"
        if not term.concept:
            return "false", f"kind = 'diagnosis' AND contains(text, {self.value(term.text)}) AND {sure}"
        under = self._under(term.concept)
        kinds = "kind IN ('diagnosis', 'restatement', 'component')"
        return f"f.concept {under} AND f.{sure}", f"{kinds} AND concept {under} AND {sure}"

    def _subject(self, term: Term) -> str:
        sure = f"certainty {self._among(self.certainties)}"
        name, attribute = self._match(term)
        read_as = _attribute(attribute)
        if not term.concept:
            text = self.value(fold(term.text))
            named = _attribute(f"kind = 'diagnosis' AND contains(text, {self.value(term.text)})")
            # Its sentence counts only where no finding of the report has the term among its own words.
            nearby = f"""contains(f.folded_sentence, {text}) AND f.report_key NOT IN
                (SELECT report_key FROM findings WHERE contains(folded_words, {text}))"""
            return f"({read_as} OR NOT {named} AND f.{sure} AND (contains(f.folded_words, {text}) OR {nearby}))"
        # With no site, a liver cyst is only a cyst.
        implied = self._vocabulary.implied_site(term.concept)
        for wider in self._vocabulary.ancestors(term.concept):
            if implied and self._vocabulary.tree.refine(wider, (), implied) == term.concept:
                name += f" OR {_VAGUE} AND f.concept = {self.value(wider)} AND f.{sure} AND {self._unsettled(implied)}"
        features = [self._characteristic(Term("characteristic", term.text, c)) for c in term.characteristics]
        # A compound may also have been marked whole.
        whole = features and f"({_all(features)} OR contains(f.folded_words, {self.value(fold(term.text))}))"
        return _all([f"({name} OR {read_as})", term.known and self._place(term), whole])

    def _site(self, term: Term) -> str | None:
        return self._place(term) if term.known else f"contains(f.folded_words, {self.value(fold(term.text))})"

    def _place(self, term: Term) -> str | None:
        if not term.site:
            return self._side(term.side)
        # The right lung is also named by "both lungs", whose site has no side.
        under = self._under(self._vocabulary.unsided(term.site) if term.side else term.site)
        side = term.side and f"side IN ({self.value(term.side)}, 'both')"
        vague = _all([f"(site {under} OR {self._unsettled(term.site)})", side and f"coalesce({side}, true)"])
        return self._anywhere(_all([f"site {under}", side]), vague)

    def _unsettled(self, site: str) -> str:
        """The finding has no site, or one that holds more than this."""
        return f"coalesce(f.site {self._among([site, *self._vocabulary.ancestors(site)])}, true)"

    def _side(self, side: str | None) -> str | None:
        return side and self._anywhere(f"side IN ({self.value(side)}, 'both')", "side IS NULL")

    def _anywhere(self, condition: str, vague: str) -> str:
        """At the lesion's own site, or at a further one."""
        further = _attribute(f"kind = 'site' AND {condition}")
        return f"({condition} OR {_VAGUE} AND {vague} OR {further}{' AND NOT f.multiple' * self._sized})"

    def _score(self, text: str) -> str:
        name, sign, value = read_score(text, self._vocabulary)
        if sign == "=" and name != "tnm" and re.fullmatch(r"\d+(\.\d+)?", value):  # 4 is also 4a, and 6 is 6.0
            match = f"s.amount = {self.value(float(value))}"
        elif sign == "=":
            match = f"contains(s.value, {self.value(value)})" if name == "tnm" else f"s.value = {self.value(value)}"
        elif value[-1:].isalpha():  # 4a comes before 4b, and both before 5
            match = f"s.amount IS NOT NULL AND s.value {sign} {self.value(value)}"
        else:
            match = sign and f"s.amount {sign} {self.value(float(value))}"
        return _all([f"s.name = {self.value(name)}", match])

    def _characteristic(self, term: Term) -> str:
        match = f"concept {self._under(term.concept)}" if term.concept else f"contains(text, {self.value(term.text)})"
        denied_too = "absent" in self.certainties
        stated = _attribute(
            f"kind = 'characteristic' AND {match}" + ("" if denied_too else " AND certainty <> 'absent'")
        )
        return f"({stated} OR contains(f.finding, {self.value(term.text)}))"

    def _size(self, least: float | str | None, most: float | str | None) -> str | None:
        bounds = [(sign, read_size(size)) for sign, size in ((">=", least), ("<=", most)) if size is not None]
        if len(bounds) == 2 and bounds[0][1] > bounds[1][1]:
            raise ShokenError(
                "Sizes are millimetres from zero up, and the least cannot be above the greatest.", "size_range"
            )
        # A bound settles the question where it lies on the right side of the limit, and otherwise leaves it open.
        tests = {
            ">=": "coalesce(f.size_mm >= {0}, nullif(f.size_above_mm >= {0}, false),"
            " nullif(f.size_below_mm > {0}, true))",
            "<=": "coalesce(f.size_mm <= {0}, nullif(f.size_below_mm <= {0}, false),"
            " nullif(f.size_above_mm < {0}, true))",
        }
        return " AND ".join(tests[sign].format(self.value(size)) for sign, size in bounds) or None

    def _section(self, section: str | None) -> str | None:
        conditions = ("f.in_findings", "f.in_impression", "NOT f.in_impression AND r.has_impression")
        return section and conditions[given.SECTIONS.index(choose("section", section, given.SECTIONS))]

    def _advice_of_lesion(self) -> str:
        found = self.value([item["report_key"] << 24 | item["number"] for item in self._owed if item["number"]])
        return f"((r.report_key << 24 | f.number) IN (SELECT unnest({found}::BIGINT[])) OR {self._without_item()})"

    def _advice_of_no_lesion(self) -> str:
        """An item may be of no lesion although its advice points at one, such as a denied one."""
        found = self.value([f"{i['report_key']} {i['why']} {i['sentence']}" for i in self._owed if not i["number"]])
        owed = f"concat_ws(' ', r.report_key, a.text, a.sentence) IN (SELECT unnest({found}::VARCHAR[]))"
        return f"{_ASKS} AND ({owed} OR a.number IS NULL AND {self._without_item()})"

    def _without_item(self) -> str:
        """Where advice counts whatever the worklist has. With no date it has no later study, and is never due."""
        if self.follow_up == "advised":
            return "true"
        return "false" if self.follow_up in _DUE and self.left_out != "date" else "r.date IS NULL"

    def _unlabelled(self, names: list[str]) -> str:
        schemes = self._knowledge.schemes
        having = [n for n, own in schemes.items() if any(_is_named(x, y) for x in own.labels.values() for y in names)]
        other = f" OR r.scheme NOT {self._among(having)}" if having else ""
        unlabelled = "r.report_key NOT IN (SELECT report_key FROM labels WHERE scheme IS NULL)"
        return f"r.status = 'ok' AND (r.scheme IS NULL AND {unlabelled}{other})"

    def _labels(self, names: list[str]) -> str | None:
        if not names:
            return None
        labels = [label for scheme in self._knowledge.schemes.values() for label in scheme.labels.values()]
        found = []
        for name in names:
            own = [x.name for x in labels if _is_named(x, name)]
            self.terms.append(Term("label", name, own[0] if own else None))
            found += own or [name]
        certainties = [{"present": "definite"}.get(c, c) for c in self.certainties]
        if not {"definite", "suspected"} & set(certainties):
            certainties = ["definite", "suspected"]
        return f"l.label {self._among(found)} AND l.certainty {self._among(certainties)}"


def _is_named(label: Label, name: str) -> bool:
    return fold(name) in (fold(label.name), fold(label.english), fold(label.parent or ""))


def _attribute(condition: str) -> str:
    return _of_lesion("attributes", condition)


def _of_lesion(table: str, condition: str) -> str:
    rows = f"SELECT report_key << 24 | number FROM {table} WHERE number IS NOT NULL AND {condition}"
    return f"(f.report_key << 24 | f.number) IN ({rows})"


def _all(conditions: Iterable[object]) -> str:
    return "(" + (" AND ".join(str(condition) for condition in conditions if condition) or "true") + ")"


def _either(conditions: Iterable[str | None]) -> str | None:
    joined = " OR ".join(filter(None, conditions))
    return f"({joined})" if joined else None
