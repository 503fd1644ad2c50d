"""A real model, in this process and behind a real server."""

import os
import shutil
import socket
import subprocess
import sys
import threading
import time
from dataclasses import replace
from pathlib import Path

import httpx
import pytest

from codecite import Codecite, Settings
from codecite.errors import Cancelled, Unavailable
from codecite.llm import weights
from codecite.llm.embedded.int8 import Int8Runtime, quantized_copy
from codecite.llm.messages import Message
from codecite.records import Step
from tests.answer.conftest import final
from tests.llm.conftest import Chat

SMALL = "HuggingFaceTB/SmolLM2-135M-Instruct"


@pytest.fixture(scope="module")
def folder():
    return weights.on_disk(SMALL) or weights.download(SMALL, print)


@pytest.fixture
def served(folder, tmp_path):
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    command = [Path(sys.executable).with_name("transformers"), "serve", SMALL, "--port", str(port)]
    command += ["--host", "127.0.0.1", "--device", "cpu", "--dtype", "float32"]
    env = {**os.environ, "HF_HUB_OFFLINE": "1", "HF_HUB_DISABLE_TELEMETRY": "1"}
    env |= {"HF_HUB_DISABLE_UPDATE_CHECK": "1", "OMP_NUM_THREADS": "1"}
    log = tmp_path / "server.log"
    with (
        log.open("w") as out,
        subprocess.Popen(command, env=env, stdout=out, stderr=out) as process,
    ):
        try:
            while not _is_up(f"http://127.0.0.1:{port}/health"):
                assert process.poll() is None, log.read_text()
                time.sleep(0.3)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            process.kill()


def _is_up(url):
    try:
        return httpx.get(url).is_success
    except httpx.HTTPError:
        return False


def assert_it_adds_to_the_extract(codecite):
    events = list(codecite.stream("When does a cart get a discount?"))
    answer = final(events)
    extract = codecite.ask("When does a cart get a discount?", llm="none")
    assert answer.citations == extract.citations and "if net > 100:" in answer.answer
    assert answer.usage.prompt_tokens > 50 and answer.usage.completion_tokens > 3
    if answer.status == "answered":
        assert SMALL in answer.model and "Model's note" in answer.answer
    else:
        assert answer.warnings[-1].endswith(f"{SMALL} wrote nothing that the sources support")
    assert "Paris" in codecite.answerer.complete("Be brief.", "What is the capital of France?")
    return events


def test_a_model_in_process(shop, folder):
    settings = Settings.load(home=shop.home, llm=f"local:{SMALL}", llm_max_tokens=32)
    codecite = Codecite(settings, names_only=True)
    assert Step(f"Loading {SMALL}") in assert_it_adds_to_the_extract(codecite)
    assert Step(f"Loading {SMALL}") not in list(codecite.stream("Is there a discount?"))
    assert codecite.answerer.check() == f"local:{SMALL}, on disk"


def test_a_model_behind_a_server(shop, served, monkeypatch):
    settings = Settings.load(
        home=shop.home, llm=f"openai:{SMALL}", llm_url=served, llm_max_tokens=32
    )
    assert_it_adds_to_the_extract(Codecite(settings, names_only=True))

    # Taken for a capable model, it is shown too much, and then cites nothing.
    monkeypatch.setattr("codecite.llm.spec.ModelSpec.is_small", False)
    codecite = Codecite(settings, names_only=True)
    cart = codecite.read("shop/cart.py")
    huge = replace(cart, path="big.py", end_line=30, text="\n".join(["1 2 " * 400] * 30))
    events = list(codecite.stream("When is there a discount?", spans=[cart, huge]))
    assert any("too long" in event.message for event in events if isinstance(event, Step))
    assert final(events).usage.completion_tokens and final(events).citations


def test_cancel_stops_a_model_in_process(shop, folder):
    chat, written = Chat(home=shop.home, llm=f"local:{folder}"), []
    provider, prompt = chat.model.provider, [Message("user", "Write a very long story.")]
    generate = provider.runtime.generate
    provider.runtime.generate = lambda *args: written.append(generate(*args)) or written[0]
    with pytest.raises(Cancelled):
        for _ in chat.session.stream(chat.model, lambda _: prompt):
            chat.cancel.set()
    with provider._busy:
        assert chat.model.small and 0 < written[0] < 50


