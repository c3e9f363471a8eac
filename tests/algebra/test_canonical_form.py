"""The canonical form and the orbits of relabellings, against trying every permutation."""

import random
from fractions import Fraction
from itertools import permutations

import pytest

from wickery.algebra.canonical import canonical
from wickery.algebra.relabelling import block_relabellings, orbit, orbit_size
from wickery.algebra.term import Tensor, Term, free, monomial, summed

# Each tensor with its pattern, and the orders of its slots that are equal, written out.
TENSORS = {
    "u": ("", ["0"]),
    "M": ("", ["01"]),
    "G": ("(..)", ["01", "10"]),
    "V": ("((..)(..))", ["0123", "1023", "0132", "1032", "2301", "3201", "2310", "3210"]),
    "B": ("(([A(e)][B(f)])([C(e)][D(f)]))", ["0123", "1032", "2301", "3210"]),
}
SUMS, NAMES = [summed(k, "n") for k in range(3)], list(map(free, "abc"))


def drawn(rng, indices):
    names = rng.choices(list(TENSORS), k=rng.randint(2, 3))
    return [(name, tuple(rng.choices(indices, k=len(TENSORS[name][1][0])))) for name in names]


def as_term(factors):
    return Term(Fraction(1), monomial((Tensor(name, slots, TENSORS[name][0]), 1) for name, slots in factors))


def least(factors, relabelling=None):
    return min(
        tuple(
            sorted(
                (
                    name,
                    min(
                        tuple(image.get(slots[int(k)], slots[int(k)]) for k in order)
                        for order in TENSORS[name][1]
                    ),
                )
                for name, slots in factors
            )
        )
        for sums in permutations(SUMS)
        for image in [dict(zip(SUMS, sums)) | (relabelling or {})]
    )


@pytest.mark.parametrize("seed", range(5))
def test_terms_have_one_form_exactly_when_a_renaming_makes_them_equal(seed):
    rng = random.Random(seed)
    terms = [drawn(rng, SUMS + NAMES[:1]) for _ in range(150)]
    for factors in terms[:75]:
        image = dict(zip(SUMS, rng.sample(SUMS, 3)))
        terms.append([(name, tuple(rng.sample([image.get(i, i) for i in s], len(s)))) for name, s in factors])
    pairs = {(least(factors), canonical(as_term(factors)).factors) for factors in terms}
    assert len(pairs) == len({naive for naive, _ in pairs}) == len({form for _, form in pairs}) < len(terms)


@pytest.mark.parametrize("seed", range(60))
def test_an_orbit_has_the_distinct_images(seed):
    factors = drawn(random.Random(seed), SUMS[:2] + NAMES)
    images = {least(factors, dict(zip(NAMES, names))) for names in permutations(NAMES)}
    relabellings = block_relabellings(tuple((name,) for name in NAMES))
    term = canonical(as_term(factors))
    assert len(orbit((term,), relabellings)) == orbit_size(term, relabellings) == len(images)


def test_a_tensor_with_equal_pairs_has_no_more_symmetry_than_it_shows():
    a, b, c = NAMES
    assert orbit_size(as_term([("V", (a, c, a, c))]), block_relabellings(((a,), (b,), (c,)))) == 3
