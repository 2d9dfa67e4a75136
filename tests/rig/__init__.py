"""Pretend machines with faulty drivers, for gpuvet and a real, unmodified llama.cpp."""

from .machine import PROGRAM, Machine, Result, execute
from .parts import (
    CACHE,
    REPOSITORY,
    RIG,
    cached,
    compile_library,
    compile_program,
    conda_prefix,
    llama_prefix,
    model,
    need,
    need_program,
    source,
)

__all__ = [
    "CACHE",
    "PROGRAM",
    "REPOSITORY",
    "RIG",
    "Machine",
    "Result",
    "cached",
    "compile_library",
    "compile_program",
    "conda_prefix",
    "execute",
    "llama_prefix",
    "model",
    "need",
    "need_program",
    "source",
]
