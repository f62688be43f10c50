"""With `only="init"` the goals play no part, even where they would give the same answer."""

from smtplan import equivalent, recheck
from tests.equivalence.problems import BLOCKS, blocks


def test_the_certificate_for_a_renamed_copy_rests_on_the_starts_alone(tmp_path):
    a, b = blocks("ab", "(on a b)"), blocks("xy", "(on x y)")
    assert equivalent(BLOCKS, a, b, only="init", certificate=tmp_path).equivalent is True
    assert recheck(tmp_path).accepted
