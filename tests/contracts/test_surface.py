from surface import PROMISED, surface


def test_nothing_that_was_offered_is_gone():
    assert set(PROMISED.read_text().splitlines()) - surface() == set()
