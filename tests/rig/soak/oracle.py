"""What a program may and must see on a random machine, from its description alone."""

from collections import Counter

from .random_machine import OWN_API

MASKED_APIS = "cuda", "hip", "level-zero"


def under(mask, cards, tokens):
    """The cards that a CUDA or ROCm mask leaves. A bad entry ends the list."""
    if mask is None:
        return cards
    known = {str(i): card for i, card in enumerate(cards)}
    known |= {f"GPU{getattr(card, tokens)}": card for card in cards}
    kept = []
    for entry in mask.split(","):
        card = known.get(entry.replace("-", "") if entry.startswith("GPU-") else entry)
        if not card:
            break
        kept.append(card)
    return kept


class Oracle:
    def __init__(self, drawn):
        self.drawn, masks = drawn, drawn.masks
        self.routes = [route for driver in drawn.drivers for route in driver.routes]
        cuda = masks.get("CUDA_VISIBLE_DEVICES")
        rocr = under(masks.get("ROCR_VISIBLE_DEVICES"), drawn.listing("hip"), "serial")
        self.unmasked = {
            "cuda": under(cuda, drawn.listing("cuda"), "uuid"),
            "hip": under(masks.get("HIP_VISIBLE_DEVICES", cuda), rocr, "serial"),
            "level-zero": under(masks.get("ZE_AFFINITY_MASK"), drawn.listing("level-zero"), "uuid"),
        }

    def is_masked(self, route):
        left = self.unmasked.get(route.driver.api)
        return left is not None and route.card.kind != "npu" and route.card not in left

    def is_bad(self, route):
        """Where no mask exists, a device that kills the listing takes its siblings along."""
        driver = route.driver
        doomed = driver.api not in MASKED_APIS and any(
            "enumerate" in r.fault for r in driver.routes
        )
        return bool(route.fault or driver.fault or doomed)

    def is_someone_elses(self, card):
        """A mask that leaves some of a vendor's cards means the others for someone else."""
        left = card.vendor in ("nvidia", "amd") and self.unmasked[OWN_API[card.vendor]]
        return bool(left) and card not in left

    def is_good(self, route):
        card = route.card
        unwanted = card in self.drawn.excluded or self.is_someone_elses(card)
        return not (unwanted or self.is_masked(route) or self.is_bad(route))

    def can_be_hidden(self, route):
        """Whether some lever hides this route and costs no other that works."""
        driver = route.driver
        if driver.api in MASKED_APIS:
            npus = [r for r in driver.routes if r.card.kind == "npu"]  # they share a library
            return route not in npus or self.harmful(npus) == npus
        # The stand-in for ggml's OpenCL backend asks no driver for its devices.
        if driver.api == "vulkan" or not driver.is_backend:
            return True
        return all(r.card in self.drawn.excluded or self.is_bad(r) for r in driver.routes)

    def harmful(self, seen):
        excluded = self.drawn.excluded
        return [route for route in seen if self.is_bad(route) or route.card in excluded]

    def outcomes(self):
        """The acceptable ways to settle a conflict, each as the good routes that are then left."""
        good = [route for route in self.routes if self.is_good(route)]
        for driver in self.drawn.drivers:
            if driver.rival:
                return [
                    [r for r in good if r.driver is not side] for side in (driver, driver.rival)
                ]
        return [good]

    def lost(self, seen):
        """Without ggml each API keeps its best good routes; with it, each best card keeps one."""
        missing = self.cards_lost if self.drawn.uses_ggml else self.routes_lost
        return min((missing(good, seen) for good in self.outcomes()), key=len)

    def yields(self, route, seen):
        """An integrated GPU does, in an API that offers a discrete one which works."""
        return route.card.kind == "integrated" and any(
            r.driver.api == route.driver.api and r.card.kind == "discrete" and self.is_good(r)
            for r in seen
        )

    def routes_lost(self, good, seen):
        good = [route for route in good if not self.yields(route, seen)]
        kept = Counter(route.driver for route in seen)
        return [str(r) for r in good if r not in seen and not 0 < r.driver.most <= kept[r.driver]]

    def cards_lost(self, good, seen):
        used = {route.card for route in seen if not self.is_bad(route)}
        cards = {route.card for route in good}
        if any(card.kind == "discrete" for card in cards | used):
            cards = {card for card in cards if card.kind != "integrated"}
        return sorted(f"{card.pci} {card.name}" for card in cards - used)

    def surplus(self, seen):
        """A ggml program spreads its work over all that it sees; another may take any of it."""
        if not self.drawn.uses_ggml:
            return [str(route) for route in seen if self.yields(route, seen)]
        cards = [route.card for route in seen]
        has_discrete = any(card.kind == "discrete" for card in cards)
        return [
            str(route)
            for route in seen
            if cards.count(route.card) > 1 or (has_discrete and route.card.kind == "integrated")
        ]
