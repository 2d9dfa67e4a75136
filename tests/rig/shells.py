"""Makes `gpuvet env` print any value, to see what a shell makes of it."""

AWKWARD = {
    "QUOTES": "it's \"so\" `touch pwned` \\ \\' '",
    "EXPANSIONS": "$(touch pwned) $HOME ${HOME} %HOME% !x! (touch pwned) ~ * {a,b}",
    "COMMANDS": 'a" & echo x > pwned & "b; c | d ^ <e #f\\',
    "SPACES": "  two  ",
}
UNICODE = {"UNICODE": "é ’; touch pwned; ‘ 显 😀"}
CONTROLS = {"CONTROLS": "a\nb\r\t\033[2J\x7f\n"}


def earlier_plan(values):
    """The variables that a plan leaves after replacing `values`, which the next one restores.

    None stands for a variable that was unset.
    """

    def spelt(value):
        return "-" if value is None else "+" + "".join(f"@{byte:02X}" for byte in value.encode())

    original = ",".join(f"{name}:{spelt(value)}:+edited" for name, value in values.items())
    return {"GPUVET_ORIGINAL": original, **dict.fromkeys(values, "edited")}


def variables_in(listing, names):
    """Some variables' values, from the output of `env -0`."""
    found = dict(entry.split("=", 1) for entry in listing.split("\0") if "=" in entry)
    return {name: found.get(name) for name in names}
