import pytest

from harness import release


def _tree_of(commit):
    if not release.is_in_history(commit):
        pytest.skip(f"This clone's history lacks the release {commit}.")
    with release.checked_out(commit) as tree:
        yield tree


@pytest.fixture(scope="session")
def first_release():
    yield from _tree_of(release.FIRST_RELEASE)


@pytest.fixture(scope="session")
def last_release():
    yield from _tree_of(release.LAST_RELEASE)
