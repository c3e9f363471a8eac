"""Run a function of flat integer arrays as plain Python while its jobs are small, and compiled after that.

Importing numba takes longer than most large jobs do. So numba runs only once, to compile. The machine code is
kept in a file, and later processes load it with llvmlite alone.
"""

from __future__ import annotations

import os
import sys
from array import array
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from threading import Lock
from time import thread_time
from types import FunctionType, ModuleType
from typing import TYPE_CHECKING, Any, Generic, TypeAlias, TypeVar

from wickery.progress import report

if TYPE_CHECKING:
    from pathlib import Path

Ints: TypeAlias = "array[int]"
Data = TypeVar("Data", bound=tuple[Any, ...])

# Plain Python goes on until it has taken about as long as the switch would.
SECONDS_BEFORE_LOADING = 0.03
SECONDS_BEFORE_COMPILING = 1.0


def ints(length: int, value: int = 0) -> Ints:
    return array("q", [value]) * length


class Kernel(Generic[Data]):
    """A function from a named tuple of integers and `Ints` to an integer, which uses only `modules`.

    Compiled code checks no bounds, allocates nothing, and releases the interpreter's lock.
    """

    def __init__(self, function: Callable[[Data], int], *modules: ModuleType) -> None:
        self.plain = function
        self.modules = (sys.modules[function.__module__], *modules)
        self.native: Callable[[int], int] | None = None
        self.seconds = 0.0
        self.loading = Lock()

    def __call__(self, data: Data) -> int:
        worth_loading = self.seconds > SECONDS_BEFORE_LOADING and not self.native
        if worth_loading and (self._kept or self.seconds > SECONDS_BEFORE_COMPILING):
            with self.loading:
                self.native = self.native or self._load(data)
        if self.native:
            words = array("q", [x if type(x) is int else x.buffer_info()[0] for x in data])
            return self.native(words.buffer_info()[0])
        started = thread_time()
        result = self.plain(data)
        self.seconds += thread_time() - started
        return result

    def _load(self, sample: Data) -> Callable[[int], int]:
        import ctypes

        import llvmlite.binding as llvm

        llvm.initialize_native_target()
        llvm.initialize_native_asmprinter()
        machine = llvm.Target.from_default_triple().create_target_machine(opt=3, jit=True)
        if self._kept:
            code = self._kept.read_bytes()
        else:
            code = machine.emit_object(self._compile(sample))
            self._keep(code)
        self._engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), machine)
        self._engine.add_object_file(llvm.ObjectFileRef.from_data(code))
        self._engine.finalize_object()
        return ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_void_p)(self._engine.get_function_address("kernel"))

    def _compile(self, sample: Data) -> Any:
        report("compiling, for this run and all later ones", 0)
        import llvmlite.binding as llvm
        from numba import cfunc, types
        from numba.extending import register_jitable

        options = {"_nrt": False, "error_model": "numpy", "forceinline": True}
        for module in self.modules:
            for value in vars(module).values():
                if isinstance(value, FunctionType) and value.__module__ == module.__name__:
                    register_jitable(**options)(value)
        fields = [types.int64 if type(x) is int else types.CPointer(types.int64) for x in sample]
        signature = types.int64(types.CPointer(types.BaseTuple.from_types(fields, type(sample))))
        plain = self.plain
        entry = cfunc(signature, **options)(lambda address: plain(address[0]))
        module = llvm.parse_assembly(entry.inspect_llvm())
        module.get_function(entry.native_name).name = "kernel"
        for function in module.functions:
            if not function.is_declaration and function.name != "kernel":
                function.linkage = "internal"
            # The file must run on any processor of this architecture, and without numba's own library.
            assert not function.is_declaration or function.name.startswith("llvm."), function.name
        return module

    @cached_property
    def _files(self) -> list[Path]:
        """Where the machine code may be kept: beside the bytecode, or else in the user's cache."""
        from importlib.util import source_hash
        from pathlib import Path
        from sysconfig import get_platform

        sources = [Path(module.__file__ or "") for module in (*self.modules, sys.modules[__name__])]
        digest = source_hash(b"".join(source.read_bytes() for source in sources)).hex()
        name = f"{sources[0].stem}.{get_platform()}.{digest}.o"
        cache = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"))
        folders = [sources[0].parent / "__pycache__", cache / "wickery"]
        return [folder / name for folder in folders if folder.is_absolute()]

    @cached_property
    def _kept(self) -> Path | None:
        return next((file for file in self._files if os.access(file, os.R_OK)), None)

    def _keep(self, code: bytes) -> None:
        for file in self._files:
            with suppress(OSError):  # with nowhere to write, each large run compiles afresh
                file.parent.mkdir(parents=True, exist_ok=True)
                draft = file.with_suffix(f".{os.getpid()}")
                draft.write_bytes(code)
                draft.replace(file)
                return
