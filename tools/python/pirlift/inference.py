"""The calls that deployment code makes of `paddle.inference`, so that it moves by changing one import."""

from __future__ import annotations

import copy
import enum
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

import pirlift
from pirlift._model import StrPath, choose


class PrecisionType(enum.Enum):
    """Accepted where Paddle takes it. A model always runs in the precision that its file has."""

    Float32 = 0
    Int8 = 1
    Half = 2
    Bfloat16 = 3


class Config:
    """Config(program, params), Config(folder), or Config() and then `set_model` or `set_model_buffer`."""

    Precision = PrecisionType

    def __init__(self, model: StrPath | Config = "", params: StrPath = "") -> None:
        self._buffers: tuple[bytes, bytes] | None = None
        self._gpu: int | None = None
        self._threads = 0  # all cores
        if isinstance(model, Config):
            vars(self).update(vars(model))
        else:
            self.set_model(model, params)

    def set_model(self, model: StrPath, params: StrPath = "") -> None:
        self._program, self._params, self._buffers = os.fspath(model), os.fspath(params), None
        # Paddle 3 also takes a folder, and the stem of the files in it.
        if params and Path(model).is_dir() and not Path(params).is_file():
            self._program, self._params = str(Path(model, params)), ""

    def set_model_buffer(self, program: bytes, program_size: int, params: bytes, params_size: int) -> None:
        self._buffers = program[:program_size], params[:params_size]

    def set_prog_file(self, path: StrPath) -> None:
        self._program = os.fspath(path)

    def set_params_file(self, path: StrPath) -> None:
        self._params = os.fspath(path)

    def prog_file(self) -> str:
        return self._program

    def params_file(self) -> str:
        return self._params

    def enable_use_gpu(
        self, memory_pool_init_size_mb: int, device_id: int = 0, precision_mode: PrecisionType = PrecisionType.Float32
    ) -> None:
        """Runs on the accelerator that `pirlift devices` lists as xpu:N."""
        self._gpu = device_id

    def disable_gpu(self) -> None:
        self._gpu = None

    def use_gpu(self) -> bool:
        return self._gpu is not None

    def gpu_device_id(self) -> int:
        return self._gpu or 0

    def set_cpu_math_library_num_threads(self, threads: int) -> None:
        self._threads = threads

    def cpu_math_library_num_threads(self) -> int:
        return self._threads

    def _tune(self, *args: Any, **kwargs: Any) -> None:
        """Tunes Paddle's own passes, libraries or logs, and so has no effect here."""

    delete_pass = switch_ir_optim = switch_ir_debug = set_optimization_level = enable_memory_optim = _tune
    enable_new_ir = enable_new_executor = switch_use_feed_fetch_ops = switch_specify_input_names = _tune
    enable_mkldnn = disable_mkldnn = set_mkldnn_cache_capacity = enable_mkldnn_bfloat16 = _tune
    enable_onednn = disable_onednn = set_onednn_cache_capacity = enable_onednn_bfloat16 = _tune
    disable_glog_info = _tune

    def _load(self) -> pirlift.Model:
        if self._buffers is None and not self._program:
            raise pirlift.InvalidError("the Config names no model")
        model = (
            pirlift.from_bytes(*self._buffers) if self._buffers else pirlift.load(self._program, params=self._params)
        )
        return model.to("cpu" if self._gpu is None else f"xpu:{self._gpu}", threads=self._threads)


class Tensor:
    """A handle to an input or output of a predictor. It stays valid from run to run."""

    def __init__(self, port: pirlift.Port, arrays: dict[str, NDArray[Any]]) -> None:
        self._name = port.name
        self._shape = [size if isinstance(size, int) else -1 for size in port.shape]
        self._arrays = arrays

    def name(self) -> str:
        return self._name

    def reshape(self, shape: Sequence[int]) -> None:
        """Not needed: the array that is copied in brings its shape."""
        self._shape = list(shape)

    def shape(self) -> list[int]:
        return list(self._arrays[self._name].shape if self._name in self._arrays else self._shape)

    def copy_from_cpu(self, data: ArrayLike) -> None:
        self._arrays[self._name] = np.array(data, order="C")

    def share_external_data(self, data: ArrayLike) -> None:
        """Like `copy_from_cpu`, but each run reads the caller's array."""
        self._arrays[self._name] = np.asarray(data)

    def copy_to_cpu(self) -> NDArray[Any]:
        if self._name not in self._arrays:
            raise pirlift.InvalidError(f'"{self._name}" has no data yet')
        return self._arrays[self._name].copy()

    def lod(self) -> list[list[int]]:
        levels: list[list[int]] = []
        while (offsets := self._arrays.get(f"{self._name}.lod{len(levels)}")) is not None:
            levels.append(offsets.tolist())
        return levels

    def set_lod(self, lod: Sequence[Sequence[int]]) -> None:
        for level in range(len(self.lod())):
            del self._arrays[f"{self._name}.lod{level}"]
        self._arrays.update({f"{self._name}.lod{level}": np.array(offsets) for level, offsets in enumerate(lod)})


class Predictor:
    """Holds one set of inputs and outputs, so each thread needs its own: see `clone`."""

    def __init__(self, config: Config) -> None:
        self._model = config._load()
        self._input_ports = {port.name: port for port in self._model.inputs}
        self._output_ports = {port.name: port for port in self._model.outputs}
        self._inputs: dict[str, NDArray[Any]] = {}
        self._outputs: dict[str, NDArray[Any]] = {}

    def get_input_names(self) -> list[str]:
        return list(self._input_ports)

    def get_output_names(self) -> list[str]:
        return list(self._output_ports)

    def get_input_handle(self, name: str) -> Tensor:
        return Tensor(choose(self._input_ports, name), self._inputs)

    def get_output_handle(self, name: str) -> Tensor:
        return Tensor(choose(self._output_ports, name), self._outputs)

    def run(self, inputs: Sequence[ArrayLike] | None = None) -> list[NDArray[Any]] | None:
        """Runs on what the handles were given. Or runs on `inputs`, in order, and returns the outputs."""
        self._outputs.clear()
        self._outputs.update(self._model(**self._inputs) if inputs is None else self._model(*inputs))
        return None if inputs is None else [self._outputs[name] for name in self._output_ports]

    def clone(self) -> Predictor:
        """Another predictor that shares the compiled model and its weights."""
        other = copy.copy(self)
        other._inputs, other._outputs = {}, {}
        return other

    def try_shrink_memory(self) -> None:
        """Has no effect: a model keeps one call's working memory for the next."""

    clear_intermediate_tensor = try_shrink_memory


def create_predictor(config: Config) -> Predictor:
    return Predictor(config)


def get_version() -> str:
    return f"pirlift {pirlift.__version__}"
