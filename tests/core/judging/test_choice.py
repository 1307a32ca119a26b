import numpy as np

from narxis.core.judging.choice import Entry, charge, chosen

HARDNESS = np.linspace(0.5, 1.5, 16)
WOBBLE = np.resize([1, -1], 16)


def entry(name, error, size=3, wobble=0.0, established=False):
    return Entry(name, error * HARDNESS * (1 + wobble * WOBBLE), size, 0.005, established)


def winner(*entries, **options):
    return chosen(entries, **options).source


def test_each_parameter_must_earn_its_charge():
    assert winner(entry("small", 1), entry("large", 0.96, size=13)) == "small"
    assert winner(entry("small", 1), entry("large", 0.94, size=13)) == "large"


def test_the_charge_falls_with_rows_and_effort():
    assert charge(200, 1) == charge(1_000, 1) == 2 * charge(4_000, 1) == 2 * charge(1_000, 4)


def test_of_exact_fits_the_smallest_wins():
    assert winner(entry("large", 1e-15, size=4), entry("small", 1e-12)) == "small"


def test_an_established_entrant_yields_to_a_steady_lead_and_not_to_an_erratic_one():
    holder = entry("holder", 1, established=True)
    assert winner(holder, entry("erratic", 0.93, wobble=0.2)) == "holder"
    assert winner(holder, entry("steady", 0.93)) == "steady"


def test_no_scatter_excuses_an_error_that_is_plainly_larger():
    assert winner(entry("holder", 1, established=True), entry("new", 0.7, wobble=0.9)) == "new"


def test_the_dear_test_is_tried_best_first_and_no_further_than_needed():
    tried = []

    def passes(one):
        tried.append(one.source)
        return one.source != "a"

    assert winner(entry("c", 3), entry("a", 1), entry("b", 2), passes=passes) == "b"
    assert tried == ["a", "b"]
    assert winner(entry("b", 2), entry("a", 1), passes=lambda _: False) == "a"
