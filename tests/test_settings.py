import pytest

from codecite import BadInput, Settings


@pytest.fixture
def config(home):
    home.mkdir()
    return home / "config.toml"


def test_flags_beat_variables_which_beat_the_file(config, monkeypatch):
    config.write_text(
        "budget = 1000\nllm_window = 1000\nkeep_snapshots = 1000\n[serve]\nport = 1\n"
    )
    monkeypatch.setenv("CODECITE_BUDGET", "2000")
    monkeypatch.setenv("CODECITE_LLM_WINDOW", "2000")
    settings = Settings.load(budget=3000, llm_window=None)
    assert (settings.budget, settings.llm_window, settings.keep_snapshots) == (3000, 2000, 1000)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_the_file_reads_alike_however_it_was_saved(config, encoding):
    config.write_bytes('embedder = "modèle"\r\nbudget = 1000'.encode(encoding))
    assert (Settings.load().embedder, Settings.load().budget) == ("modèle", 1000)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("budget = ", "line 1|end of document"),
        ("budget = 5", "budget"),
        ('llm_apikey = "hush"', "llm_apikey"),
    ],
)
def test_a_bad_setting_is_named_and_its_value_is_not(config, text, cause):
    config.write_text(text)
    with pytest.raises(BadInput, match=cause) as raised:
        Settings.load()
    assert "hush" not in str(raised.value)
