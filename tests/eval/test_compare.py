import numpy as np
import pytest

from codecite.eval.compare import interval


def test_the_bootstrap_agrees_with_the_normal_interval_on_many_questions():
    values = np.random.default_rng(1).choice([-1, 0, 0, 0.5, 1], 400)
    margin = 1.96 * values.std() / 20
    expected = (values.mean() - margin, values.mean() + margin)
    assert interval(list(values)) == pytest.approx(expected, abs=0.004)
