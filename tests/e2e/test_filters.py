"""Any program sees only the chosen devices, also where one driver serves good and bad ones."""

import json
import re
import subprocess
import sys

import pytest

from rig import need_program, runtimes, users
from rig.loaders import answers, lister, use_khronos_loader, use_new_vulkan_loader
from rig.report import BAD, GOOD, THIRD, A, B, C, chosen

WRONG, WRONG_CL = BAD + ",fault=wrong", BAD + ",kernel=wrong"
GOOD_AT, THIRD_AT = f"Good@{A[5:7]}", f"Third@{C[5:7]}"


def run(machine, *command, options=(), env=None):
    return machine.gpuvet("run", *options, "--", *command, env=env)


def filters(machine):
    return sorted(
        path.name for path in machine.root.glob(".local/state/gpuvet/files/filter-*/**/*.so")
    )


def confessions(result):
    return [line for line in result.said if "cannot hide" in line]


# ---- Vulkan ----


@pytest.fixture(scope="module")
def shared_driver(new_machine):
    machine = new_machine()
    machine.vulkan("vk", WRONG, GOOD, THIRD, driver="group=2")
    return machine


def test_vulkaninfo_sees_the_good_cards_alone(shared_driver):
    result = run(shared_driver, need_program("vulkaninfo"), "--summary")
    assert sorted(re.findall(r"deviceName\s+= (.*)", result.out)) == ["Good", "Third"]
    assert not confessions(result) and "ERROR" not in result.err
    assert filters(shared_driver) == ["gpuvet-vulkan.so"]


@pytest.mark.parametrize("minor", [0, 2])
def test_both_listings_lack_the_bad_card(shared_driver, minor):
    command = lister(shared_driver), "vulkan", minor
    assert re.search(r"Bad\S*\+|\+Bad", answers(shared_driver.execute(*command))["groups"])
    seen = answers(run(shared_driver, *command))
    for way in "devices", "groups":
        assert sorted(re.sub(r"@\w+", "", seen[way]).split()) == ["Good", "Third"]
    assert (seen["first opens"], seen["room for one"]) == ("yes", "5")  # VK_INCOMPLETE


def test_env_carries_the_layer_and_a_later_plan_takes_it_away(shared_driver):
    gpuvet, listing = shared_driver.executable, f"{lister(shared_driver)} vulkan 2 | grep ^devices"
    script = f'eval "$({gpuvet} env)"; {listing}; {gpuvet} run --device Bad -- {listing}'
    script += f"; {gpuvet} run --compute cpu -- printenv XDG_CONFIG_DIRS"
    result = shared_driver.execute("sh", "-c", script, env={"XDG_CONFIG_DIRS": "/mine"})
    assert result.out.splitlines() == [f"devices: {GOOD_AT} {THIRD_AT}", "devices: Bad@0e", "/mine"]


@pytest.mark.parametrize(
    "setting", ["VK_LOADER_LAYERS_DISABLE=~implicit~", "VK_IMPLICIT_LAYER_PATH=/nonexistent"]
)
def test_the_users_own_choice_of_layers_leaves_it_on(machine, setting):
    machine.vulkan("vk", WRONG, GOOD)
    use_new_vulkan_loader(machine)
    result = run(machine, lister(machine), "vulkan", 0, env=dict([setting.split("=")]))
    assert answers(result)["devices"] == "Good"


@pytest.mark.parametrize("places", [(f",pci={A}", f",pci={B}"), ("", "")], ids=["pci", "no id"])
@pytest.mark.parametrize("bad", [0, 1])
def test_twins(machine, places, bad):
    twins = [f"name=Twin,uuid=77{place}" for place in places]
    twins[bad] += ",fault=device:error"
    machine.vulkan("vk", *twins)
    seen = answers(run(machine, lister(machine), "vulkan", 2))
    assert (len(seen["devices"].split()), seen["first opens"]) == (1, "yes")


def test_one_card_may_be_good_under_one_driver_and_bad_under_another(machine):
    machine.vulkan("radv", f"{GOOD},driver_id=3,fault=device:error", f"{THIRD},driver_id=3")
    machine.vulkan("amdvlk", f"{GOOD},driver_id=2", f"{THIRD},driver_id=2,fault=device:error")
    result = run(machine, users.native(machine), "vulkan")
    assert sorted(users.told(result.out, "works")) == [
        ("vulkan", A, "Good"),
        ("vulkan", C, "Third"),
    ]
    assert not users.told(result.out, "fails")


