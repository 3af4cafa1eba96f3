"""Moves NumPy's arrays to each library and device with their strides, and back."""

import importlib.util
from dataclasses import dataclass

import numpy as np

TYPES = ["bool", "float16", "float32", "float64"]
COMPLEX = ["complex64", "complex128"]
TYPES += [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
if importlib.util.find_spec("ml_dtypes"):
    import ml_dtypes  # noqa: F401  (it teaches NumPy the name)

    TYPES.append("bfloat16")


def storage_of(array):
    """The array's memory as a flat array, with its offset and strides in that, in elements."""
    base = array if array.base is None else array.base
    offset = (array.ctypes.data - base.ctypes.data) // array.itemsize if array.size else 0
    return base.ravel("K"), offset, [stride // array.itemsize for stride in array.strides]


class Library:
    mutable = True
    conjugates = False  # whether its gradients take the conjugates of derivatives
    negative_strides = True
    unsigned_sums = True

    @property
    def on_gpu(self):
        return False


@dataclass
class NumPy(Library):
    def give(self, array):
        return array

    def take(self, array):
        assert type(array) is np.ndarray
        return array


@dataclass
class PyTorch(Library):
    device: str
    conjugates = True
    negative_strides = False
    unsigned_sums = False

    @property
    def on_gpu(self):
        return self.device != "cpu"

    def vjp(self, function, arrays, cotangent):
        import torch

        given = [self.give(array).requires_grad_() for array in arrays]
        result = function(*given)
        found = torch.autograd.grad(result, given, self.give(cotangent).to(result.dtype))
        return list(map(self.take, found))

    def jvp(self, function, arrays, tangents):
        import torch

        pairs = (tuple(map(self.give, each)) for each in (arrays, tangents))
        return self.take(torch.func.jvp(function, *pairs)[1])

    def give(self, array):
        import torch

        flat, offset, strides = storage_of(array)
        dtype = getattr(torch, array.dtype.name)
        if array.size == 0:
            return torch.empty(array.shape, dtype=dtype, device=self.device)
        memory = torch.tensor(flat.view(np.uint8), device=self.device).view(dtype)
        return memory.as_strided(array.shape, strides, offset)

    def take(self, tensor):
        import torch

        assert tensor.device.type == self.device
        if tensor.dtype == torch.bfloat16:
            return tensor.view(torch.int16).cpu().numpy().view("bfloat16")
        return tensor.cpu().numpy()


@dataclass
class Jax(Library):
    platform: str
    mutable = False

    @property
    def on_gpu(self):
        return self.platform != "cpu"

    def vjp(self, function, arrays, cotangent):
        import jax

        def gradients(given, g):
            result, pull_back = jax.vjp(function, *given)
            return pull_back(g.astype(result.dtype))

        found = jax.jit(gradients)(list(map(self.give, arrays)), self.give(cotangent))
        return list(map(self.take, found))

    def jvp(self, function, arrays, tangents):
        import jax

        pairs = (tuple(map(self.give, each)) for each in (arrays, tangents))
        return self.take(jax.jit(lambda *both: jax.jvp(function, *both)[1])(*pairs))

    def give(self, array):
        import jax

        return jax.device_put(np.array(array), jax.devices(self.platform)[0])

    def take(self, array):
        assert array.device.platform == self.platform
        return np.asarray(array)


@dataclass
class CuPy(Library):
    on_gpu = True

    def give(self, array):
        import cupy

        flat, offset, _ = storage_of(array)
        memory = cupy.asarray(flat.view(np.uint8))
        start = memory.data + offset * array.itemsize
        return cupy.ndarray(array.shape, array.dtype, start, array.strides)

    def take(self, array):
        """Copies the whole allocation, as a strided copy would have CuPy compile a kernel."""
        import cupy

        assert type(array) is cupy.ndarray
        if array.size == 0:
            return np.empty(array.shape, array.dtype)
        memory = array.data.mem
        whole = cupy.ndarray(memory.size, np.uint8, cupy.cuda.MemoryPointer(memory, 0)).get()
        return np.ndarray(
            array.shape, array.dtype, whole, array.data.ptr - memory.ptr, array.strides
        )


def installed():
    """Each library that is there, on the CPU and on any GPU."""
    found: list[object] = [NumPy()]
    if importlib.util.find_spec("torch"):
        import torch

        found += [PyTorch("cpu")] + [PyTorch("cuda")] * torch.cuda.is_available()
    if importlib.util.find_spec("jax"):
        import jax

        jax.config.update("jax_enable_x64", True)
        jax.config.update("jax_num_cpu_devices", 4)
        found += [Jax(platform) for platform in sorted({"cpu", jax.default_backend()})]
    if importlib.util.find_spec("cupy"):
        found.append(CuPy())
    return found
