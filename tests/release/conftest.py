import pytest

from harness import release


@pytest.fixture(scope="session")
def released_tree():
    if not release.is_in_history():
        pytest.skip(f"This clone's history lacks the release {release.RELEASE}.")
    with release.checked_out() as tree:
        yield tree
