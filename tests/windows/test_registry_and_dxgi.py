"""Drivers from the registry, and adapters from DXGI."""

import json
import re
from pathlib import Path

import windows_parts as parts
from windows_pc import COMPONENT_KEY, DISPLAY_KEY, KHRONOS, OPENCL_KEY, events, shown, windows_path

from rig.report import chosen, device, driver

LUID = "a1b2000000000000"


def libraries(report, api):
    return [Path(found["library"]).name for found in report["drivers"] if found["api"] == api]


def test_opencl_drivers_come_from_every_key(pc):
    names = "display", "first", "second", "légacy-驱动", "off"
    path = {name: windows_path(pc.opencl_driver(name, registered=False)) for name in names}
    pc.register(DISPLAY_KEY, "OpenCLDriverName", path["display"])
    pc.register(DISPLAY_KEY, "OpenCLDriverNameWow", path["off"])
    pc.register(COMPONENT_KEY, "OpenCLDriverName", [path["first"], path["second"]])
    pc.register(OPENCL_KEY, path["légacy-驱动"], 0)
    pc.register(OPENCL_KEY, path["display"].upper(), 0)
    pc.register(OPENCL_KEY, path["off"], 1)
    pc.register(OPENCL_KEY, "a value of the wrong type", "0")

    report = pc.scan()

    assert sorted(libraries(report, "opencl")) == sorted(f"{name}.dll" for name in names[:4])
    assert {found["name"] for found in report["devices"]} == set(names[:4])
    assert not events(pc.folder / "drivers/off.dll")


def test_vulkan_drivers_and_layers_come_from_every_key(pc):
    def manifest(name, content):
        pc.opencl_driver(name, registered=False)
        content = content | {"library_path": f".\\{name}.dll", "api_version": "1.3.0"}
        file = pc.folder / f"drivers/{name}.json"
        kind = "layer" if "name" in content else "ICD"
        file.write_text(json.dumps({"file_format_version": "1.0.0", kind: content}))
        return windows_path(file)

    def layer(name):
        off = {"disable_environment": {f"NO_{name}": "1"}}
        return manifest(name, {"name": f"VK_LAYER_{name}", "type": "GLOBAL"} | off)

    pc.register(DISPLAY_KEY, "VulkanDriverName", [manifest("display", {})])
    pc.register(KHRONOS + r"\Vulkan\Drivers", manifest("legacy", {}), 0)
    pc.register(KHRONOS + r"\Vulkan\Drivers", manifest("off", {}), 1)
    pc.register(DISPLAY_KEY, "VulkanImplicitLayers", layer("vendor"))
    pc.register(KHRONOS + r"\Vulkan\ImplicitLayers", layer("overlay"), 0)

    assert pc.gpuvet("record", "survey.json", "--compute", "cpu").status == 0

    inventory = json.loads((pc.folder / "survey.json").read_text())["inventory"]
    assert libraries(inventory, "vulkan") == ["display.dll", "legacy.dll"]
    assert [found["name"] for found in inventory["layers"]] == [
        "VK_LAYER_vendor",
        "VK_LAYER_overlay",
    ]
    assert inventory["os"] == "windows"


def test_an_elevated_process_says_that_it_cannot_hide_a_vulkan_driver(pc):
    """Wine gives every process high integrity."""
    for name in "drivers/fatal.dll", "system/vulkan-1.dll":
        pc.install(parts.compiled("vulkan.dll", "vulkan_fault.c"), name)
    manifest = pc.folder / "drivers/fatal.json"
    icd = {"library_path": ".\\fatal.dll", "api_version": "1.3.0"}
    manifest.write_text(json.dumps({"file_format_version": "1.0.0", "ICD": icd}))
    pc.register(DISPLAY_KEY, "VulkanDriverName", windows_path(manifest))
    pc.opencl_driver("Card")

    result = pc.gpuvet("run", "--", pc.tool, "get", "VK_DRIVER_FILES")

    assert shown(result) == [None]
    assert re.search(r"cannot hide .*fatal\.dll.*elevated", result.err), result.err
    report = pc.scan()
    assert driver(report, "fatal.dll")["status"] == "crashed"
    assert len(report["unhidden"]) == 1 and chosen(report) == {"opencl Card"}


def install_dxgi(pc, *lines):
    pc.install(parts.compiled("dxgi.dll", "dxgi.c"), "tools/dxgi.dll", *lines)


def test_an_adapter_and_its_route_are_one_device(pc):
    install_dxgi(
        pc,
        "",
        f"name=Card,vendor=0x1002,luid={LUID}",
        "name=Driverless,vendor=0x8086,luid=c3d4000000000000",
        "name=Renderer,vendor=0x1414,luid=e5f6000000000000,software=yes",
    )
    pc.opencl_driver("Card", device=f"luid={LUID}")

    report = pc.scan("--for", pc.tool)

    assert sorted(found["name"] for found in report["devices"]) == ["Card", "Driverless"]
    assert device(report, "Card")["luid"] == LUID
    assert device(report, "Driverless")["routes"] == []
    assert chosen(report) == {"opencl Card"}


def test_a_crash_in_dxgi_loses_nothing_else(pc):
    install_dxgi(pc, "start=segv")
    pc.opencl_driver("Card")

    result = pc.gpuvet("scan", "--json", "--verbose", "--for", pc.tool)

    assert re.search(r"dxgi\.dll.*0xC0000005", result.err), result.err
    assert chosen(json.loads(result.out)) == {"opencl Card"}


def test_the_programs_own_hip_runtime_wins(pc):
    program = pc.ggml_program()
    pc.install(parts.opencl_driver(), "system/amdhip64_7.dll", "")
    assert libraries(pc.scan("--for", program), "hip") == ["amdhip64_7.dll"]

    pc.install(parts.opencl_driver(), "app/amdhip64_6.dll", "")
    assert libraries(pc.scan("--for", program), "hip") == ["amdhip64_6.dll"]
