"""Pages as Chromium shows them, and metrics as promtool reads them."""

import json
import re
import shutil
import subprocess

import pytest
from fleet_records import node, scale, write
from harness import ROOT, kiln, needs
from test_compare import run_of

HOSTILE = '<script>document.title="ran"</script><img src=x>"\\\n}\u001b[2J'
PROMTOOL = shutil.which("promtool") or ROOT / "build/tools/prometheus/usr/bin/promtool"
# It is added to a copy of the page, whose own policy forbids scripts.
PROBE = """<script>
const all = (what, root = document) => [...root.querySelectorAll(what)];
const facts = {
  first: document.body.firstElementChild.textContent,
  tags: [...new Set(all("body *").map(e => e.localName))],
  scripts: all("script").length - 1,
  colours: ["color", "backgroundColor"].map(name => getComputedStyle(document.body)[name]),
  figures: all("figure").map(figure => {
    const frame = figure.querySelector("svg").getBoundingClientRect();
    const sticksOut = e => { const box = e.getBoundingClientRect();
      return box.left < frame.left - 2 || box.right > frame.right + 2
        || box.bottom > frame.bottom + 2; };
    return {
      title: figure.querySelector("figcaption").textContent,
      texts: all("text", figure).map(e => e.textContent),
      hovers: all("title", figure).map(e => e.textContent),
      outside: all("text, path, rect", figure).filter(sticksOut).length,
    };
  }),
};
document.documentElement.textContent = escape(JSON.stringify(facts));
</script>"""


def shown(html, folder, *flags):
    assert "default-src 'none'" in html and not re.search(r"\b(nan|inf)\b|https?:", html)
    page = folder / "page.html"
    page.write_text(re.sub("<meta http-equiv[^>]*>", "", html) + PROBE)
    browser = [
        "chromium",
        "--headless",
        "--no-sandbox",
        "--window-size=1280,900",
        "--disable-background-networking",
    ]
    command = [*browser, f"--user-data-dir={folder}/profile", *flags, "--dump-dom", page]
    dom = subprocess.run(command, capture_output=True, text=True, check=True, timeout=60).stdout
    text = re.sub("<[^>]*>", "", dom)
    facts = json.loads(re.sub("%u(....)|%(..)", lambda m: chr(int(m[1] or m[2], 16)), text))
    assert facts["scripts"] == 0 and "img" not in facts["tags"]
    return facts


@needs("chromium")
def test_a_burn_in_light_and_dark(tmp_path):
    lines = node("nid1", samples=60)
    lines[-1:] = [
        {"type": "fault", "device": "cuda:1", "kind": "wrong", "message": HOSTILE, "at": 31},
        {"type": "verdict", "status": "fail"},
    ]
    lines[0]["devices"][0]["name"] = lines[0]["host"] = HOSTILE
    html = kiln("report", write(tmp_path / "run.jsonl", lines), "--format=html").out
    light, dark = (
        shown(html, tmp_path),
        shown(html, tmp_path, "--blink-settings=preferredColorScheme=0"),
    )
    assert light["first"].startswith("FAIL") and "<script>" in light["first"]
    assert light["colours"][1] == "rgb(255, 255, 255)" != dark["colours"][1]
    for figure, axis in zip(
        light["figures"], ["rate (TFLOP/s)", "power (W)", "temperature (°C)"], strict=True
    ):
        assert {axis, "time (s)", "cuda:1: wrong"} <= set(figure["texts"])
        assert len(figure["hovers"]) == 301 and figure["outside"] == 0


@needs("chromium")
def test_benchmarks_have_curves_a_roofline_and_phases(tmp_path):
    names = ["peak", "stream.triad", "blas.dot", "memory.reduce"]
    axes = "-an=1Ki,64Ki -atype=f32 -aimpl=kiln,loop -alayout=row -acopy=no"
    axes += " -abytes=1Mi -astrategy=plain"
    options = ["--device=cpu", "--max-time=0.01", "--no-roofs", "--format=html"]
    figures = shown(kiln("bench", *names, *axes.split(), *options).out, tmp_path)["figures"]
    texts = {figure["title"].split()[0]: set(figure["texts"]) for figure in figures}
    assert {"cpu kiln", "cpu loop", "n (elements)", "rate (FLOP/s)"} <= texts["blas.dot"]
    assert {"intensity (FLOP/B)", "stream.triad"} <= texts["Roofline"]
    assert {"plain, pipelined", "kernel_first"} <= texts["memory.reduce"]
    assert all(figure["outside"] == 0 and figure["hovers"] for figure in figures)


@needs("chromium")
def test_a_fleet_and_a_comparison(tmp_path):
    for i in range(40):
        write(
            tmp_path / f"runs/{i}.jsonl",
            scale(node(f"n{i}"), "cuda:1", "flops_per_second", 0.8 if i == 7 else 1),
        )
    write(tmp_path / "runs/x.jsonl", node(HOSTILE)[:-1])
    facts = shown(kiln("fleet", tmp_path / "runs", "--format=html", status=1).out, tmp_path)
    assert facts["first"] == "FAIL: 41 nodes: 1 slow, 1 unfinished, 39 ok"
    assert {"n7 cuda:1", "rate (TFLOP/s)", "count (devices)"} <= set(facts["figures"][0]["texts"])
    sides = (
        write(tmp_path / "a.jsonl", run_of(1)),
        write(tmp_path / "b.jsonl", run_of(2, lambda n: 1 + (n == 3))),
    )
    facts = shown(kiln("compare", *sides, "--format=html", status=1).out, tmp_path)
    assert facts["first"].startswith("FAIL: 1 slower") and "slower" in facts["figures"][0]["texts"]


@pytest.mark.parametrize("command", ["report", "fleet", "compare", "burn"])
@needs(PROMTOOL)
def test_promtool_accepts_the_metrics(command, tmp_path):
    lines = node(HOSTILE)
    lines[0]["devices"][0]["name"] = lines[-2]["name"] = HOSTILE
    lines[-2]["seconds"] = {"median": 1}
    twice = [write(tmp_path / f"{i}.jsonl", lines) for i in range(2)]
    arguments = ["-cgemm,200", "-d0.1"] if command == "burn" else twice
    text = kiln(command, *arguments, "--format=prometheus").out
    subprocess.run([PROMTOOL, "check", "metrics"], input=text, text=True, check=True)
    series = [line.rsplit(" ", 1)[0] for line in text.splitlines() if not line.startswith("#")]
    assert len(series) == len(set(series)) > 3 and "\u001b" not in text
    if command in ("report", "burn"):
        assert re.search(r'^kiln_verdict\{.*status="pass"\} 1$', text, re.M)
