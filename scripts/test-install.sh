#!/usr/bin/env bash
# Installs marginlab as users do, outside the checkout, and checks that it reproduces results/.
set -euo pipefail

root=$(git rev-parse --show-toplevel)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$root"
cargo package --locked --no-verify --quiet -p marginlab-core -p marginlab-io -p marginlab \
    --target-dir "$work/package"
cd "$work"
for crate in package/package/*.crate; do tar -xzf "$crate"; done
core=$(echo "$work"/marginlab-core-*)
io=$(echo "$work"/marginlab-io-*)
# All the installs share one build of the dependencies.
export CARGO_TARGET_DIR=$work/target

# The core is usable on its own, without the runner's heavy dependencies.
cargo new --quiet --vcs none user
cargo add --quiet --manifest-path user/Cargo.toml --path "$core"
echo 'fn main() { assert_eq!(marginlab_core::theory::cover_share(3, 2), 1.0); }' > user/src/main.rs
cargo run --quiet --manifest-path user/Cargo.toml
if grep -E '^name = "(polars|plotters)' user/Cargo.lock; then exit 1; fi

cargo install --quiet --locked --root from-git --git "file://$root" marginlab
# The libraries are not in a registry yet, so their packages stand in for them there. A package has
# no build profiles; borrowing the repository's spares a second, fully optimised build of polars.
sed -n '/^\[profile/,$p' "$root/Cargo.toml" > profiles.toml
cargo install --quiet --root from-crates --path marginlab-[0-9]* --config profiles.toml \
    --config "patch.crates-io.marginlab-core.path='$core'" \
    --config "patch.crates-io.marginlab-io.path='$io'"

# The wheel is built from the source distribution, which proves that whole too.
python3 -m venv builder
builder/bin/pip install --quiet build
builder/bin/python -m build --outdir dist "$root" > /dev/null
python3 -m venv from-wheel
from-wheel/bin/pip install --quiet dist/*-cp310-abi3-*.whl
from-wheel/bin/python - <<'PYTHON'
import marginlab
from sklearn.linear_model import LogisticRegression

experiment = {"trials": 3, "data": {"generator": "ball"}, "algorithm": {"kind": ["hard-svm", "logistic"]}}
runs = marginlab.sweep(experiment, learners={"logistic": LogisticRegression()}).runs
assert list(runs.status) == ["optimal", "completed"] * 3, runs.status
PYTHON

for install in from-git from-crates from-wheel; do
    mkdir "$install/lab"
    (cd "$install/lab" && ../bin/marginlab init && ../bin/marginlab sweep) > /dev/null
    # The proof's figures hold no time and no solver's last digits, so they are the same to the byte.
    for figure in "$root"/results/proof-trace/*.png; do
        cmp "$figure" "$install/lab/results/proof-trace/${figure##*/}"
    done
    diff <(cd "$root/results" && ls ./*) <(cd "$install/lab/results" && ls ./*)
    echo "$install: reproduced"
done
