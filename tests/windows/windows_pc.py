"""A pretend Windows machine: a folder, a registry and an environment in a private Wine prefix."""

import contextlib
import functools
import json
import os
import re
import shutil
from pathlib import Path

import windows_parts as parts

from rig import Result, execute, need, need_program
from rig.background import eventually

KHRONOS = r"HKEY_LOCAL_MACHINE\SOFTWARE\Khronos"
CLASSES = r"HKEY_LOCAL_MACHINE\SYSTEM\CurrentControlSet\Control\Class"
DISPLAY_KEY = CLASSES + r"\{4d36e968-e325-11ce-bfc1-08002be10318}\0007"
COMPONENT_KEY = CLASSES + r"\{5c4c3332-344d-483c-8739-259e934c9cc8}\0007"
OPENCL_KEY = KHRONOS + r"\OpenCL\Vendors"
WINE_DLLS = "wine/x86_64-windows"
STOOD_IN_FOR = "opencl", "dxgi", "vulkan-1", "nvcuda"  # Wine's own lead to the host's drivers


def windows_path(path):
    return "Z:" + str(path).replace("/", "\\")


def shown(result):
    """What `tool show` or `tool get` printed."""
    assert result.status == 0, result
    return [
        None if line == "-" else bytes.fromhex(line).decode("utf-16-be", "surrogatepass")
        for line in result.out.splitlines()
    ]


@functools.cache
def steady_addresses():
    """A launcher for Wine, where the system allows it; containers often do not.

    Debian's Wine has no preloader. In about one start in 6,000, Linux puts the heap at an address
    that Windows reserves, and Wine exits with 1: "failed to map the shared user data".
    """
    launcher = "setarch", "--addr-no-randomize"
    return launcher if execute([*launcher, "true"], None, None).status == 0 else ()


class Wine:
    def __init__(self, prefix):
        need_program("wine")
        self.prefix = prefix
        self.env = {
            "PATH": os.environ["PATH"],
            "HOME": str(prefix),
            "LANG": "C.UTF-8",
            "WINEPREFIX": str(prefix),
            "WINEDEBUG": "-all,err+virtual",
            "WINEDLLOVERRIDES": ",".join(STOOD_IN_FOR) + "=n;winedbg.exe=",
            "PATHEXT": ".COM;.EXE;.BAT;.CMD",
        }
        self.lay_out()
        # To gpuvet a new server is a new boot, so one serves for the whole session.
        self.call("wineserver", "--persistent")

    def lay_out(self):
        """Links Wine's DLLs. Its own set-up would copy 700 MB, and add services and drivers."""
        found = [*Path("/usr").glob(f"lib*/{WINE_DLLS}"), *Path("/usr").glob(f"lib/*/{WINE_DLLS}")]
        windows = self.prefix / "drive_c/windows"
        for folder in windows / "system32", windows / "temp", self.prefix / "dosdevices":
            folder.mkdir(parents=True)
        (self.prefix / "dosdevices/c:").symlink_to(windows.parent)
        (self.prefix / "dosdevices/z:").symlink_to("/")
        (self.prefix / ".update-timestamp").write_text("disable")
        for file in need(found, f"/usr/lib/{WINE_DLLS}")[0].iterdir():
            if file.stem not in STOOD_IN_FOR:
                (windows / "system32" / file.name).symlink_to(file)

    def call(self, *command, env=None, cwd=None, stdin=""):
        command = [*steady_addresses(), *command]
        status, *texts = execute(command, self.env | (env or {}), cwd, stdin=stdin)
        return Result(status, *(text.replace("\r\n", "\n") for text in texts))

    def close(self):
        self.call("wineserver", "--kill")
        self.call("wineserver", "--wait")
        shutil.rmtree(self.prefix)


def registry_data(value):
    if isinstance(value, int):
        return f"dword:{value:08x}"
    kind, text = (7, "\0".join(value) + "\0") if isinstance(value, list) else (1, value)
    return f"hex({kind}):" + (text + "\0").encode("utf-16-le").hex(",")


