import pytest

from codecite.errors import redact


@pytest.mark.parametrize(
    ("given", "shown"),
    [
        ("see https://bot:p@ss@git.test/a.git", "see https://git.test/a.git"),
        ("https://token@git.test/a", "https://git.test/a"),
        ("https://bot:ab/cd@git.test/a/b.git", "https://git.test/a/b.git"),
        ("ssh://bot:secret@git.test/a", "ssh://bot@git.test/a"),
        ("ssh://git@git.test:22/a", "ssh://git@git.test:22/a"),
        ("https://git.test:8443/@scope/a", "https://git.test:8443/@scope/a"),
        ("file:///srv/@scope/a", "file:///srv/@scope/a"),
    ],
)
def test_a_url_loses_its_secret_and_nothing_else(given, shown):
    assert redact(given) == shown
