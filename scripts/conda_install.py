"""Install conda-forge packages into a folder: conda_install.py PREFIX PACKAGE..."""

import asyncio
import importlib.util
import shutil
import subprocess
import sys

CHANNEL = "conda-forge"


async def install_with_rattler(prefix: str, packages: list[str]) -> None:
    import rattler

    machine = rattler.VirtualPackage.detect()
    records = await rattler.solve([CHANNEL], packages, virtual_packages=machine)
    await rattler.install(records, prefix, show_progress=False)


def main() -> None:
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    prefix, *packages = sys.argv[1:]
    client = next(filter(None, map(shutil.which, ["micromamba", "mamba", "conda"])), None)
    if client:
        create = ["create", "-yq", "-p", prefix, "--override-channels", "-c", CHANNEL]
        sys.exit(subprocess.call([client, *create, *packages]))
    if not importlib.util.find_spec("rattler"):
        sys.exit(f"To get {' '.join(packages)}, install micromamba or `pip install py-rattler`.")
    asyncio.run(install_with_rattler(prefix, packages))


if __name__ == "__main__":
    main()
