"""Converts a Llama-shaped model's safetensors to an ONNX graph with 8-bit weights.

The usual exporters need torch, and hold the whole model at full precision. This reads and writes
one tensor at a time.
"""

import json
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

GRAPH_FILE = "model.onnx"
_WEIGHTS_FILE = "weights.bin"
_ARCHITECTURES = ("llama", "qwen2", "qwen3")
_DTYPES = {"F32": "<f4", "F16": "<f2", "BF16": "<u2"}
# Each run of this many values has its own scale, in the weights and in their inputs alike, so
# that one huge activation does not flatten the rest. See docs/benchmarks.md for the loss.
_BLOCK = 64
_PAGE = 1 << 16  # ONNX Runtime maps a tensor into memory only from the start of a page
_ORT = "com.microsoft"


def supports(config: Mapping[str, Any]) -> bool:
    """Whether a model, given its `config.json`, has only the parts that `convert` knows."""
    return (
        config.get("model_type") in _ARCHITECTURES
        and _rope(config).get("rope_type", _rope(config).get("type", "default")) == "default"
        and not any(config.get(part) for part in ("quantization_config", "use_sliding_window"))
        and not any(config.get(size, 1) % _BLOCK for size in ("hidden_size", "intermediate_size"))
    )


def convert(source: Path, target: Path) -> None:
    """Write the folder `target`, which appears whole or not at all."""
    config = json.loads((source / "config.json").read_bytes())
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=f"{target.name}.part") as scratch:
        folder = Path(scratch, "model")
        folder.mkdir()
        with (folder / _WEIGHTS_FILE).open("wb") as weights:
            model = _GraphWriter(config, Tensors(source), weights).model()
        (folder / GRAPH_FILE).write_bytes(model.SerializeToString())
        folder.rename(target)


class Tensors:
    """A folder's safetensors files, read as float32. NumPy has no bfloat16 of its own."""

    def __init__(self, folder: Path) -> None:
        self._places: dict[str, tuple[Path, int, dict[str, Any]]] = {}
        for path in folder.glob("*.safetensors"):
            with path.open("rb") as file:
                header = json.loads(file.read(int.from_bytes(file.read(8), "little")))
                header.pop("__metadata__", None)
                self._places |= {name: (path, file.tell(), entry) for name, entry in header.items()}

    def __contains__(self, name: str) -> bool:
        return name in self._places

    def __getitem__(self, name: str) -> NDArray[np.float32]:
        path, start, entry = self._places[name]
        count, offset = int(np.prod(entry["shape"])), start + entry["data_offsets"][0]
        values = np.fromfile(path, _DTYPES[entry["dtype"]], count, offset=offset)
        if entry["dtype"] == "BF16":  # the upper half of a float32
            values = np.left_shift(values, 16, dtype=np.uint32).view(np.float32)
        return values.astype(np.float32, copy=False).reshape(entry["shape"])

    @property
    def parameters(self) -> int:
        return sum(int(np.prod(entry["shape"])) for _, _, entry in self._places.values())


def _rope(config: Mapping[str, Any]) -> Mapping[str, Any]:
    return config.get("rope_scaling") or config.get("rope_parameters") or {}


