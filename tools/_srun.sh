#!/usr/bin/env bash
# Reads GPUS, GPUS_PER_NODE, CPUS_PER_TASK and SRUN_ARGS, as OpenMMLab's scripts do.
set -euo pipefail
usage="give a partition, a job name, then a config or a model"
gpus="${GPUS:-8}"
per_node="${GPUS_PER_NODE:-$((gpus < 8 ? gpus : 8))}"
read -ra extra <<<"${SRUN_ARGS:-}"
exec srun --partition "${2:?$usage}" --job-name "${3:?$usage}" --kill-on-bad-exit=1 \
    --gres "gpu:$per_node" --ntasks "$gpus" --ntasks-per-node "$per_node" \
    --cpus-per-task "${CPUS_PER_TASK:-5}" "${extra[@]}" \
    "${PYTHON:-python}" -u "$(dirname "$0")/$1.py" "${4:?$usage}" --launcher slurm "${@:5}"
