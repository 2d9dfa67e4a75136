"""The filter offers OpenCL platforms in the order of Khronos' loader."""

import windows_parts as parts
from windows_pc import windows_path


def test_the_filter_puts_the_preferred_adapters_platform_first(pc, windows_build):
    client = pc.install(parts.compiled("client.exe", "opencl_client.c"), "app/client.exe")
    adapters = [f"name=Card,vendor=0x{vendor}" for vendor in ("10de", "1414", "10de", "8086")]
    pc.install(parts.compiled("dxgi.dll", "dxgi.c"), "app/dxgi.dll", "", *adapters)
    suffixes = {"other": "ACME", "intel": "INTEL", "processor": "INTEL", "nvidia": "NV"}
    drivers = [pc.opencl_driver(name, f"suffix={suffix}") for name, suffix in suffixes.items()]
    env = {"GPUVET_OPENCL_DRIVERS": ";".join(map(windows_path, drivers))}

    lines = pc.run(client, windows_build / "filter/OpenCL.dll", env=env).out.splitlines()

    assert [line.split(":")[0] for line in lines[1:5]] == ["nvidia", "intel", "other", "processor"]
