"""The CUDA module's own logic, against stand-ins for NVIDIA's libraries."""

import shutil
import subprocess

import pytest
from harness import BUILD, ROOT, kiln, record, write_tree

DOUBLES = BUILD / "tests/doubles"
TRIAD = ["burn", "--device", "cuda", "-gstream,20000"]
pytestmark = needs_headers = pytest.mark.skipif(
    not (DOUBLES / "libcuda.so.1").exists(), reason="needs the CUDA toolkit's headers"
)


def node(**settings):
    places = {"LD_LIBRARY_PATH": DOUBLES, "KILN_CUDA_LIBRARIES": DOUBLES}
    return {**places, "XDG_CACHE_HOME": ROOT / "build/cache", "DOUBLE_CARDS": 2, **settings}


def uuid(number):
    return f"{'MIG' if number >= 8 else 'GPU'}-00000000-0000-0000-0000-{number:012}"


def statuses(run):
    return {result["device"]: result["status"] for result in run.lines("result")}


def test_cards_keep_their_identity_and_sensors_when_they_are_renumbered():
    run = record(*TRIAD, "-d", "1.2", env=node(DOUBLE_CARDS=3, CUDA_VISIBLE_DEVICES="2,0"))
    devices = [(d["id"], d["uuid"], d["pci"]) for d in run.one("run")["devices"]]
    assert devices == [("cuda:0", uuid(2), "0000:32:00.0"), ("cuda:1", uuid(0), "0000:30:00.0")]
    samples = {s["device"]: s for s in run.lines("sample")}
    assert [samples[d]["temperature_celsius"] for d in ("cuda:0", "cuda:1")] == [62, 60]
    assert (
        samples["cuda:0"]["throttle"] == ["power_cap"]
        and samples["cuda:0"]["clock_hertz"] == 1.98e9
    )
    assert 0 < samples["cuda:0"]["energy_joules"] < 100
    assert run.one("verdict")["mean_watts"] == pytest.approx({"gpu0": 500, "gpu1": 300})
    assert run.one("verdict")["warnings"] == []


def test_an_unselected_card_is_not_opened():
    run = record(
        "burn", "--device", uuid(1), "-gmemory,5", "-d", "0.1", env=node(DOUBLE_EXCLUSIVE=1)
    )
    assert statuses(run) == {"cuda:1": "ok"}


def test_a_card_that_another_process_holds_is_untested_and_not_faulty():
    run = record(*TRIAD, "-d", "0.1", env=node(DOUBLE_EXCLUSIVE=1), status=3)
    assert statuses(run) == {"cuda:0": "skipped", "cuda:1": "ok"} and "exclusive" in run.err


def test_each_mig_instance_gets_a_worker_and_fails_alone():
    run = record(
        *TRIAD, "-d", "0.5", env=node(DOUBLE_MIG=1, NVML_XID=94, NVML_INSTANCE=9), status=1
    )
    ids = {d["uuid"]: d["id"] for d in run.one("run")["devices"]}
    assert set(ids) == {uuid(1), uuid(8), uuid(9)}
    assert run.one("fault")["device"] == ids[uuid(9)]
    assert list(statuses(run).values()).count("ok") == 2


@pytest.mark.parametrize(
    ("settings", "kind", "words"),
    [
        ({"DOUBLE_ERROR": 214}, "hardware", "ECC_UNCORRECTABLE"),
        ({"DOUBLE_HANG": 1}, "hung", "burn.stream"),
        ({"NVML_UNCORRECTED": 1, "NVML_AFTER": 1}, "hardware", "uncorrected"),
        ({"NVML_REMAP_PENDING": 1}, "hardware", "reset"),
        ({"NVML_REMAP_FAILED": 1}, "hardware", "remapped"),
        ({"NVML_XID": 79}, "hardware", "Xid 79"),
        ({"NVML_LOST": 1, "NVML_AFTER": 1}, "hardware", "off the bus"),
        ({"NVML_THROTTLE": "hot"}, "hardware", "too hot"),
        ({"NVML_THROTTLE": "brake"}, "hardware", "power brake"),
    ],
)
def test_a_bad_card_fails_alone(settings, kind, words):
    seconds = 2.8 if "NVML_THROTTLE" in settings else 0.5
    run = record(*TRIAD, "-d", seconds, env=node(DOUBLE_CARD=1, **settings), status=1)
    [fault] = [fault for fault in run.lines("fault") if fault["kind"] != "slow"]
    assert (fault["device"], fault["kind"]) == ("cuda:1", kind) and words in fault["message"]
    assert uuid(1) in run.err and "0000:31:00.0" in run.err and uuid(1) in fault["replay"]
    assert statuses(run) == {"cuda:0": "ok", "cuda:1": "failed"}


def test_lesser_troubles_only_warn_and_missing_sensors_are_absent():
    troubles = {"NVML_UNCORRECTED": 3, "NVML_LIMIT": 400000, "NVML_WIDTH": 4, "NVML_XID": 13}
    env = node(DOUBLE_CARDS=1, NVML_THROTTLE="warm", NVML_POWER="unsupported", **troubles)
    run = record(*TRIAD, "-d", "2.8", env=env)
    warnings = "\n".join(run.one("verdict")["warnings"])
    for words in ("before this run", "lowered to 400 W", "x4", "Xid 13", "for heat"):
        assert words in warnings
    assert "power_watts" not in run.lines("sample")[0]


