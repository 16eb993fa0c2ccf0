#!/usr/bin/env bash
# Usage: tools/slurm_train.sh PARTITION JOB_NAME CONFIG [options of codbench train]
exec "$(dirname "$0")/_srun.sh" train "$@"
