"""train.py [profiler|worker]: a few steps of training a small network, inside torch.profiler or a
forked worker if asked."""

import contextlib
import multiprocessing
import sys

import torch


def train():
    model = torch.nn.Sequential(torch.nn.Linear(256, 256), torch.nn.ReLU(), torch.nn.Linear(256, 10)).cuda()
    optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
    inputs, labels = torch.randn(64, 256), torch.randint(10, (64,))
    with torch.profiler.profile() if "profiler" in sys.argv else contextlib.nullcontext():
        for _ in range(20):
            with torch.cuda.nvtx.range("step"):
                loss = torch.nn.functional.cross_entropy(model(inputs.cuda()), labels.cuda())
                optimizer.zero_grad()
                loss.backward()
                optimizer.step()
    print("learnt" if loss.item() < 2.3 else "did not learn")


if "worker" in sys.argv:
    multiprocessing.get_context("fork").Process(target=train).start()
else:
    train()
