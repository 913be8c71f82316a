"""These tests need the package to be installed: pip install '.[test]'."""

import os
import zlib

import numpy as np
import pytest
from bounds import expect


@pytest.fixture
def rng(request):
    """Random numbers that depend on SWEEPMILL_TEST_SEED and the test's name alone."""
    seed = int(os.environ.get("SWEEPMILL_TEST_SEED", "0"))
    return np.random.default_rng([seed, zlib.crc32(request.node.name.encode())])


@pytest.fixture
def records(rng):
    return rng.integers(-1000, 1000, (24, 50), np.int16)


@pytest.fixture(scope="session")
def agree():
    """Fails unless a result, or a dict of them, is the oracle's, within the promised error."""

    def check(results, text, x, arrays=None):
        named = results if isinstance(results, dict) else {"": results}
        expected = expect(text, np.asarray(x), arrays or {})
        assert list(named) == list(expected)
        for name, result in named.items():
            fault = expected[name].fault(np.asarray(result))
            assert not fault, f"{text} on {x.dtype}{x.shape}: {name} {fault}"

    return check
