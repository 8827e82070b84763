import random

import fuzz
import pytest


@pytest.mark.parametrize("target", fuzz.TARGETS)
def test_the_first_inputs_of_the_fuzzer(target):
    """Each target has its assertions."""
    for seed in range(1500):
        target(random.Random(seed))