def random_model(kind, folder, tokenizer_from, dtype="float32", **options):
    """A tiny model with random weights, as transformers saves it."""
    import torch
    import transformers

    torch.set_num_threads(1)  # its threads spin while they wait for a core that other tests hold
    torch.manual_seed(0)
    sizes = {"hidden_size": 64, "intermediate_size": 128, "num_hidden_layers": 2}
    sizes |= {"vocab_size": 49152, "num_attention_heads": 4, "max_position_embeddings": 512}
    config = transformers.AutoConfig.for_model(kind, **sizes, **options)
    model = transformers.AutoModelForCausalLM.from_config(config)
    for name, weight in model.named_parameters():  # so that biases and norms matter
        weight.data.normal_(*((1, 0.3) if "norm" in name else (0, 0.15)))
    model.to(getattr(torch, dtype)).save_pretrained(folder, max_shard_size="5MB")
    for file in tokenizer_from.glob("tokenizer*.json"):
        shutil.copy(file, folder)
    return model.float()


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        ("llama", {"dtype": "float16", "rope_theta": 500.0}),
        ("qwen2", {"dtype": "bfloat16", "num_key_value_heads": 2, "tie_word_embeddings": True}),
        ("qwen3", {"num_key_value_heads": 2, "head_dim": 32}),
    ],
)
def test_a_quantised_model_writes_what_the_original_would(folder, tmp_path, kind, options):
    import torch

    original = random_model(kind, tmp_path / kind, folder, **options)
    said, prompt = [], list(range(100, 250))
    for _ in range(2):
        copy = quantized_copy(tmp_path / kind, tmp_path / "cache", said.append)
    written = list(Int8Runtime(tmp_path / kind, copy).continuation(prompt, 20, threading.Event()))
    logits = original(torch.tensor([prompt + written])).logits[0, len(prompt) - 1 : -1]
    ranks = (logits > logits[range(20), written][:, None]).sum(dim=1)
    assert ranks.max() < 5 and (ranks == 0).sum() >= 14 and len(said) == 1


def test_another_kind_of_model_runs_on_torch(folder, tmp_path, monkeypatch):
    random_model("gpt_neox", tmp_path / "other", folder)
    settings = {"home": tmp_path, "llm": f"local:{tmp_path / 'other'}"}
    reply = Chat(**settings).send([Message("user", "Hello")], max_tokens=5)
    assert reply.text and (reply.completion_tokens, reply.finish) == (5, "length")
    monkeypatch.setattr("codecite.llm.embedded.provider.find_spec", lambda _: None)
    with pytest.raises(Unavailable, match=r"pip install '\.\[local\]'"):
        Chat(**settings)


def test_with_no_model_set_the_answer_is_the_extract_and_nothing_is_downloaded(ask, monkeypatch):
    monkeypatch.delenv("CODECITE_LLM")
    answer = ask(settings={"llm": None, "llm_url": None})
    assert (answer.status, answer.warnings) == ("extract", ()) and "codecite setup" in answer.answer
    assert not any(isinstance(event, Step) for event in ask.events)


def test_a_model_that_cannot_be_downloaded_is_reported(ask, open_shop, server, monkeypatch):
    monkeypatch.setattr(
        "huggingface_hub.hf_hub_url", lambda model, name: f"{server.root}/{model}/{name}"
    )
    answer, cause = (
        ask(llm="local:acme/coder-7b"),
        "cannot be downloaded: the model hub answered 404",
    )
    assert answer.status == "extract" and f"acme/coder-7b {cause}" in answer.warnings[0]
    with pytest.raises(Unavailable, match=cause):
        open_shop().answerer.check("local:acme/coder-7b")


def test_the_size_is_stated_before_a_download(folder, monkeypatch):
    said = []
    monkeypatch.setattr(
        "huggingface_hub.hf_hub_download", lambda _, name: said.append(name) or name
    )
    weights.download(SMALL, said.append)
    assert said[0].startswith(f"Downloading {SMALL} (269 MB)") and said[-1] == "model.safetensors"


def test_a_folder_that_holds_no_model_is_reported(ask, tmp_path):
    assert "does not load" in ask(llm=f"local:{tmp_path}").warnings[0]
