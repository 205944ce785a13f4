"""The shipped data files are consistent."""

from collections import defaultdict
from graphlib import TopologicalSorter

from shoken.vocabulary import KINDS, load_vocabulary
from shoken.vocabulary.lexicon import GROUPS, key_of
from shoken.vocabulary.term_files import DATA, WHOLE_ONLY, read_tables

TABLES = read_tables()
CONCEPTS = TABLES.concepts


def meanings() -> dict[tuple[str, str], set[tuple[str, str]]]:
    found = defaultdict(set)
    names = [("en", c.id, [c.name]) for c in CONCEPTS.values() if c.kind != "word"]
    for language, concept, terms in [*names, *TABLES.synonyms]:
        for term in terms:
            found[GROUPS[CONCEPTS[concept].kind], key_of(term).removeprefix(WHOLE_ONLY)].add((language, concept))
    return found


def test_ids_are_unique_and_plain() -> None:
    rows = [line for path in DATA.glob("concepts/*.tsv") for line in path.read_text("utf-8").splitlines()[1:]]
    assert len(rows) == len(CONCEPTS)
    assert all(key.isascii() and key.isidentifier() and key.islower() for key in CONCEPTS)
    assert {concept.kind for concept in CONCEPTS.values()} == set(KINDS)


def test_trees_have_no_cycles_or_orphans() -> None:
    TopologicalSorter({c.id: c.parents for c in CONCEPTS.values()}).prepare()
    for concept in CONCEPTS.values():
        assert all(GROUPS[CONCEPTS[parent].kind] == GROUPS[concept.kind] for parent in concept.parents), concept
        assert concept.site is None or CONCEPTS[concept.site].kind == "anatomy", concept
        assert concept.side in (None, "left", "right"), concept


def test_compositions_join_known_concepts_once() -> None:
    assert len({rule[:2] for rule in TABLES.compositions}) == len(TABLES.compositions)
    for base, modifier, result, _ in TABLES.compositions:
        assert modifier in CONCEPTS
        assert GROUPS[CONCEPTS[base].kind] == GROUPS[CONCEPTS[result].kind]


def test_every_concept_has_terms_in_both_languages() -> None:
    for language in ("ja", "zh"):
        assert {row.concept for row in TABLES.synonyms if row.language == language} == set(CONCEPTS)
    assert all(key for _, key in meanings())


def test_a_term_has_one_meaning_in_a_language() -> None:
    assert {key: found for key, found in meanings().items() if len(dict(found)) < len(found)} == {}


def test_languages_disagree_only_on_the_known_false_friends() -> None:
    disputed = {key for (_, key), found in meanings().items() if len({concept for _, concept in found}) > 1}
    assert disputed == set(
        map(key_of, ["網膜", "腕", "腫瘤", "腫瘤性病変", "浸潤", "浸潤影", "瘤", "縦隔腫瘤", "進展"])
    )


def test_every_display_name_leads_back_to_its_concept() -> None:
    vocabulary = load_vocabulary()
    for concept in CONCEPTS.values():
        for language in ("ja", "zh"):
            assert vocabulary.lookup(vocabulary.name(concept.id, language), concept.kind, language) == concept.id