class _GraphWriter:
    """Builds a decoder that takes new tokens and a key-value cache, and gives the next logits.

    Each method adds nodes and returns the name of their result.
    """

    def __init__(self, config: Mapping[str, Any], tensors: Tensors, weights: BinaryIO) -> None:
        import onnx

        self._onnx: Any = onnx
        self._config, self._tensors, self._weights = config, tensors, weights
        self._nodes: list[Any] = []
        self._constants: list[Any] = []
        self._heads = config["num_attention_heads"]
        self._cache_heads = config.get("num_key_value_heads", self._heads)
        self._head_size = config.get("head_dim") or config["hidden_size"] // self._heads

    def model(self) -> Any:
        helper, types = self._onnx.helper, self._onnx.TensorProto
        table = self._stored(self._tensors["model.embed_tokens.weight"].astype(np.float16))
        x = self._node("Cast", self._node("Gather", table, "tokens"), to=types.FLOAT)
        rotary = self._rotary()
        layers = range(self._config["num_hidden_layers"])
        for layer in layers:
            x = self._node("Add", x, self._attention(x, layer, rotary))
            x = self._node("Add", x, self._feed_forward(x, f"model.layers.{layer}"))
        last = self._norm(self._node("Gather", x, self._small([-1]), axis=1), "model.norm")
        head = "lm_head" if "lm_head.weight" in self._tensors else "model.embed_tokens"
        self._nodes.append(helper.make_node("Identity", [self._linear(last, head)], ["logits"]))

        def cache(when: str) -> list[Any]:
            shape = [1, self._cache_heads, when, self._head_size]
            names = [f"{when}.{layer}.{part}" for layer in layers for part in ("key", "value")]
            return [helper.make_tensor_value_info(name, types.FLOAT, shape) for name in names]

        inputs = [
            helper.make_tensor_value_info("tokens", types.INT64, [1, "new"]),
            helper.make_tensor_value_info("last_position", types.INT32, [1]),
            helper.make_tensor_value_info("length", types.INT32, []),
        ]
        logits = helper.make_tensor_value_info("logits", types.FLOAT, [1, 1, "vocabulary"])
        graph = helper.make_graph(
            self._nodes,
            "decoder",
            inputs + cache("past"),
            [logits, *cache("present")],
            self._constants,
        )
        versions = [helper.make_opsetid("", 21), helper.make_opsetid(_ORT, 1)]
        return helper.make_model(graph, opset_imports=versions, ir_version=10)

    def _attention(self, x: str, layer: int, rotary: list[str]) -> str:
        name = f"model.layers.{layer}"
        x = self._norm(x, f"{name}.input_layernorm")
        projections = []
        for part in "qkv":
            projected = self._linear(x, f"{name}.self_attn.{part}_proj")
            if f"{name}.self_attn.{part}_norm.weight" in self._tensors:  # Qwen3 norms each head
                heads = self._node("Reshape", projected, self._small([0, 0, -1, self._head_size]))
                normed = self._norm(heads, f"{name}.self_attn.{part}_norm")
                projected = self._node("Reshape", normed, self._small([0, 0, -1]))
            projections.append(projected)
        past = [f"past.{layer}.key", f"past.{layer}.value"]
        attended = self._node(
            "GroupQueryAttention",
            *(*projections, *past, "last_position", "length", *rotary),
            domain=_ORT,
            num_heads=self._heads,
            kv_num_heads=self._cache_heads,
            do_rotary=1,
        )
        self._nodes[-1].output.extend([f"present.{layer}.key", f"present.{layer}.value"])
        return self._linear(attended, f"{name}.self_attn.o_proj")

    def _feed_forward(self, x: str, name: str) -> str:
        """SwiGLU."""
        x = self._norm(x, f"{name}.post_attention_layernorm")
        gate = self._linear(x, f"{name}.mlp.gate_proj")
        gate = self._node("Mul", gate, self._node("Sigmoid", gate))
        gated = self._node("Mul", gate, self._linear(x, f"{name}.mlp.up_proj"))
        return self._linear(gated, f"{name}.mlp.down_proj")

    def _rotary(self) -> list[str]:
        """The cosines and sines of rotary position embedding, for every position."""
        base = self._config.get("rope_theta") or _rope(self._config).get("rope_theta", 10_000)
        speeds = float(base) ** -(np.arange(0, self._head_size, 2) / self._head_size)
        angles = np.outer(np.arange(self._config["max_position_embeddings"]), speeds)
        return [self._stored(wave(angles).astype(np.float32)) for wave in (np.cos, np.sin)]

    def _norm(self, x: str, name: str) -> str:
        """RMSNorm."""
        scale, epsilon = self._stored(self._tensors[f"{name}.weight"]), self._config["rms_norm_eps"]
        return self._node("SimplifiedLayerNormalization", x, scale, axis=-1, epsilon=epsilon)

    def _linear(self, x: str, name: str) -> str:
        weight = self._tensors[f"{name}.weight"]
        rows, columns = weight.shape
        blocks = weight.reshape(rows, -1, _BLOCK)
        scales = np.maximum(np.abs(blocks).max(axis=2), np.float32(1e-12)) / 127
        blocks /= scales[:, :, None]
        blocks += 128.5  # unsigned with zero at 128, and the half makes the cast round
        y = self._node(
            "MatMulNBits",
            *(x, self._stored(blocks.astype(np.uint8)), self._stored(scales)),
            domain=_ORT,
            K=columns,
            N=rows,
            bits=8,
            block_size=_BLOCK,
            accuracy_level=4,  # multiply in 8 bits too
        )
        if f"{name}.bias" in self._tensors:
            y = self._node("Add", y, self._stored(self._tensors[f"{name}.bias"]))
        return y

    def _node(self, operator: str, *inputs: str, **attributes: Any) -> str:
        result = f"{operator}.{len(self._nodes)}"
        self._nodes.append(self._onnx.helper.make_node(operator, inputs, [result], **attributes))
        return result

    def _small(self, values: list[int]) -> str:
        name = f"constant.{len(self._constants)}"
        self._constants.append(self._onnx.numpy_helper.from_array(np.array(values, np.int64), name))
        return name

    def _stored(self, values: NDArray[Any]) -> str:
        """A constant that is written to the file of weights."""
        offset = self._weights.seek(-(-self._weights.tell() // _PAGE) * _PAGE)
        self._weights.write(values.data)
        place = {"location": _WEIGHTS_FILE, "offset": offset, "length": values.nbytes}
        tensor = self._onnx.TensorProto(
            name=f"constant.{len(self._constants)}",
            dims=values.shape,
            data_type=self._onnx.helper.np_dtype_to_tensor_dtype(values.dtype),
            data_location=self._onnx.TensorProto.EXTERNAL,
            external_data=[{"key": key, "value": str(value)} for key, value in place.items()],
        )
        self._constants.append(tensor)
        return str(tensor.name)
