#!/usr/bin/env bash
# Installs the Python package into .venv, checks and tests it, and executes the notebooks. Arguments
# go to pytest.
set -euo pipefail
cd "$(dirname "$0")/.."

[[ -d .venv ]] || "${PYTHON:-python3}" -m venv .venv
PATH=$PWD/.venv/bin:$PATH
# Dependency groups came with pip 25.1.
pip install --quiet 'pip>=25.1'
pip install --quiet --group test
# Without isolation the interpreter's path stays the same, so cargo does not build pyo3 again.
pip install --quiet --no-build-isolation --editable .

ruff format --check crates/marginlab-python examples
ruff check crates/marginlab-python examples
mypy
python -m mypy.stubtest --mypy-config-file pyproject.toml marginlab._marginlab
pytest --quiet "$@"

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cp examples/*.ipynb "$scratch"
jupyter execute "$scratch"/*.ipynb
