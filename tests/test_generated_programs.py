"""Generated Agents and Players agree with Python. differential_testing.py has the long mode."""

import pytest
from differential_testing import AGREES, compare_program
from hypothesis import given, settings
from hypothesis import strategies as st
from program_generators import AGENT_TEMPLATE, PLAYER_TEMPLATE, ProgramGenerator


@pytest.mark.parametrize(("is_player", "example_count"), [(False, 60), (True, 50)], ids=["agents", "players"])
def test_generated_programs_agree_with_python(is_player, example_count):
    results = []

    @settings(max_examples=example_count)
    @given(
        st.randoms(use_true_random=True).map(lambda random: ProgramGenerator(random, is_player).generate())
    )
    def compare(source):
        results.append(compare_program(source, inlines_runtime=len(results) % 10 == 0))

    compare()
    assert results.count(AGREES) >= example_count // 2


@pytest.mark.parametrize(
    ("template", "statement"),
    [(AGENT_TEMPLATE, "u = sum((0.1,) * 10, self.n > 5)"), (PLAYER_TEMPLATE, "self.k = -abs(self.k) * 2")],
    ids=["sum from a bool", "smallest integer"],
)
def test_program_that_the_long_mode_found(template, statement):
    source = template.replace("<body>", " " * 8 + statement).replace("<choice>", "C").replace("<chance>", "1")
    assert compare_program(source.replace("<literal>", "1").replace("<row>", "None")).startswith(
        (AGREES, "gives up")
    )
