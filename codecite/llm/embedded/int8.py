"""Runs a quantised model on ONNX Runtime, on the CPU."""

import hashlib
import json
import os
import shutil
import threading
from collections.abc import Callable, Iterator
from datetime import date
from pathlib import Path
from typing import Any, NoReturn

import numpy as np
from filelock import FileLock
from jinja2.sandbox import ImmutableSandboxedEnvironment
from tokenizers import Tokenizer
from tokenizers.decoders import DecodeStream

from codecite.llm.embedded import quantize

_FORMAT = 1  # raise it when `quantize` writes another graph
_PROMPT_CHUNK = 128  # tokens read in one step: bounds the memory, and the wait for a stop


def quantized_copy(folder: Path, cache: Path, say: Callable[[str], None]) -> Path:
    """The folder of the model's 8-bit form, which is made on first use."""
    files = sorted([folder / "config.json", *folder.glob("*.safetensors")])
    stamps = [(str(f.resolve()), f.stat().st_size, f.stat().st_mtime_ns) for f in files]
    target = cache / hashlib.sha256(repr((_FORMAT, stamps)).encode()).hexdigest()[:16]
    cache.mkdir(parents=True, exist_ok=True)
    with FileLock(target.with_suffix(".lock")):
        if not target.exists():
            say(f"Quantising the model to 8 bits, once, into {cache}")
            for interrupted in cache.glob(f"{target.name}.part*"):
                shutil.rmtree(interrupted)
            quantize.convert(folder, target)
    return target


class Int8Runtime:
    def __init__(self, folder: Path, quantized: Path) -> None:
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        import onnxruntime

        self._value = onnxruntime.OrtValue.ortvalue_from_numpy
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.no_truncation()
        self._tokenizer.no_padding()
        config, chat = _json(folder / "config.json"), _json(folder / "tokenizer_config.json")
        self.window = int(config["max_position_embeddings"])
        self._special = {
            name: token["content"] if isinstance(token, dict) else token
            for name in ("bos_token", "eos_token")
            if (token := chat.get(name))
        }
        ends = (_json(folder / "generation_config.json") or config).get("eos_token_id", [])
        named_end = self._tokenizer.token_to_id(self._special.get("eos_token", ""))
        self._ends = {*np.atleast_1d(ends).tolist(), named_end}
        self._template = _chat_template(folder, chat)
        options = onnxruntime.SessionOptions()
        options.enable_mem_pattern = False  # it would keep a buffer for each length of prompt
        # By default its threads spin while they wait, which starves the rest of a small machine.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        self._session = onnxruntime.InferenceSession(
            quantized / quantize.GRAPH_FILE, options, ["CPUExecutionProvider"]
        )

    def encode(self, chat: list[dict[str, str]]) -> list[int]:
        text = self._template.render(
            messages=chat, add_generation_prompt=True, enable_thinking=False, **self._special
        )
        return list(self._tokenizer.encode(text, add_special_tokens=False).ids)

    def generate(
        self, prompt: list[int], limit: int, put: Callable[[str], None], stop: threading.Event
    ) -> int:
        text, written = DecodeStream(skip_special_tokens=True), 0
        for token in self.continuation(prompt, limit, stop):
            if token in self._ends:
                break
            written += 1
            if piece := text.step(self._tokenizer, token):
                put(piece)
        return written

    def continuation(self, prompt: list[int], limit: int, stop: threading.Event) -> Iterator[int]:
        """The most likely next token, `limit` times over."""
        binding = self._session.io_binding()
        binding.bind_output("logits")
        pasts = [node for node in self._session.get_inputs() if node.name.startswith("past.")]
        _, heads, _, head_size = pasts[0].shape
        buffers = np.zeros((len(pasts), 1, heads, len(prompt) + limit, head_size), np.float32)
        for past, cache in zip(pasts, map(self._value, buffers), strict=True):
            # One buffer is both input and output, so the key-value cache is never copied.
            binding.bind_ortvalue_input(past.name, cache)
            binding.bind_ortvalue_output(past.name.replace("past", "present"), cache)
        tokens, read = list(prompt), 0
        while len(tokens) < len(prompt) + limit and not stop.is_set():
            fresh = tokens[read : read + _PROMPT_CHUNK]
            read += len(fresh)
            binding.bind_cpu_input("tokens", np.array([fresh], np.int64))
            binding.bind_cpu_input("last_position", np.array([read - 1], np.int32))
            binding.bind_cpu_input("length", np.array(read, np.int32))
            self._session.run_with_iobinding(binding)
            if read == len(tokens):
                tokens.append(int(binding.get_outputs()[0].numpy().argmax()))
                yield tokens[-1]


def _json(path: Path) -> dict[str, Any]:
    return dict(json.loads(path.read_bytes())) if path.exists() else {}


def _chat_template(folder: Path, tokenizer_config: dict[str, Any]) -> Any:
    """A template is a program from the model's author, so it runs in Jinja's sandbox."""
    file = folder / "chat_template.jinja"
    source = file.read_text("utf-8") if file.exists() else tokenizer_config.get("chat_template")
    if isinstance(source, list):
        source = next(entry["template"] for entry in source if entry["name"] == "default")
    if not source:
        raise ValueError("it has no chat template. Choose an instruct model")

    def raise_exception(message: str) -> NoReturn:
        raise ValueError(message)

    jinja = ImmutableSandboxedEnvironment(
        trim_blocks=True, lstrip_blocks=True, extensions=["jinja2.ext.loopcontrols"]
    )
    functions = {"raise_exception": raise_exception, "strftime_now": date.today().strftime}
    return jinja.from_string(source, functions)
