"""A machine drawn from a seed: cards, the drivers that list them, faults and inherited masks."""

import random
from dataclasses import dataclass, field

from .. import runtimes, users

VENDOR_IDS = {"nvidia": 0x10DE, "amd": 0x1002, "intel": 0x8086, "qualcomm": 0x5143}
OWN_API = {"nvidia": "cuda", "amd": "hip", "intel": "level-zero"}
VULKAN_DRIVER_IDS = {"nvidia": 4, "amd": 3, "intel": 6, "qualcomm": 8, "amdvlk": 2}
RUNTIME_FILES = {"cuda": "libcuda.so", "hip": "libamdhip64.so", "level-zero": "libze_loader.so"}
RUNTIMES = {"cuda": runtimes.cuda, "hip": runtimes.hip, "level-zero": runtimes.level_zero}
GGML_SILENT = "wrong", "wrong:quant", "wrong:f16", "wrong:vector", "noop", "nan"
GGML_LOUD = "mulmat:abort", "blas:abort", "poison"


@dataclass(frozen=True)
class Card:
    name: str
    vendor: str
    kind: str  # discrete, integrated or npu
    pci: str
    serial: str  # 16 hex digits
    mem: int

    @property
    def uuid(self):
        return self.serial.encode().hex()


@dataclass(eq=False)
class Driver:
    api: str
    name: str
    is_backend: bool = False  # of ggml
    fault: str = ""  # a setting that ends the listing
    habit: str = ""  # a setting that must cost no device
    rival: "Driver | None" = None  # it dies if that one was loaded first
    most: int = 0  # it dies with more devices in view
    routes: list = field(default_factory=list, repr=False)

    @property
    def file(self):
        return RUNTIME_FILES.get(self.api, f"{self.name}.so")


@dataclass(eq=False)
class Route:
    card: Card
    driver: Driver
    fault: str = ""

    @property
    def key(self):
        """As users.told gives it."""
        api, card = self.driver.api, self.card
        nameless = self.driver.is_backend and api in ("opencl", "hexagon")
        suffix = " (AMDVLK)" if self.driver.name == "vk-amdvlk" else ""
        return api, "" if nameless else card.pci, card.name + suffix

    def __str__(self):
        return " ".join(filter(None, [*self.key, self.fault]))


