"""Small programs to start under gpuvet, and what they say of the devices that they see."""

from .parts import compile_library, compile_program, llama_prefix

GGML_APIS = {"ROCm": "hip", "HTP": "hexagon"}


def native(machine):
    """Install native_user.c, and return its path."""
    return machine.install(compile_program("native_user.c", "-ldl"), "bin/native-user")


def ggml(machine, vulkan=False):
    """Install ggml_user.c as a build whose backends are all plugins, and return its path."""
    machine.plugin_build()
    if not vulkan:
        (machine.root / "bin/libggml-vulkan.so").unlink()
    llama = llama_prefix()
    headers = "-isystem", llama / "include"
    base = f"-L{llama}/lib", "-lggml-base", f"-Wl,-rpath-link,{llama}/lib"
    registry = compile_library("plugin_registry.c", *headers, "-Wl,-soname,libggml.so.0")
    built = compile_program("ggml_user.c", *headers, registry, *base, "-Wl,-rpath,$ORIGIN/../lib")
    return machine.install(built, "bin/ggml-user")


def lookalike(machine):
    """A quick program that uses ggml as llama.cpp does, and prints what it was started with."""
    llama = llama_prefix()
    machine.llama("llama-completion")
    flags = f"-L{llama}/lib", "-lggml", "-Wl,-rpath,$ORIGIN/../lib", f"-Wl,-rpath-link,{llama}/lib"
    return machine.install(compile_program("lookalike.c", *flags), "bin/lookalike")


def told(output, word):
    """The devices that a program "sees", or that "works" or "fails", as [(api, pci, name)]."""
    lines = (line.partition(" ") for line in output.split("\n"))
    fields = (rest.split("|") for first, _, rest in lines if first == word)
    return [(GGML_APIS.get(api, api.lower()), pci, name) for api, pci, name in fields]
