"""Thousands of seeded nights. made_up_night.py asserts the rules of docs/architecture.md as each goes by."""

from collections import Counter

from made_up_night import Night

NIGHTS = 3000


def test_random_nights():
    counts = Counter()
    for seed in range(NIGHTS):
        night = Night(seed)
        try:
            night.storm()
            night.calm()
            night.morning()
        except AssertionError as fault:
            fault.add_note(f"seed {seed}")
            raise
        counts += night.counts
    for kind in "prompt", "cycle", "usage", "transient", "lost", "crashes", "listed":
        assert counts[kind] > NIGHTS / 20, f"the nights are too calm to show much: {counts}"
    assert counts["finished"] > 2 * counts["listed"], f"to hand everything to the person is no night's work: {counts}"
