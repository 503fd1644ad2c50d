"""Finds or downloads a local model's files."""

from collections.abc import Callable
from pathlib import Path

from codecite.errors import BadInput, Unavailable

# No pickles and no code: a model's repository is not run either.
_LIGHT_FILES = (".json", ".txt", ".jinja", ".model")
_PROBE_SECONDS = 10


def on_disk(model: str) -> Path | None:
    """The model's folder, if all of it is here."""
    if Path(model).expanduser().is_dir():
        return Path(model).expanduser()
    from huggingface_hub import try_to_load_from_cache

    try:
        config = try_to_load_from_cache(model, "config.json")
    except ValueError:
        raise BadInput(f"{model} is neither a folder nor the name of a model") from None
    if not isinstance(config, str):
        return None
    folder = Path(config).parent
    shards = [file.stem for file in folder.glob("*.safetensors")]
    whole = shards and len(shards) >= int(shards[0].partition("-of-")[2] or 1)
    has_tokenizer = any(folder.glob("tokenizer.*")) and (folder / "tokenizer_config.json").exists()
    return folder if whole and has_tokenizer else None


def download(model: str, say: Callable[[str], None]) -> Path:
    from huggingface_hub import hf_hub_download

    names, size = offer(model)
    say(f"Downloading {model} ({size}), once. `--llm none` answers without it")
    try:
        # Not `snapshot_download`, whose threads keep the process alive after Ctrl-C.
        paths = [hf_hub_download(model, name) for name in names]
    except Exception as error:
        raise Unavailable(f"{model} cannot be downloaded: {_cause(error)}") from None
    return Path(paths[0]).parent


def offer(model: str) -> tuple[list[str], str]:
    """The files that the hub has for the model, the weights last, and their size."""
    from huggingface_hub import get_hf_file_metadata, hf_hub_url, list_repo_files

    def size_of(name: str) -> int:
        return get_hf_file_metadata(hf_hub_url(model, name), timeout=_PROBE_SECONDS).size or 0

    try:
        size_of("config.json")  # fails fast, where a listing would wait on a network that is down
        names = [name for name in list_repo_files(model) if "/" not in name]
        heavy = [name for name in names if name.endswith(".safetensors")]
        size = sum(map(size_of, heavy))
    except Exception as error:
        raise Unavailable(f"{model} cannot be downloaded: {_cause(error)}") from None
    if not heavy:
        raise Unavailable(f"{model} has no safetensors weights")
    light = [name for name in names if name.endswith(_LIGHT_FILES)]
    return light + heavy, f"{size / 1e9:.1f} GB" if size >= 1e9 else f"{size / 1e6:.0f} MB"


def _cause(error: Exception) -> str:
    if status := getattr(getattr(error, "response", None), "status_code", None):
        return f"the model hub answered {status}"
    return str(error).strip().partition("\n")[0][:200] or type(error).__name__
