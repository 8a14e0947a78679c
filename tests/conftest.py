import signal

import pytest


@pytest.fixture
def in_foreground():
    """Let SIGINT raise KeyboardInterrupt, although a job in the background inherits the order to ignore it."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)
