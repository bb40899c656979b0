"""Compares marginlab with its peers, side by side. `--help` lists the options.

The pinned peers go into an environment of their own, which git ignores.
"""

import os
import subprocess
import sys
import venv
from pathlib import Path

HERE = Path(__file__).resolve().parent


def main() -> int:
    """Install the peers, build marginlab, and run the comparison on one thread."""
    python = HERE / ".venv" / "bin" / "python"
    if not python.exists():
        venv.create(HERE / ".venv", with_pip=True)
    requirements = HERE / "requirements.txt"
    subprocess.run([python, "-m", "pip", "install", "--quiet", "-r", requirements], check=True)
    subprocess.run(["cargo", "build", "--release", "--workspace"], cwd=HERE, check=True)

    # Settings that hold OpenBLAS to an old processor would slow the peers.
    environment = {key: value for key, value in os.environ.items() if not key.startswith("OPENBLAS_")}
    for library in ("OMP", "OPENBLAS", "MKL", "RAYON"):
        environment[f"{library}_NUM_THREADS"] = "1"
    environment |= {"PYTHONPATH": str(HERE), "PYTHONWARNINGS": "ignore"}
    return subprocess.run(
        [python, "-m", "comparison", *sys.argv[1:]], env=environment, check=False
    ).returncode


if __name__ == "__main__":
    sys.exit(main())
