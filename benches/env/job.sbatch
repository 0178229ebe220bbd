#!/bin/bash
#SBATCH --nodes=4
#SBATCH --gpus-per-node=8
set -euo pipefail

export NCCL_DEBUG=${NCCL_DEBUG:-WARN}
export NCCL_SOCKET_IFNAME=^docker0,lo
export NCCL_IB_TIMEOUT=22
if [ -d /sys/class/infiniband ]; then
    export NCCL_IB_HCA==mlx5_0,mlx5_1
else
    export NCCL_IB_DISABLE=1
fi

MASTER_ADDR=$(scontrol show hostnames "$SLURM_JOB_NODELIST" | head -n 1)
export MASTER_ADDR MASTER_PORT=29500
options=(--epochs 3 --output "runs/$SLURM_JOB_ID")

srun torchrun --nnodes 4 --nproc-per-node 8 \
    --rdzv-backend c10d --rdzv-endpoint "$MASTER_ADDR:$MASTER_PORT" \
    train.py "${options[@]}"
