import pytest

from pirlift.testing import (
    LegacyModel,
    assert_computes_same_as,
    assert_infers_shape,
    assert_matches_text,
    assert_translates_to,
)

TEXT = """
%a = data(name="x") : f32[N,L]
%b = leaky_relu(x=%a, negative_slope=0.1)
%c = concat(x=[%b, %a], axis=1)
fetch(x=%c, name="y")"""


def leaky(alpha=0.1):
    model = LegacyModel().input("x", "float32", [-1, -1]).op("leaky_relu", {"X": "x"}, {"Out": "h"}, alpha=alpha)
    return model.op("concat", {"X": ["h", "x"]}, {"Out": "y"}, axis=1).output("y")


def test_assertions_that_hold():
    assert_translates_to(leaky(), "pd_op.leaky_relu", x="x", negative_slope=0.1)
    assert_translates_to(leaky(), "concat", x=["h", "x"], axis=1)
    assert_infers_shape(leaky(), "y", ["?", "L + L"])
    assert_infers_shape(leaky(), "h", "float32[N,L]")
    assert_matches_text(leaky(), TEXT)
    assert_computes_same_as(leaky(), leaky().build())


@pytest.mark.parametrize(
    ("check", "words"),
    [
        (lambda model: assert_translates_to(model, "relu"), "there is no op pd_op.relu"),
        (lambda model: assert_translates_to(model, "concat", x=["x", "h"]), "has x = h,x, not x,h"),
        (lambda model: assert_translates_to(model, "concat", axis=0), "has axis = 1, not 0"),
        (lambda model: assert_infers_shape(model, "y", ["N", "2*N"]), "in axis 1"),
        (lambda model: assert_infers_shape(model, "y", ["N"]), "in the rank"),
        (lambda model: assert_infers_shape(model, "y", "f64[?,?]"), "in the element type"),
        (lambda model: assert_infers_shape(model, "z", []), 'no output or variable is called "z"'),
        (lambda model: assert_matches_text(model, TEXT.replace("0.1", "0.3")), "expected: %1 = pd_op.leaky_relu"),
        (lambda model: assert_matches_text(model, TEXT + '\nfetch(x=%b, name="h")'), "found:    the end"),
        (lambda model: assert_computes_same_as(model, leaky(0.3)), "block 0, op 1 (leaky_relu)"),
    ],
)
def test_a_failure_shows_the_first_difference_and_the_ir(check, words):
    with pytest.raises(AssertionError) as failure:
        check(leaky())
    assert words in str(failure.value)
    assert "%y = pd_op.concat(" in str(failure.value)
