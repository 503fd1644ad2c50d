"""Runs any model that transformers knows, on a GPU where torch finds one."""

import threading
from collections.abc import Callable
from pathlib import Path

import psutil
import torch
import transformers

from codecite.errors import Cancelled


class TorchRuntime:
    def __init__(self, folder: Path) -> None:
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        device = torch.accelerator.current_accelerator(check_available=True)
        stored = sum(file.stat().st_size for file in folder.glob("*.safetensors"))
        # Most CPUs are several times slower in 16 bits, but 32 take twice the memory.
        wide = device is None and 3 * stored < psutil.virtual_memory().available
        self._tokenizer = transformers.AutoTokenizer.from_pretrained(
            folder, trust_remote_code=False
        )
        if not self._tokenizer.chat_template:
            raise ValueError("it has no chat template. Choose an instruct model")
        self._model = transformers.AutoModelForCausalLM.from_pretrained(
            folder,
            dtype=torch.float32 if wide else "auto",
            trust_remote_code=False,
            use_safetensors=True,
        ).to(device or "cpu")
        config = self._model.config.get_text_config()
        self.window = int(getattr(config, "max_position_embeddings", 4096))
        self._stop = threading.Event()
        # Reading a long prompt is one step of many seconds, so look for a stop at every layer.
        for layers in self._model.modules():
            for layer in layers if isinstance(layers, torch.nn.ModuleList) else ():
                layer.register_forward_pre_hook(self._raise_if_stopped)

    def encode(self, chat: list[dict[str, str]]) -> list[int]:
        encoded = self._tokenizer.apply_chat_template(
            chat, add_generation_prompt=True, enable_thinking=False, return_dict=True
        )
        return list(encoded["input_ids"])

    def generate(
        self, prompt: list[int], limit: int, put: Callable[[str], None], stop: threading.Event
    ) -> int:
        self._stop = stop
        streamer = transformers.TextStreamer(
            self._tokenizer, skip_prompt=True, skip_special_tokens=True
        )
        streamer.on_finalized_text = lambda text, stream_end=False: put(text)
        tokens = torch.tensor([prompt], device=self._model.device)
        output = self._model.generate(
            tokens,
            attention_mask=torch.ones_like(tokens),
            max_new_tokens=limit,
            do_sample=False,
            streamer=streamer,
        )
        return int(output.shape[1]) - len(prompt)

    def _raise_if_stopped(self, *_: object) -> None:
        if self._stop.is_set():
            raise Cancelled("The model was stopped")