def test_sensors_that_hang_hold_up_nothing():
    run = record(*TRIAD, "-d", "0.3", env=node(DOUBLE_CARDS=1, NVML_HANG=1, NVML_AFTER=1))
    assert statuses(run) == {"cuda:0": "ok"}


def test_every_type_burns_with_power_per_watt_in_what_is_free():
    run = record("burn", "--device", "cuda", "-d", "3", env=node(DOUBLE_CARDS=1, DOUBLE_TAKEN=328))
    products = [r for r in run.lines("result") if r["name"] == "burn.gemm"]
    assert [r["params"]["type"] for r in products] == ["f64", "f32", "tf32", "f16", "bf16", "fp8"]
    assert all("cuBLASLt 12.4.5" in r["notes"] and "shrunk" in r["notes"][0] for r in products)
    assert products[0]["counters"]["flops_per_watt"] == pytest.approx(
        products[0]["flops_per_second"] / 300
    )


def test_gemm_moves_through_most_of_the_memory():
    env = node(DOUBLE_CARDS=1)
    result = record("burn", "--device", "cuda", "-ggemm,400", "-d", "0.2", env=env).one("result")
    assert result["counters"]["covered_share"] > 0.7


@pytest.mark.parametrize(("sm", "types"), [(70, "f64 f32 f16"), (80, "f64 f32 tf32 f16 bf16")])
def test_a_card_has_only_its_own_types(sm, types):
    device = record("devices", "--device", "cuda:0", env=node(DOUBLE_SM=sm)).one("run")["devices"][
        0
    ]
    assert device["types"] == types.split()


@pytest.mark.parametrize(("libraries", "threads"), [([], 256), (["libnvrtc.so.12"], 50)])
def test_a_node_without_cublas_is_checked_with_kilns_own_kernels(tmp_path, libraries, threads):
    for library in libraries:
        shutil.copy(DOUBLES / library, tmp_path)
    env = node(
        DOUBLE_CARDS=1, DOUBLE_TAKEN=360, DOUBLE_THREADS=threads, KILN_CUDA_LIBRARIES=tmp_path
    )
    run = record("burn", "--device", "cuda", "-d", "0.5", env=env)
    assert len(run.lines("result")) == 5
    assert "tensor cores are not tested" in run.one("verdict")["warnings"][0]


@pytest.mark.skipif(not shutil.which("ptxas"), reason="needs the CUDA toolkit's ptxas")
def test_the_shipped_ptx_keeps_to_the_version_that_it_claims():
    files = list((BUILD / "lib/kiln/ptx").iterdir())
    assert files
    for file in files:
        assert ".version 8.0" in file.read_text()
        subprocess.run(["ptxas", "-arch=sm_90", "-o", "/dev/null", file], check=True)


def test_kernels_are_cached_and_a_damaged_cache_is_not_used(tmp_path):
    env = node(DOUBLE_CARDS=1, XDG_CACHE_HOME=tmp_path, POCL_CACHE_DIR=ROOT / "build/cache/pocl")
    record(*TRIAD, "-d", "0.1", env=env)
    record(*TRIAD, "-d", "0.1", env={**env, "DOUBLE_NO_COMPILING": 1})
    for file in (tmp_path / "kiln").iterdir():
        file.write_bytes(file.read_bytes()[:-9])
    record(*TRIAD, "-d", "0.1", env={**env, "DOUBLE_NO_COMPILING": 1}, status=3)


@pytest.mark.parametrize(("failure", "words"), [("crash", "SIGABRT"), (803, "nvidia-smi")])
def test_check_does_not_pass_on_the_cpu_alone_unless_the_card_is_hidden(tmp_path, failure, words):
    card = "sys/bus/pci/devices/0000:30:00.0"
    files = {f"{card}/class": "0x030200", f"{card}/vendor": "0x10de", "dev/nvidia0": ""}
    root = write_tree(tmp_path, {**files, "proc/meminfo": "MemAvailable: 200000 kB"})
    env = node(DOUBLE_INIT=failure, KILN_SYSTEM_ROOT=root)
    run = record("check", "-d", "0.1", env=env, status=3)
    assert set(statuses(run).values()) == {"ok"} and "0000:30:00.0" in run.err
    assert words in kiln("devices", env=env).out
    record("check", "-d", "0.1", env={**env, "CUDA_VISIBLE_DEVICES": ""})


def test_a_driver_that_stays_silent_costs_only_its_own_backend(tmp_path):
    line = record("devices", env=node(DOUBLE_INIT="hang", KILN_SYSTEM_ROOT=tmp_path)).one("run")
    assert {device["backend"] for device in line["devices"]} - {"sycl"} == {"cpu", "opencl"}
    assert "no work was finished for 10" in line["unavailable"][0]["reason"]
