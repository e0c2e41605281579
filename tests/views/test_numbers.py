import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as some

from miml_core._runtime.wording import digits_to_show_sign, fixed, rounded_to_add_up


@pytest.mark.parametrize(
    ("value", "signed", "text"),
    [
        (1.0574999999999999, False, "1.058"),
        (1.0575000000000001, False, "1.058"),
        (-1e-9, True, "0.000"),
        (-1e-9, False, "0.000"),
        (0.0005, True, "+0.001"),
        (-0.25, True, "-0.250"),
        (1e30, False, f"{10**30}.000"),
        (float("nan"), True, "–"),
    ],
)
def test_rounding_ignores_the_last_bits_and_zero_has_no_sign(value, signed, text):
    assert fixed(value, signed=signed) == text


@given(some.lists(some.floats(-50, 50), min_size=1, max_size=30))
def test_rounded_parts_add_up_as_printed_and_stay_close(parts):
    shown = rounded_to_add_up(np.array(parts), sum(parts), 2)
    assert fixed(sum(float(fixed(part, 2)) for part in shown), 2) == fixed(sum(parts), 2)
    assert abs(shown - parts).max() <= 0.01 + 1e-9


@pytest.mark.parametrize("score", [0.3, 0.0051, 0.005, 0.0049, -0.0004, 1e-7])
def test_a_score_that_decides_a_label_never_prints_as_zero(score):
    digits = digits_to_show_sign(np.array([score, 0.0, -0.7]))
    assert np.sign(float(fixed(score, digits, signed=True))) == np.sign(score)
