"""Lists PyTorch's devices, and checks one after another against the CPU.

The program's own interpreter runs this with -c, so it has to suit old releases of both. Its
arguments: the API, a folder to search first, "list" or "check", and the tags of the devices to
check (none for all). It answers in the reports of model/message.h.
"""

# ruff: noqa: E402
from __future__ import annotations

import sys

# -c puts the current folder first, where a file of the user's could pass for a module.
sys.path[:] = filter(None, [sys.argv[2], *sys.path])

import importlib
import json
import os
from typing import Any

API, _, ACTION, *ONLY = sys.argv[1:]
KIND = {"level-zero": "xpu", "metal": "mps"}.get(API, "cuda")
# Of the largest value. Rounding a result to bfloat16 costs up to 0.4%.
LIMIT = 0.02
BUSY = "out of memory", "alloc_failed", "busy or unavailable", "out_of_device_memory"
ABSENT = "gpus are available", "found no nvidia driver", "device is detected"
told: set[str] = set()


def say(kind: str, position: int = -1, **members: Any) -> None:
    line = json.dumps({"type": kind, "position": position, **members})
    os.write(1, f"\ngpuvet-report {line}\n".encode())


def enter(stage: str, position: int = -1, check: str | None = None) -> None:
    """Names the next stage, and the libraries so far: the verdict lasts while they do."""
    paths = set()
    if os.path.exists("/proc/self/maps"):
        with open("/proc/self/maps", errors="replace") as maps:
            paths = {line.split(None, 5)[-1].strip() for line in maps if ".so" in line}
    new = sorted(path for path in paths - told if ".cpython-" not in path)
    told.update(new)
    for at in range(0, max(len(new), 1), 16):
        say("stage", position, stage=stage, check=check, loaded=new[at : at + 16])


def failure(error: BaseException) -> dict[str, str]:
    """Only a RuntimeError is a device's. Any other means that the check does not suit."""
    words = str(error).strip()
    sys.stderr.write(f"{type(error).__name__}: {words}\n")
    detail = words.split("\n")[0].split(". ")[0][:200]
    if any(part in words.lower() for part in BUSY):
        return {"status": "busy", "detail": detail}
    if isinstance(error, RuntimeError):
        return {"status": "error", "detail": detail}
    return {"status": "untested", "detail": f"{type(error).__name__}: {detail}"}


def describe(torch: Any, index: int) -> dict[str, Any]:
    seen: dict[str, Any] = {"api": API, "index": index}
    if KIND == "mps":
        name = getattr(torch.backends.mps, "get_name", lambda: "Apple GPU")()
        memory = getattr(torch.mps, "recommended_max_memory", lambda: 0)()
        return {**seen, "name": name, "memory_bytes": memory, "kind": "integrated"}
    facts = getattr(torch, KIND).get_device_properties(index)
    seen.update(name=facts.name, memory_bytes=facts.total_memory)
    if hasattr(facts, "pci_bus_id"):
        seen["pci"] = (
            f"{facts.pci_domain_id:04x}:{facts.pci_bus_id:02x}:{facts.pci_device_id:02x}.0"
        )
    if getattr(facts, "is_integrated", False):
        seen["kind"] = "integrated"
    if API == "hip":
        seen["architecture"] = getattr(facts, "gcnArchName", "").split(":")[0] or None
    elif API == "cuda":
        seen["architecture"] = f"sm_{facts.major}{facts.minor}"
    return seen


def count_devices(torch: Any) -> int:
    if KIND == "mps":
        return int(torch.backends.mps.is_available())
    if KIND == "xpu":
        return int(torch.xpu.device_count())
    try:
        torch.cuda.init()  # is_available() would hide the cause
    except RuntimeError as error:
        if any(part in str(error).lower() for part in ABSENT):
            return 0
        raise
    return int(torch.cuda.device_count())


def operations(torch: Any) -> list[tuple[str, Any, Any, Any]]:
    """The name of each check, its function, its type and the shapes of its operands."""
    functional = torch.nn.functional
    batch = [(256, 512), (512, 384)]
    checks = [
        ("multiply-f32", torch.matmul, torch.float32, batch),
        ("multiply-f16", torch.matmul, torch.float16, batch),
        ("multiply-f16-row", torch.matmul, torch.float16, [(1, 512), (512, 384)]),
        ("multiply-bf16", torch.matmul, torch.bfloat16, batch),
        ("convolution", functional.conv2d, torch.float16, [(1, 32, 34, 34), (32, 32, 3, 3)]),
    ]
    if attention := getattr(functional, "scaled_dot_product_attention", None):
        checks.append(("attention", attention, torch.float16, [(1, 4, 128, 64)] * 3))
    return checks


def has_bfloat16(torch: Any, seen: dict[str, Any], device: str) -> bool:
    """Programs do without it where the hardware or the system lacks it."""
    if API == "cuda":
        return int(seen["architecture"][3:]) >= 80
    try:
        torch.ones(1).to(torch.bfloat16).to(device)
    except TypeError:
        return False
    return True


def check(torch: Any, seen: dict[str, Any]) -> dict[str, str]:
    index = seen["index"]
    device = "mps" if KIND == "mps" else f"{KIND}:{index}"
    enter("context", index)
    torch.ones(1).to(device)
    for name, function, dtype, shapes in operations(torch):
        enter("compute", index, f"torch-{name}")
        if dtype == torch.bfloat16 and not has_bfloat16(torch, seen, device):
            continue
        operands = [torch.randn(shape, device="cpu").to(dtype) for shape in shapes]
        wanted = function(*(operand.float() for operand in operands))
        got = function(*(operand.to(device) for operand in operands)).cpu().float()
        error = ((got - wanted).abs().max() / wanted.abs().max()).item()
        sys.stderr.write(f"{device} {name}: {error:.2%} off\n")
        if not error <= LIMIT:
            detail = f"{error:.0%} off the CPU's result" if error < 1e6 else "NaN or huge values"
            return {"status": "wrong-result", "detail": detail}
    return {"status": "ok"}


def main() -> None:
    enter("load")
    try:
        torch = importlib.import_module("torch")
    except BaseException as error:
        detail = f"`import torch` fails: {failure(error)['detail']}"
        return say("outcome", status="untested", detail=detail)
    enter("enumerate")
    try:
        devices = [describe(torch, index) for index in range(count_devices(torch))]
    except Exception as error:
        return say("outcome", -1, **failure(error))
    for seen in devices:
        say("sighting", seen["index"], sighting=seen)
    enter("enumerate")
    say("outcome", status="ok")
    for seen in devices if ACTION == "check" else []:
        tags = f"{API} {seen.get('pci', seen['name'])}", f"#{seen['index']}"
        if ONLY and not set(tags) & set(ONLY):
            continue
        try:
            outcome = check(torch, seen)
        except Exception as error:
            outcome = failure(error)
        if outcome["status"] == "ok":
            enter("compute", seen["index"])
        say("outcome", seen["index"], **outcome)


main()
