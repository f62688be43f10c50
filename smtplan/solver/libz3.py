"""The few functions of Z3's C library that SMT-LIB text needs.

Importing the `z3` package to reach them would take longer than all the rest of a validation.
"""

from __future__ import annotations

import ctypes
import os
import sys
import threading
import weakref
from functools import cache
from importlib.util import find_spec

_GLOBAL_PARAMETERS = threading.Lock()
if hasattr(os, "register_at_fork"):  # or a child could inherit the lock without the thread that holds it
    os.register_at_fork(
        before=_GLOBAL_PARAMETERS.acquire,
        after_in_parent=_GLOBAL_PARAMETERS.release,
        after_in_child=_GLOBAL_PARAMETERS.release,
    )


class SolverError(RuntimeError):
    """Z3 rejected a script, which is a fault of ours."""


def _path() -> str:
    """The file that the `z3` package loads: its own, the versioned name first, or else the system's."""
    name = "libz3." + {"win32": "dll", "darwin": "dylib"}.get(sys.platform, "so")
    package = find_spec("z3")
    folder = os.path.join(os.path.dirname((package and package.origin) or ""), "lib")
    own = [file for file in os.listdir(folder) if file.startswith(name)] if os.path.isdir(folder) else []
    return os.path.join(folder, max(own)) if own else name


@cache
def _library() -> ctypes.CDLL:
    library, pointer = ctypes.CDLL(_path()), ctypes.c_void_p
    for name, result, arguments in [
        ("Z3_mk_context_rc", pointer, [pointer]),
        ("Z3_del_context", None, [pointer]),
        ("Z3_set_error_handler", None, [pointer, pointer]),
        ("Z3_get_error_code", ctypes.c_uint, [pointer]),
        ("Z3_eval_smtlib2_string", ctypes.c_char_p, [pointer, ctypes.c_char_p]),
        ("Z3_global_param_get", ctypes.c_bool, [ctypes.c_char_p, pointer]),
        ("Z3_global_param_set", None, [ctypes.c_char_p, ctypes.c_char_p]),
    ]:
        function = getattr(library, name)
        function.restype, function.argtypes = result, arguments
    return library


class Context:
    """An interpreter of SMT-LIB commands. Only one thread may use it at a time."""

    def __init__(self) -> None:
        self._library = _library()
        self._pointer = self._library.Z3_mk_context_rc(None)
        self._library.Z3_set_error_handler(self._pointer, None)  # the default one ends the process
        weakref.finalize(self, self._library.Z3_del_context, self._pointer).atexit = False

    def evaluate(self, script: str) -> str:
        answer: str = self._library.Z3_eval_smtlib2_string(self._pointer, script.encode()).decode()
        if self._library.Z3_get_error_code(self._pointer):
            # Z3 swallows a Ctrl-C during `push`, and reports it as an error.
            raise KeyboardInterrupt() if "push canceled" in answer else SolverError(answer[:500])
        return answer

    def set_timeout(self, milliseconds: int) -> None:
        """Z3 also makes it the default of the whole process, users' own solvers too, so that is undone."""
        with _GLOBAL_PARAMETERS:
            buffer = ctypes.c_char_p()
            self._library.Z3_global_param_get(b"timeout", ctypes.byref(buffer))
            default = buffer.value
            try:
                self.evaluate(f"(set-option :timeout {milliseconds})")
            finally:
                self._library.Z3_global_param_set(b"timeout", default)
