import pytest

from triage_server.services.reports.statistics import clustered_mean, pass_power, t_critical


@pytest.mark.parametrize(
    ("freedom", "tabled"), [(1, 12.706), (5, 2.571), (14, 2.145), (1000, 1.962)]
)
def test_t_matches_the_printed_tables(freedom, tabled):
    assert t_critical(freedom) == pytest.approx(tabled, abs=0.002)


def test_repeats_of_a_ticket_do_not_narrow_the_interval():
    scores = [0.2, 0.4, 0.5, 0.6, 0.8]
    once = clustered_mean([[score] for score in scores])
    assert (once.low, once.high) == pytest.approx((0.2224, 0.7776), abs=1e-4)
    assert clustered_mean([[score] * 8 for score in scores]) == once


def test_one_ticket_gives_no_interval():
    assert clustered_mean([[1.0, 0.0]]).low is None


def test_pass_k_needs_every_one_of_k_tries_to_pass():
    clusters = [[1, 1, 1], [1, 1, 0.5]]
    assert [pass_power(clusters, k) for k in (1, 2, 3)] == pytest.approx([5 / 6, 2 / 3, 1 / 2])
