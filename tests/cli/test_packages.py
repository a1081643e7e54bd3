"""Each way to install kiln, away from the checkout."""

import re
import shutil
import subprocess

import pytest
from harness import BUILD, KILN, ROOT, kiln, needs, record

COMMANDS = ["check", "burn", "bench", "devices", "compare", "fleet", "report"]


def run(*words, **options):
    done = subprocess.run([str(word) for word in words], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]
    return done.stdout.strip()


def check(program, **options):
    assert (
        record("check", "-d", "0.4", program=program, cwd="/", **options).one("verdict")["status"]
        == "pass"
    )


def options_of(command):
    lines = [
        line for line in kiln(command, "--help").out.splitlines() if line.strip().startswith("-")
    ]
    return {re.search("--[a-z-]+", line)[0] for line in lines}


@needs("man")
def test_the_man_page_has_every_command_and_option():
    done = subprocess.run(
        ["man", "--warnings", "-l", ROOT / "packaging/kiln.1"], capture_output=True, text=True
    )
    assert done.stderr == ""
    for command in COMMANDS:
        assert {command, *options_of(command)} <= set(re.findall("[a-z-]+", done.stdout))


def test_completion():
    def complete(*words):
        script = f'source "$0"; COMP_WORDS=("$@"); COMP_CWORD={len(words)}; _kiln "$1"'
        script += '; echo "${COMPREPLY[@]}"'
        return run("bash", "-c", script, ROOT / "packaging/kiln.bash", KILN, *words).split()

    assert complete("") == COMMANDS
    assert complete("bench", "tensor.re") == ["tensor.reduce"]
    assert set(complete("fleet", "--")) == options_of("fleet")
    formats = re.search("stdout: (.*?prometheus)", " ".join(kiln("report", "--help").out.split()))[
        1
    ]
    assert complete("report", "--format", "=") == formats.split(", ")


def build_outside(folder, finding, *options):
    (folder / "CMakeLists.txt").write_text(
        f"cmake_minimum_required(VERSION 3.25)\nproject(mine CXX)\n{finding}\n"
        f"add_executable(mine {ROOT}/examples/saxpy.cpp)\ntarget_link_libraries(mine kiln::main)\n"
        f"kiln_add_kernel(mine saxpy PORTABLE {ROOT}/examples/saxpy.kernel.h)\n"
    )
    run("cmake", "-GNinja", "-S", folder, "-B", folder / "b", *options)
    run("ninja", "-C", folder / "b", "-j2", "mine")
    results = record(
        "-an=100", "--samples=1", "--no-roofs", "--device=cpu,opencl", program=folder / "b/mine"
    )
    assert [result["verified"] for result in results.lines("result")] == [True, True]


@pytest.mark.packages
def test_cmake_install_and_find_package(tmp_path):
    run("cmake", "--install", BUILD, "--prefix", tmp_path / "kiln")
    check(tmp_path / "kiln/bin/kiln")
    build_outside(tmp_path, "find_package(kiln REQUIRED)", f"-DCMAKE_PREFIX_PATH={tmp_path}/kiln")


@pytest.mark.packages
def test_fetch_content(tmp_path):
    copy = tmp_path / "kiln"
    shutil.copytree(ROOT, copy, ignore=shutil.ignore_patterns("build", ".*"))
    author = ["-c", "user.name=test", "-c", "user.email=test@localhost"]
    for words in (["init", "-b", "main"], ["add", "."], [*author, "commit", "-m", "All"]):
        run("git", *words, cwd=copy)
    fetching = "include(FetchContent)\n"
    fetching += f"FetchContent_Declare(kiln GIT_REPOSITORY file://{copy} GIT_TAG main)\n"
    # One instruction set, and no optimizing, only to save time.
    quick = ["-DCMAKE_BUILD_TYPE=None", "-DCMAKE_CXX_FLAGS=-DHWY_COMPILE_ONLY_STATIC"]
    build_outside(tmp_path, fetching + "FetchContent_MakeAvailable(kiln)", *quick)


@pytest.mark.packages
@needs("dpkg-shlibdeps")
@pytest.mark.skipif((BUILD / "conda").exists(), reason="needs a build with Debian's libraries")
def test_the_deb(tmp_path):
    package = run(ROOT / "scripts/package", "deb")
    assert "libhwy" in run("dpkg-deb", "-f", package, "Depends")
    assert "Inst kiln" in run("apt-get", "install", "--simulate", package)
    run("dpkg-deb", "-x", package, tmp_path)
    check(tmp_path / "usr/bin/kiln")
    for path in (
        "man/man1/kiln.1",
        "bash-completion/completions/kiln",
        "doc/kiln/docs/operating.md",
    ):
        assert (tmp_path / "usr/share" / path).exists()


@pytest.mark.packages
@pytest.mark.skipif(
    not any(map(shutil.which, ["micromamba", "mamba", "conda"])),
    reason="needs conda-forge's compiler",
)
def test_the_tarball_on_glibc_2_28(tmp_path):
    run(
        "tar",
        "-xf",
        run(ROOT / "scripts/package", "tarball"),
        "-C",
        tmp_path,
        "--strip-components=1",
    )
    program = tmp_path / "bin/kiln"
    check(program)
    loaded = re.findall(r"(\S+) => (\S+)", run("ldd", program))
    assert {name.split(".")[0] for name, path in loaded if not path.startswith(str(tmp_path))} <= {
        "libc",
        "libm",
        "libdl",
        "libpthread",
        "librt",
    }
    conda = BUILD / "tarball/conda"
    [old] = conda.glob("*-conda-linux-gnu/sysroot/lib64")
    run(conda / "bin/patchelf", "--set-interpreter", old / "ld-2.28.so", program)
    env = {"LD_LIBRARY_PATH": old}
    check(program, env=env)
    kiln("burn", "-cstream,100000", "-d", "0.2", program=program, env=env)
    reasons = {
        one["backend"]: one["reason"]
        for one in record("devices", program=program, env=env).one("run")["unavailable"]
    }
    assert "does not load" not in reasons.get("cuda", "")
