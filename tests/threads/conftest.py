import pytest

import kernbox as kb


@pytest.fixture(autouse=True)
def four_threads():
    """The same count on every machine."""
    before = kb.get_num_threads()
    kb.set_num_threads(4)
    yield
    kb.set_num_threads(before)