@pytest.mark.parametrize("is_new", [True, False])
def test_the_loaders_own_filter_is_used_if_it_has_one(machine, is_new):
    machine.vulkan("vk", f"{WRONG},product=0x164e", f"{GOOD},product=0x744c")
    if is_new:
        use_new_vulkan_loader(machine)
    linked = lister(machine, "-Wl,--no-as-needed", "-lvulkan")
    seen = answers(run(machine, linked, "vulkan", 2))
    assert seen["devices"] == seen["groups"] == GOOD_AT
    # A distribution's loader may be new too.
    assert not filters(machine) or not is_new


def test_no_filter_is_written_where_hiding_a_driver_is_enough(machine):
    machine.vulkan("bad", WRONG)
    machine.vulkan("good", GOOD)
    machine.opencl("bad-cl", WRONG_CL)
    machine.opencl("good-cl", GOOD)
    result = run(machine, "env")
    assert result.status == 0 and not re.search("HIDDEN|XDG_CONFIG_DIRS", result.out)
    assert not filters(machine)


def test_a_layer_that_does_not_act_is_confessed(shared_driver):
    off = {"GPUVET_HIDDEN_VULKAN_DISABLE": "1"}
    result = run(shared_driver, lister(shared_driver), "vulkan", 2, env=off)
    assert "Bad" in answers(result)["devices"]
    (line,) = confessions(result)
    assert "Bad (vulkan)" in line and "filter had no effect" in line


def test_a_script_that_drops_the_layers_folder_is_warned_of(shared_driver):
    for value, is_lost in ("/mine", True), ("/mine:$XDG_CONFIG_DIRS", False):
        result = run(
            shared_driver, "sh", "-c", f"XDG_CONFIG_DIRS={value} {lister(shared_driver)} vulkan 2"
        )
        assert ("Bad" in answers(result)["devices"]) == ("filter off" in result.err) == is_lost


def test_check_blames_the_card_that_fails_it(machine):
    machine.vulkan("vk", BAD, GOOD)  # gpuvet's own checks find nothing
    check = f"{lister(machine)} vulkan 2 >seen.$$ && ! grep Bad seen.$$"
    assert chosen(machine.scan("--check", check)) == {"vulkan Good"}


def test_a_changed_layer_is_not_loaded(machine):
    machine.vulkan("vk", WRONG, GOOD)
    command = lister(machine), "vulkan", 2
    run(machine, *command)
    (layer,) = machine.root.glob(".local/state/gpuvet/files/**/gpuvet-vulkan.so")
    assert not layer.stat().st_mode & 0o077
    layer.write_bytes(bytes(layer.stat().st_size))
    assert answers(run(machine, *command))["devices"] == GOOD_AT


def test_a_record_replays_with_its_filter(shared_driver):
    live = shared_driver.scan()["env"]["GPUVET_HIDDEN_VULKAN"]
    record = shared_driver.record()
    assert live.rpartition("/")[2] not in json.dumps(record)  # the UUID
    replayed = shared_driver.scan("--replay", "record.json")
    assert replayed["env"]["GPUVET_HIDDEN_VULKAN"].startswith(live.rpartition("/")[0])
    assert replayed["rehearsed"] and not replayed["unhidden"]


# ---- OpenCL ----


@pytest.mark.parametrize("table", ["", "sealed=yes"])
@pytest.mark.parametrize("loader", ["ocl-icd", "khronos"])
def test_no_way_leads_to_the_bad_opencl_device(machine, loader, table):
    if loader == "khronos":
        use_khronos_loader(machine)
    machine.opencl("cl", WRONG_CL, GOOD, driver=table)
    command = lister(machine), "opencl"
    ways = "devices", "default", "context", "beside the last"
    assert all("Bad" in answers(machine.execute(*command))[way] for way in ways)
    assert answers(run(machine, *command)) == {"platforms": "1", **dict.fromkeys(ways, GOOD_AT)}


def test_clinfo_with_twins_beside_a_sound_driver_and_a_fatal_one(machine):
    machine.opencl("twins", "name=Twin", "name=Twin,context=999,mem=1024", driver="name=One")
    machine.opencl("sound", THIRD, driver="name=Other")
    machine.opencl("fatal", driver="platforms=abort")
    result = run(machine, need_program("clinfo"), "--raw", "--prop", "GLOBAL_MEM_SIZE")
    assert result.status == 0 and not confessions(result), result.err
    sizes = re.findall(r"SIZE +(\d+)", result.out)
    assert len(sizes) == 2 and str(1024 << 20) not in sizes


