"""Stands in for the package `torch`, as far as gpuvet's check and the tests' programs use it.

A tensor is one number. cards.txt beside this file has a line for each card:

  name=TEXT  pci=ADDRESS  uuid=TEXT  mem=MIB  arch=90|gfx1100  integrated=1
  old=1            its properties have no address, as before PyTorch 2.8
  OPERATION=FAULT  for matmul, bfloat16 (a matmul), conv2d, attention, or listing
  when=VARIABLE    it has its faults only while this is set

FAULT is wrong (5% off), nan, abort, hang, full, or the words of a RuntimeError. Each import is
logged in imports.log.
"""

import os
import sys
import time
from types import SimpleNamespace

from . import version

HERE = os.path.dirname(__file__)
with open(f"{HERE}/imports.log", "a") as log:
    log.write(f"{sys.argv[0]}\n")
with open(f"{HERE}/cards.txt") as lines:
    ALL = [dict(pair.split("=") for pair in line.strip().split(",")) for line in lines]

float32, float16, bfloat16 = "float32", "float16", "bfloat16"


def masked(cards, mask, keeps_order=False):
    if mask is None:
        return cards
    kept = []
    for entry in sorted(mask.split(",")) if keeps_order else mask.split(","):
        found = [
            card
            for at, card in enumerate(cards)
            if entry == str(at) or entry.startswith(f"GPU-{card['uuid'].encode().hex()}")
        ]
        if not found:
            break
        kept += found
    return kept


def visible():
    env = os.environ.get
    if version.xpu:
        cards = masked(ALL, env("ZE_AFFINITY_MASK"), keeps_order=True)
        return [card for card in cards if "integrated" not in card] or cards
    if version.hip:
        cards = masked(ALL, env("ROCR_VISIBLE_DEVICES"))
        return masked(cards, env("HIP_VISIBLE_DEVICES", env("CUDA_VISIBLE_DEVICES")))
    return masked(ALL, env("CUDA_VISIBLE_DEVICES")) if version.cuda else []


def factor(card, operation):
    fault = card and card.get("when", "PATH") in os.environ and card.get(operation)
    if fault == "abort":
        os.abort()
    if fault == "hang":
        time.sleep(600)
    if fault in ("wrong", "nan"):
        return 1.05 if fault == "wrong" else float("nan")
    if fault:
        raise RuntimeError("CUDA out of memory. Tried to allocate" if fault == "full" else fault)
    return 1


class Tensor:
    def __init__(self, value, dtype=float32, card=None):
        self.value, self.dtype, self.card = value, dtype, card

    def to(self, where):
        if where in (float32, float16, bfloat16):
            return Tensor(self.value, where, self.card)
        kind, index = where.split(":")
        assert kind == ("xpu" if version.xpu else "cuda")
        return Tensor(self.value, self.dtype, visible()[int(index)])

    def cpu(self):
        return Tensor(self.value, self.dtype)

    def float(self):
        return self.to(float32)

    def abs(self):
        return Tensor(abs(self.value))

    def max(self):
        return self

    def item(self):
        return self.value

    def __sub__(self, other):
        return Tensor(self.value - other.value)

    def __truediv__(self, other):
        return Tensor(self.value / other.value)


def ones(shape, device="cpu"):
    return Tensor(1.0)


randn = ones


def operation(name):
    def compute(first, *_):
        step = "bfloat16" if first.dtype == bfloat16 else name
        return Tensor(first.value * factor(first.card, step), first.dtype, first.card)

    return compute


matmul = operation("matmul")
nn = SimpleNamespace(
    functional=SimpleNamespace(
        conv2d=operation("conv2d"), scaled_dot_product_attention=operation("attention")
    )
)


def init():
    for card in visible():
        factor(card, "listing")
    if not visible():
        raise RuntimeError(f"No {'HIP' if version.hip else 'CUDA'} GPUs are available")


def get_device_properties(index):
    card = visible()[index]
    facts = SimpleNamespace(
        name=card["name"],
        total_memory=int(card["mem"]) << 20,
        is_integrated=int(card.get("integrated", 0)),
        gcnArchName=f"{card.get('arch')}:xnack-",
    )
    if version.cuda:
        facts.major, facts.minor = divmod(int(card.get("arch", 90)), 10)
    if "old" not in card and not version.xpu:
        address = (int(part, 16) for part in card["pci"][:-2].split(":"))
        facts.pci_domain_id, facts.pci_bus_id, facts.pci_device_id = address
    return facts


cuda = xpu = SimpleNamespace(
    init=init, device_count=lambda: len(visible()), get_device_properties=get_device_properties
)
