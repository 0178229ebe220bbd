#!/bin/bash
#SBATCH --nodes=4
export NCCL_IB_DISABLE=true
export NCCL_SOCKET_IFNAM=eth0
srun python train.py