def test_an_opencl_driver_that_ignores_its_vendors_mask_is_filtered(machine):
    runtimes.cuda(machine, f"name=Bad,pci={B}", f"name=Good,pci={A}")
    machine.opencl("cl", f"{BAD},vendor=0x10de", f"{GOOD},vendor=0x10de")
    result = run(machine, lister(machine), "opencl", options=["--exclude", B])
    assert answers(result)["devices"] == GOOD_AT


@pytest.mark.parametrize("api", ["vulkan", "opencl"])
def test_filters_outlast_the_cache_and_avoid_a_path_that_no_list_can_hold(machine, api):
    machine.vulkan("vk", WRONG, GOOD) if api == "vulkan" else machine.opencl("cl", WRONG_CL, GOOD)
    text = f'rm -r "$GPUVET_CACHE_DIR"; {lister(machine)} {api}' + " 2" * (api == "vulkan")
    assert answers(run(machine, "sh", "-c", text))["devices"] == GOOD_AT
    odd = {"GPUVET_CACHE_DIR": machine.root / "a:b", "GPUVET_STATE_DIR": machine.root / "c\nd"}
    assert answers(run(machine, "sh", "-c", text, env=odd))["devices"] == GOOD_AT


# ---- Runtimes ----


@pytest.mark.parametrize("fault", ["load=segv", "init=abort"])
def test_a_runtime_that_kills_is_missing_for_the_program(machine, fault):
    runtimes.cuda(machine, f"name=Bad,pci={B}", driver=fault)
    runtimes.hip(machine, f"name=Good,pci={A},arch=gfx1201")
    program = users.native(machine)
    assert machine.execute(program).status < 0
    result = run(machine, program)
    assert users.told(result.out, "works") == [("hip", A, "Good")] and not confessions(result)


def test_a_program_that_links_that_runtime_still_starts(machine):
    library = runtimes.cuda(machine, f"name=Bad,pci={B}", driver="init=abort")
    linked = lister(machine, "-Wl,--no-as-needed", library)
    direct = run(machine, linked, "opencl")
    assert direct.status == 0 and "libcuda.so.1" in confessions(direct)[0]
    assert (
        run(machine, "sh", "-c", f"printenv GPUVET_HIDDEN_LIBRARIES && {linked} opencl").status == 0
    )


def test_a_bad_npu_goes_and_the_gpu_of_its_api_stays(machine):
    runtimes.level_zero(machine, f"name=Bad,pci={B},npu=1,context=abort", f"name=Good,pci={A}")
    program = users.native(machine)
    assert machine.execute(program).status < 0
    result = run(machine, program)
    assert users.told(result.out, "sees") == [("level-zero", A, "Good")] and not confessions(result)


APPLY = """
import ctypes as c, sys
gpuvet, plan = c.CDLL(sys.argv[1]), c.c_void_p()
gpuvet.gpuvet_request_new.restype = c.c_void_p
request = c.c_void_p(gpuvet.gpuvet_request_new())
log = c.CFUNCTYPE(None, c.c_void_p, c.c_int, c.c_char_p)(lambda *told: print(told[2].decode()))
gpuvet.gpuvet_request_on_log(request, log, None)
sys.exit(gpuvet.gpuvet_decide(request, c.byref(plan)) or gpuvet.gpuvet_plan_apply(plan))
"""


def test_a_running_process_is_told_that_it_keeps_that_runtime(machine, gpuvet_path):
    runtimes.cuda(machine, f"name=Bad,pci={B}", driver="init=abort")
    result = machine.execute(sys.executable, "-c", APPLY, gpuvet_path.parent / "libgpuvet.so")
    assert result.status == 0, result.err
    assert re.search(r"cannot hide \S*libcuda.so.1 from this process", result.out)


def test_filters_need_only_the_c_library(gpuvet_path):
    libraries = list((gpuvet_path.parent / "filter").glob("*.so"))
    assert len(libraries) == 3
    listing = subprocess.check_output([need_program("readelf"), "-d", *libraries], text=True)
    needed = set(re.findall(r"NEEDED.*\[(?:lib)?([a-z]+)", listing))
    assert "c" in needed and needed <= {"c", "dl", "pthread", "ld"}
