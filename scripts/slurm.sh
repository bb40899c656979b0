#!/usr/bin/env bash
# Submits a sweep as a Slurm job array, and a job that merges the shards once all have ended.
#
#   slurm.sh PROGRAM [SHARDS] [SBATCH_OPTION…] [-- SWEEP_ARGUMENT…]

# No `set -u`: before bash 4.4, it makes an empty array an error.
set -eo pipefail

program=("$(realpath "$1")")
if [[ $1 == *.py ]]; then
    program=("$(command -v python3)" "${program[@]}")
fi
shift
shards=8
if [[ $1 =~ ^[1-9][0-9]*$ ]]; then
    shards=$1
    shift
fi
options=()
while (($#)) && [[ $1 != -- ]]; do
    if [[ $1 == --array* || $1 == -a* ]]; then
        echo "error: the array is set by the number of shards, as in: just slurm 16 --time=10" >&2
        exit 1
    fi
    options+=("$1")
    shift
done
shift $(($# > 0))

# The merge must use what the shards computed. Timed experiments are left to it, and it computes
# them afresh all the same, since a fresh shard empties their cache.
merge_arguments=()
for argument; do
    [[ $argument == --fresh ]] || merge_arguments+=("$argument")
done

# A mistake in an experiment file is found here, and not in the queue.
"${program[@]}" sweep --dry-run "$@" >&2

# The words reach the job as arguments, so no shell reads them again.
array=$(sbatch --parsable --job-name=marginlab "${options[@]}" --array="0-$((shards - 1))" \
    /dev/stdin "$shards" "${program[@]}" sweep "$@" <<'JOB'
#!/bin/sh
shards=$1
shift
exec "$@" --shard "$SLURM_ARRAY_TASK_ID/$shards"
JOB
)
# A job's id is known only on its own cluster, which sbatch names after a semicolon.
where=
if [[ $array == *\;* ]]; then
    options+=("--clusters=${array#*;}")
    where=", on cluster ${array#*;}"
fi
array=${array%%;*}

# It runs however the shards ended, and computes whatever they left undone.
merge=$(sbatch --parsable --job-name=marginlab-merge "${options[@]}" --dependency="afterany:$array" \
    /dev/stdin "${program[@]}" sweep "${merge_arguments[@]}" <<'JOB'
#!/bin/sh
exec "$@"
JOB
)
echo "array $array, merge ${merge%%;*}$where"
