"""The words that a plan may use: a task's names, and the English that models put around them."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cached_property, lru_cache
from string import digits
from typing import NamedTuple

from smtplan.pddl.model import Domain
from smtplan.pddl.steps import Step


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Words that change a step's meaning, such as "under" and "not", are left out on purpose.
_LINKS = _words("the an from to on onto in into inside at of off out top with using via by for and")
_NOUNS = _words("block object item table floor ground hand arm location position cell room direction")
_SENTENCE_WORDS = _words(
    """is are was were be been has have had can cannot can't could will would should must may does do did
    i i'll i'm we we'll we're you it's let let's here here's there this that that's these those not no
    now becomes remains requires needs holds means"""
)
_TOPICS = _words(
    """the an all both each if when after before as since because so but however thus therefore note
    plan plans solution answer step steps action actions total cost length state goal goals initial final
    result effect effects precondition preconditions hand arm ok okay valid true false done thanks good
    sure cheers qed begin start stop finished output moves"""
)
_STAND_INS = _words("obj ob arg param loc from to src dst source target dest destination top bottom")
_INFLECTED = re.compile(r"[^aeiouy]*+.+ing|.*[^s]s")  # "freeing b" and "frees b", but not "bring" or "press"


class _Names(NamedTuple):
    arities: Mapping[str, int]
    phrases: Mapping[str, list[tuple[list[str], str]]]  # first word, to each action's words and name
    predicates: frozenset[str]
    nouns: frozenset[str]
    parameters: frozenset[str]  # without their `?`


@lru_cache(maxsize=64)
def _names(domain: Domain | None) -> _Names:
    if domain is None:
        return _Names({}, {}, frozenset(), _NOUNS, frozenset())
    phrases: dict[str, list[tuple[list[str], str]]] = {}
    for name in sorted(domain.actions, key=len, reverse=True):
        parts = re.split("[-_]", name)
        phrases.setdefault(parts[0], []).append((parts, name))
    # An untyped domain says what kinds of things there are with predicates that never change.
    kinds = [name for name in domain.static_predicates if len(domain.predicates[name]) == 1]
    return _Names(
        {name: len(action.parameters) for name, action in domain.actions.items()},
        phrases,
        frozenset({*domain.predicates, *domain.functions, "not", "and", "="} - domain.actions.keys()),
        _NOUNS.union(domain.types, kinds, *(parts[1:] for each in phrases.values() for parts, _ in each)),
        frozenset(p.name[1:] for action in domain.actions.values() for p in action.parameters),
    )


class Vocabulary:
    """What is known of a task. Where the domain or the objects are not known, names go by their look."""

    def __init__(self, domain: Domain | None = None, objects: Collection[str] | None = None) -> None:
        self.arities, self._phrases, self.predicates, self._nouns, self._parameters = _names(domain)
        self._has_domain = domain is not None
        self._objects = objects

    @cached_property
    def has_names_like_markup(self) -> bool:
        return any(name.endswith(("_", "'")) for name in self._objects or ())

    def is_action(self, word: str) -> bool:
        return word in self.arities if self._has_domain else word[:1].isalpha() and not _is_english(word)

    def has_action(self, steps: Iterable[Step]) -> bool:
        return any(self.is_action(step.action) for step in steps)

    def has_name(self, step: Step) -> bool:
        return self.is_action(step.action) or any(map(self.looks_like_name, step.args))

    def is_schema(self, step: Step) -> bool:
        """Whether an action has placeholders in place of all its objects: `stack(x, y)`."""
        return step.action in self.arities and bool(step.args) and all(map(self._is_placeholder, step.args))

    def _is_placeholder(self, word: str) -> bool:
        """`x` or `block1` is one, unless the task's objects are named like that."""
        if self._objects is None or word in self._objects:
            return False
        stem = word.lstrip("?").rstrip(digits)
        is_generic = len(stem) == 1 or stem in self._nouns or stem in self._parameters or stem in _STAND_INS
        return word in ("x", "y", "z") or (is_generic and _family(word) not in self._families)

    @cached_property
    def _families(self) -> frozenset[str]:
        return frozenset(map(_family, self._objects or ()))

    def is_object(self, word: str) -> bool:
        if self._objects is not None:
            return word in self._objects
        return word[:1].isalnum() and word not in self._nouns and not _is_english(word)

    def is_known_object(self, word: str) -> bool:
        return self._objects is not None and word in self._objects

    def begins_action(self, word: str) -> bool:
        """Whether a word could be an action's name, cut off."""
        return len(word) > 1 and any(name.startswith(word) for name in self.arities)

    def looks_like_name(self, word: str) -> bool:
        return self.is_object(word) or not (word.isalpha() or word.isdigit())

    def action_in(self, words: Sequence[str]) -> tuple[str, int] | None:
        """The action that the words start with, and how many of them spell it: `pick up` is two."""
        if not words:
            return None
        for parts, name in self._phrases.get(words[0], ()):
            if list(words[: len(parts)]) == parts:
                return name, len(parts)
        return (words[0], 1) if words[0] in self.arities else None

    def without_filler(self, words: Sequence[str]) -> list[str]:
        """The arguments among the words after an action's name.

        Only listed words are dropped, and never an object, so a surplus or unknown name always remains.
        """
        if "to" in words and "from" in words[words.index("to") :]:
            return list(words)  # "to b from a": the order of the words is not that of the arguments
        return [word for i, word in enumerate(words) if self.is_object(word) or not self._is_filler(words, i)]

    def _is_filler(self, words: Sequence[str], i: int) -> bool:
        if words[i] not in self._nouns:
            return words[i] in _LINKS
        labels_next = i + 1 < len(words) and words[i + 1] not in _LINKS  # "block a"
        return labels_next or (i > 0 and words[i - 1] in _LINKS) or (i > 1 and words[i - 2] == "the")

    def describes(self, words: Sequence[str]) -> bool:
        """Whether words that name no action say how things are, rather than what to do."""
        head = words[0]
        return (
            head in _TOPICS
            or head in _LINKS
            or head in self.predicates
            or _INFLECTED.fullmatch(head) is not None
            or not head[0].isalpha()
            or (len(words) > 1 and (head in self._nouns or self.is_known_object(head)))
            or is_sentence(words)
        )


def is_sentence(words: Sequence[str]) -> bool:
    return not _SENTENCE_WORDS.isdisjoint(words)


def _family(name: str) -> str:
    """What `b1` and `b2` have in common, or `a` and `b`."""
    return name.rstrip(digits) if len(name) > 1 else ""


def _is_english(word: str) -> bool:
    return word in _LINKS or word in _SENTENCE_WORDS or word in _TOPICS
