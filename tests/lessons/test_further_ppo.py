"""The exercise on PPO. The notebook checks its own claim about lesson 3's clip."""

from hints import assert_also_right, assert_hints, assert_mutants_refused


def test_the_check():
    mistakes = [("maximum", "minimum", "the larger"), ("cost * rho, ", "-99, ", "always clips")]
    assert_hints("ppo", {"ppo_terms": mistakes})
    assert_mutants_refused("ppo")
    by_sign = """def ppo_terms(w, c, e):
        return [k * (min(r, 1 + e) if k < 0 else max(r, 1 - e)) for r, k in zip(w, c)]"""
    assert_also_right("ppo", {"ppo_terms": [by_sign]})
