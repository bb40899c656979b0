"""Compares marginlab with its peers, side by side. `--help` lists the options.

The pinned peers go into an environment of their own, which git ignores.
"""

import os
import subprocess
import sys
import venv
from pathlib import Path

HERE = Path(__file__).resolve().parent
MATURIN = "maturin==1.17.3"


def main() -> int:
    """Install the peers and marginlab, and run the comparison."""
    python = HERE / ".venv" / "bin" / "python"
    if not python.exists():
        venv.create(HERE / ".venv", with_pip=True)
    install = [str(python), "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    subprocess.run([*install, "-r", HERE / "requirements.txt", MATURIN], check=True)
    # Without isolation the interpreter's path stays the same, so cargo does not build pyo3 again.
    tools = os.environ | {"PATH": f"{python.parent}{os.pathsep}{os.environ['PATH']}"}
    subprocess.run([*install, "--no-build-isolation", HERE.parent], env=tools, check=True)
    subprocess.run(
        ["cargo", "build", "--release", "--locked", "--workspace", "--bin", "measure"],
        cwd=HERE.parent,
        check=True,
    )

    # Settings that hold OpenBLAS to an old processor would slow the peers.
    environment = {key: value for key, value in os.environ.items() if not key.startswith("OPENBLAS_")}
    # Where the peers get all cores, they have a process on each.
    for library in ("OMP", "OPENBLAS", "MKL"):
        environment[f"{library}_NUM_THREADS"] = "1"
    environment |= {"PYTHONPATH": str(HERE), "PYTHONWARNINGS": "ignore"}
    return subprocess.run(
        [python, "-m", "comparison", *sys.argv[1:]], env=environment, check=False
    ).returncode


if __name__ == "__main__":
    sys.exit(main())
