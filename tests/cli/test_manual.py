import re
import subprocess

from harness import ROOT

PAGES = [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]


def test_the_readmes_commands_run(tmp_path):
    (tmp_path / "run.sh").symlink_to(ROOT / "run.sh")
    blocks = re.findall("```sh\n(.*?)```", PAGES[0].read_text(), re.S)
    lines = [line for line in "".join(blocks).splitlines() if not line.startswith("./test.sh")]
    assert len(lines) > 3
    for line in lines:
        done = subprocess.run(line, shell=True, cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, f"{line}\n{done.stdout}\n{done.stderr}"


def test_links_lead_somewhere():
    for page in PAGES:
        for path, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / path if path else page
            assert target.exists(), f"{page.name}: {path}"
            assert not anchor or f"# {anchor.replace('-', ' ')}\n" in target.read_text().lower()