class RandomMachine:
    def __init__(self, seed):
        self.seed, self.random = seed, random.Random(seed)
        self.uses_ggml = self.chance(0.5)
        # ggml's Vulkan backend costs seconds on lavapipe.
        self.has_vulkan = self.chance(0.02 if self.uses_ggml else 0.35)
        self.trouble = self.random.choice([0.1, 0.3, 0.3, 0.6])
        self.cards, self.drivers, self.masks, self.excluded = [], [], {}, []
        self.draw_cards()
        self.draw_drivers()
        self.draw_strays()
        self.draw_conflicts()
        self.draw_masks()
        self.broken_layer = self.has_vulkan and self.chance(0.15)
        addressable = [r.card for driver in self.drivers for r in driver.routes if r.key[1]]
        if addressable and self.chance(0.1):
            self.excluded = [self.random.choice(addressable)]
        apis = [] if self.uses_ggml else [*RUNTIMES, "opencl", "vulkan"]
        self.api_order = self.random.sample(apis, len(apis))

    def chance(self, probability):
        return self.random.random() < probability

    def pick(self, *choices):
        return self.random.choice(choices)

    def death(self, *more):
        """Each hang costs a few timeouts, so they are the rarest."""
        return "hang" if self.chance(0.08) else self.pick("segv", "abort", *more)

    def add_card(self, vendor, kind, like=None):
        taken = {card.pci for card in self.cards}
        addresses = [f"0000:{bus:02x}:00.0" for bus in range(0x90, 0xA0)]
        card = Card(
            like.name if like else f"Card {'ABCDEFGHIJKL'[len(self.cards)]}",
            vendor,
            kind,
            self.pick(*(pci for pci in addresses if pci not in taken)),
            f"{self.random.getrandbits(64):016x}",
            like.mem if like else self.pick(4096, 8192, 16384, 49152),
        )
        self.cards.append(card)
        return card

    def draw_cards(self):
        known = ["nvidia", "amd"] + ([] if self.uses_ggml else ["intel"])
        vendors = self.random.sample(known, self.pick(1, 1, 2, len(known)))
        wanted = self.pick(1, 2) if self.uses_ggml and self.has_vulkan else self.pick(1, 2, 3, 4, 6)
        while len(self.cards) < wanted:
            card = self.add_card(
                self.pick(*vendors), self.pick("discrete", "discrete", "integrated")
            )
            if self.chance(0.25):
                self.add_card(card.vendor, card.kind, like=card)
        if self.chance(0.07):
            self.add_card("qualcomm", "integrated")
        for _ in range(self.pick(1, 1, 2) if self.chance(0.15) else 0):
            self.add_card("qualcomm" if self.uses_ggml else "intel", "npu")

    def add_driver(self, api, name, cards, is_backend=False):
        if not cards:
            return
        driver = Driver(api, name, is_backend)
        driver.routes = [Route(card, driver) for card in self.random.sample(cards, len(cards))]
        for route in driver.routes:
            route.fault = self.device_fault(route) if self.chance(self.trouble) else ""
        if self.chance(self.trouble / 3):
            driver.fault = self.driver_fault(driver)
        elif self.chance(0.1):
            driver.habit = self.habit(driver)
        self.drivers.append(driver)

    def draw_drivers(self):
        has_opencl = not self.uses_ggml and self.chance(0.15)
        for vendor in VENDOR_IDS:
            cards = [card for card in self.cards if card.vendor == vendor]
            gpus = [card for card in cards if card.kind != "npu"]
            if vendor in OWN_API:
                self.add_driver(OWN_API[vendor], OWN_API[vendor], cards, self.uses_ggml)
            if self.has_vulkan:
                self.add_driver("vulkan", f"vk-{vendor}", gpus)
            if self.has_vulkan and vendor == "amd" and self.chance(0.3):
                self.add_driver("vulkan", "vk-amdvlk", gpus)
            # NVIDIA's and Intel's OpenCL obey masks of which the fault driver knows nothing.
            if vendor == "qualcomm" or (vendor == "amd" and has_opencl):
                self.add_driver("opencl", f"cl-{vendor}", gpus, self.uses_ggml)
            if vendor == "qualcomm":
                self.add_driver("hexagon", "hexagon", [c for c in cards if c not in gpus], True)

    def draw_strays(self):
        for api in "vulkan", "opencl":
            if self.chance(0.2):
                stray = Driver(api, f"{api}-stray")
                stray.fault = self.driver_fault(stray)
                self.drivers.append(stray)
        self.random.shuffle(self.drivers)

    def device_fault(self, route):
        api = route.driver.api
        if route.driver.is_backend:
            stage = self.pick("enumerate", "context", "compute")
            action = self.death("exit0", *["error"] * (stage != "enumerate"))
            loud = self.pick(*GGML_LOUD[: 3 if api in RUNTIMES else 2])
            return "fault=" + self.pick(f"{stage}:{action}", loud, self.pick(*GGML_SILENT))
        if api == "vulkan":
            stage = self.pick("device", "pipeline", "submit")
            return "fault=" + self.pick(
                *[f"{stage}:{self.death('exit0', 'error')}"] * 3, "wrong", "noop"
            )
        if api == "opencl":  # by dice of its own, so that a seed keeps the rest of its machine
            faults = "context=segv", "context=999", "compile=abort", "kernel=wrong", "kernel=nan"
            return random.Random(route.card.serial).choice(faults)
        if route.card.kind == "npu":
            return f"context={self.death('719')}"
        loud = f"{self.pick('context', 'compile', 'kernel')}={self.death('719')}"
        return self.pick(loud, loud, f"kernel={self.pick('wrong', 'noop', 'nan')}")

    def driver_fault(self, driver):
        if driver.is_backend:
            return f"fault=load:{self.death('exit0')}"
        if driver.api == "opencl":
            return f"fault=platforms:{self.death('exit0', 'error')}"
        if driver.api == "vulkan":
            return f"fault={self.pick('load', 'instance', 'enumerate')}:{self.death('error')}"
        return self.pick(f"{self.pick('load', 'init')}={self.pick('segv', 'abort')}", "init=3")

    def habit(self, driver):
        if driver.api == "vulkan":
            return self.pick(f"fault=exit:{self.death()}", "noise=1", "daemon=60", "slow=0.2")
        if driver.is_backend:
            return f"fault=exit:{self.death()}"
        return "" if driver.api == "opencl" else f"exit={self.death()}"

    def draw_conflicts(self):
        """At most one, so that the right outcome stays easy to state."""
        sound = [d for d in self.drivers if not (d.fault or d.is_backend)]
        icds = [driver for driver in sound if driver.api not in RUNTIMES]
        crowded = [d for d in sound if d.api in ("cuda", "hip") and len(d.routes) > 1]
        if icds and len(sound) > 1 and self.chance(0.35):
            # Nothing could keep two runtimes apart.
            icd = self.pick(*icds)
            pair = [icd, self.pick(*(other for other in sound if other is not icd))]
            self.random.shuffle(pair)
            pair[0].rival = pair[1]
        elif crowded and self.chance(0.15):
            driver = self.pick(*crowded)
            driver.most = self.random.randrange(1, len(driver.routes))

    def listing(self, api):
        """The GPUs of a vendor's API, in its order, under no mask."""
        routes = [r for driver in self.drivers if driver.api == api for r in driver.routes]
        return [route.card for route in routes if route.card.kind != "npu"]

    def draw_mask(self, name, cards, by_token=None):
        """Maybe set a mask over these cards; return those that it leaves."""
        if not cards or not self.chance(0.25):
            return cards
        kept = self.random.sample(cards, self.random.randint(1, len(cards)))
        by_token = by_token if self.chance(0.3) else None
        entries = [by_token(card) if by_token else str(cards.index(card)) for card in kept]
        if name != "ZE_AFFINITY_MASK" and self.chance(0.2):
            cut = self.random.randint(0, len(kept))  # a bad entry ends the list
            kept = kept[:cut]
            entries.insert(cut, self.pick("-1", "17"))
        self.masks[name] = ",".join(entries)
        return kept

    def draw_masks(self):
        def cuda_token(card):
            u = card.uuid
            return f"GPU-{u[:8]}-{u[8:12]}-{u[12:16]}-{u[16:20]}-{u[20:]}"

        self.draw_mask("CUDA_VISIBLE_DEVICES", self.listing("cuda"), cuda_token)
        left = self.draw_mask(
            "ROCR_VISIBLE_DEVICES", self.listing("hip"), lambda c: f"GPU-{c.serial}"
        )
        self.draw_mask("HIP_VISIBLE_DEVICES", left)
        self.draw_mask("ZE_AFFINITY_MASK", self.listing("level-zero"))

    # Building it.

    def install(self, machine):
        """Fit out an empty Machine, and return the program's path."""
        program = users.ggml(machine, self.has_vulkan) if self.uses_ggml else users.native(machine)
        for driver in self.drivers:
            self.install_driver(machine, driver)
        if self.broken_layer:
            machine.broken_layer()
        machine.env.update(self.masks)
        return program

    def install_driver(self, machine, driver):
        rival = driver.rival and f"clash={driver.rival.file}"
        most = driver.most and f"most={driver.most}"
        settings = ",".join(filter(None, [driver.fault, driver.habit, rival, most]))
        api, routes = driver.api, driver.routes
        if driver.is_backend:
            machine.ggml(api, *map(ggml_line, routes), driver=settings)
            # What lies beneath the backend; half the machines have no runtime that gpuvet can find.
            sound = [Route(route.card, Driver(api, driver.name)) for route in routes]
            if api == "opencl":
                machine.opencl(driver.name, *map(opencl_line, sound))
            elif api in RUNTIMES and self.seed % 2:
                RUNTIMES[api](machine, *map(runtime_line, sound))
        elif api == "vulkan":
            machine.vulkan(driver.name, *map(vulkan_line, routes), driver=settings)
        elif api == "opencl":
            machine.opencl(driver.name, *map(opencl_line, routes), driver=settings)
        else:
            RUNTIMES[api](machine, *map(runtime_line, routes), driver=settings)

    def __str__(self):
        lines = [f"seed {self.seed}: a program {'with' if self.uses_ggml else 'without'} ggml"]
        lines += [f"  it opens {', '.join(self.api_order)}"] * bool(self.api_order)
        for d in self.drivers:
            rival, most = d.rival and f"clash={d.rival.name}", d.most and f"most={d.most}"
            lines.append("  " + " ".join(filter(None, [d.name, d.fault, d.habit, rival, most])))
            lines += [f"    {route} ({route.card.kind})" for route in d.routes]
        lines += [f"  {name}={value}" for name, value in self.masks.items()]
        lines += [f"  --exclude {card.pci}" for card in self.excluded]
        return "\n".join(lines + ["  a broken layer"] * self.broken_layer)


def line(route, **settings):
    settings = {"name": route.key[2], "mem": route.card.mem, "pci": route.key[1], **settings}
    return ",".join(filter(None, [*(f"{k}={v}" for k, v in settings.items() if v), route.fault]))


def ggml_line(route):
    card = route.card
    uuid = {"cuda": card.uuid, "hip": card.serial}.get(route.driver.api)
    return line(route, type="igpu" if card.kind == "integrated" else "gpu", uuid=uuid)


def runtime_line(route):
    card = route.card
    kind = {} if card.kind == "discrete" else {card.kind: 1}
    return line(route, uuid=card.serial, arch="gfx1201" if card.vendor == "amd" else 90, **kind)


def vulkan_line(route):
    card, driver_id = route.card, VULKAN_DRIVER_IDS[route.driver.name.removeprefix("vk-")]
    vendor = VENDOR_IDS[card.vendor]
    return line(route, type=card.kind, uuid=card.uuid, vendor=vendor, driver_id=driver_id)


def opencl_line(route):
    card = route.card
    return line(route, vendor=VENDOR_IDS[card.vendor], unified=int(card.kind == "integrated"))
