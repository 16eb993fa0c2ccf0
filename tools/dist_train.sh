#!/usr/bin/env bash
# Usage: tools/dist_train.sh CONFIG PROCESSES [options of codbench train]
exec "$(dirname "$0")/_torchrun.sh" train "$@"