class PC:
    def __init__(self, wine, build, folder):
        self.wine, self.folder = wine, folder
        # On its own, to show that the one file is enough.
        self.exe = self.install(build / "gpuvet.exe", "gpuvet/gpuvet.exe")
        self.tool = self.install(parts.tool(), "tools/tool.exe")
        loader = self.install(parts.opencl_loader(), "system/OpenCL.dll")
        self.env = {
            "GPUVET_CACHE_DIR": windows_path(folder / "cache"),
            "GPUVET_STATE_DIR": windows_path(folder / "state"),
            "WINEPATH": windows_path(loader.parent) + r";C:\windows\system32",
        }
        self.pending = [f"[-{key}]" for key in (KHRONOS, DISPLAY_KEY, COMPONENT_KEY)]

    def install(self, source, name, *lines):
        """Copies a file. `lines` are the settings of a fault DLL, as for a Machine's drivers."""
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(source, path)
        if lines:
            Path(f"{path}.conf").write_text("\n".join([*lines, ""]), encoding="utf-8")
        return path

    def register(self, key, name, value):
        escaped = name.replace("\\", "\\\\")
        self.pending += [f"[{key}]", f'"{escaped}"={registry_data(value)}']

    def opencl_driver(self, name, driver="", device="", registered=True, needs_absent_dll=False):
        """A driver with one device. `driver` and `device` are further settings."""
        path = self.folder / f"drivers/{name}.dll"
        lines = f"name={name},log={windows_path(path)}.log,{driver}", f"name={name},{device}"
        self.install(parts.opencl_driver(needs_absent_dll), path, *lines)
        if registered:
            self.register(OPENCL_KEY, windows_path(path), 0)
        return path

    def ggml_program(self, folder="app", links_opencl=False):
        files = parts.ggml_program(links_opencl)
        program, *_ = [self.install(file, f"{folder}/{file.name}") for file in files]
        if links_opencl:
            (program.parent / "ggml-opencl.dll.conf").write_text("backend=opencl\n")
        return program

    def plugin(self, program, api, *devices, driver="", backend=None):
        lines = f"backend={backend or api},{driver}", *devices
        return self.install(parts.standin_ggml(), program.parent / f"ggml-{api}.dll", *lines)

    def run(self, *command, env=None, cwd=None, stdin=""):
        if self.pending:
            file = self.folder / "pending.reg"
            lines = ["Windows Registry Editor Version 5.00", *self.pending, ""]
            file.write_text("\r\n".join(lines), encoding="utf-16")
            assert self.wine.call("wine", "reg", "import", windows_path(file)).status == 0
            self.pending = []
        words = [windows_path(word) if isinstance(word, Path) else word for word in command]
        options = {"env": self.env | (env or {}), "cwd": cwd or self.folder, "stdin": stdin}
        return self.wine.call("wine", *words, **options)

    def gpuvet(self, *arguments, **options):
        return self.run(self.exe, *arguments, **options)

    def scan(self, *arguments, **options):
        result = self.gpuvet("scan", "--json", *arguments, **options)
        assert result.status == 0, result
        return json.loads(result.out)

    def full_status(self, *command):
        """All 32 bits. Wine itself keeps the low 8."""
        return int(self.run(self.tool, "status", *command).out.split()[-1], 16)

    def screen(self):
        """What `tool console screen` saved."""
        return (self.folder / "screen").read_text(encoding="utf-16-le")

    def processes_end(self, word):
        """Whether this machine soon has no process left with `word` among its arguments."""
        own = re.compile(rf"{self.folder.parent.name}.{self.folder.name}\b".encode())

        def is_running(file):
            with contextlib.suppress(OSError):
                line = file.read_bytes()
                return own.search(line) and word.encode() in line.split(b"\0")

        return eventually(lambda: not any(map(is_running, Path("/proc").glob("[0-9]*/cmdline"))))


def events(library):
    """What a fault DLL has logged."""
    log = Path(f"{library}.log")
    return [line.split()[2] for line in log.read_text().splitlines()] if log.exists() else []
