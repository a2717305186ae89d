"""Does graphage work once installed outside the checkout, in a folder that it cannot write to?

It is installed from a built wheel and from a git URL, each into a new environment that is then
made read-only. An unprivileged user (nobody, if this runs as root) dates a network and writes a
report, twice. Both runs must succeed and agree, and the second must compile nothing, which shows
that numba found a place for its cache. The git URL installs what is committed.

Needs uv and git. --quick tries the wheel only, and borrows this environment's dependencies.
"""

import argparse
import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

PROJECT = Path(__file__).resolve().parents[1]
NOBODY = 65534


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    if done.returncode:
        sys.exit(f"FAILED: {' '.join(map(str, command))}\n{done.stdout}{done.stderr}")
    return done.stdout


def install(source, environment, python, quick):
    run("uv", "venv", "--no-project", "--python", python, environment, cwd=environment.parent)
    target = ["--python", environment / "bin" / "python", "--link-mode", "copy"]
    run("uv", "pip", "install", *target, *["--no-deps"] * quick, source, cwd=environment.parent)
    if quick:
        (packages,) = environment.glob("lib/python*/site-packages")
        (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    run("chmod", "-R", "a+rX,a-w", environment)


def use(environment, home, quick):
    home.mkdir()
    shutil.copy(PROJECT / "examples" / "network.csv", home)
    user = {}
    if os.geteuid() == 0:  # root can write anywhere
        os.chown(home, NOBODY, NOBODY)
        user = {"user": NOBODY, "group": NOBODY, "extra_groups": []}
    variables = {"HOME": str(home), "PATH": os.defpath, "NUMBA_DEBUG_CACHE": "1"}
    options = {"cwd": home, "env": variables, **user}

    script = "import graphage; print(graphage.__file__)"
    assert run(environment / "bin" / "python", "-c", script, **options).startswith(str(environment))
    command = [environment / "bin" / "graphage", "date", "network.csv", "-o", "ranks.csv"]
    command += ["--report", "report.html", *["--method", "degree"] * quick]
    logs, tables = [], []
    for _ in range(2):
        logs.append(run(*command, **options))
        tables.append((home / "ranks.csv").read_text())
    report = (home / "report.html").read_text(encoding="utf-8")
    return {
        "a row for each edge": len(tables[0].splitlines()) == 1001,
        "the same ranks twice": tables[0] == tables[1],
        "a report with its script and pictures": "setUpReplay" in report and "image/svg" in report,
        "kernels cached in the user's home": f"data saved to '{home}" in logs[0],
        "nothing compiled again": "data loaded" in logs[1] and "data saved" not in logs[1],
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true")
    # Root's own interpreter is often in a folder that others cannot enter.
    python = shutil.which("python3", path=os.defpath) if os.geteuid() == 0 else sys.executable
    parser.add_argument("--python", default=python, help="one that any user may run")
    arguments = parser.parse_args()
    passed = True
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name).resolve()
        folder.chmod(0o755)
        run("uv", "build", "--wheel", "--out-dir", folder, PROJECT)
        sources = {"wheel": next(folder.glob("*.whl")), "git": f"git+{PROJECT.as_uri()}"}
        for kind in ["wheel"] if arguments.quick else sources:
            install(sources[kind], folder / kind, arguments.python, arguments.quick)
            for claim, holds in use(
                folder / kind, folder / f"{kind}-home", arguments.quick
            ).items():
                print(f"{kind:6}{claim:42}{'ok' if holds else 'FAILED'}")
                passed &= holds
    return not passed


if __name__ == "__main__":
    sys.exit(main())
