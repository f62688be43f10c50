"""Which parts of PDDL a random task may use."""

from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Features:
    typing: bool = False  # a hierarchy, in which some types have no objects
    either: bool = False  # needs `typing`
    constants: bool = False
    adl: bool = False  # equality, negation, disjunction, quantifiers, conditional and universal effects
    derived: bool = False  # recursion and stratified negation
    numbers: bool = False  # every update operator, division, conflicting updates, metrics
    undefined: bool = False  # fluents without a value, and divisors that are zero; needs `numbers`
    finite: bool = True  # False lets numbers grow without bound, and adds `total-cost`
    ill_formed: float = 0.25  # the share of starts that have a fact too many or too few
    objects: tuple[int, int] = (3, 6)  # the fewest and the most, constants apart

    def but(self, **changes):
        return replace(self, **changes)


STRIPS = Features()
TYPED = Features(typing=True, either=True, constants=True)
ADL = TYPED.but(adl=True)
DERIVED = ADL.but(derived=True)
NUMERIC = ADL.but(numbers=True, undefined=True)
EVERYTHING = NUMERIC.but(derived=True)


def random_features(rng, **fixed):
    """Some mix of features. Keywords pin the ones that a test cares about, as in `numbers=False`."""
    chances = {
        "typing": 0.6,
        "either": 0.4,
        "constants": 0.4,
        "adl": 0.6,
        "derived": 0.25,
        "numbers": 0.3,
        "undefined": 0.5,
    }
    return Features(**{name: rng.random() < chance for name, chance in chances.items()} | fixed)
