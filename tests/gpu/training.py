"""A training step: a six-layer transformer in bfloat16, with AdamW."""

import time

import torch

WIDTH, SEQUENCE, BATCH = 1024, 512, 16

layer = torch.nn.TransformerEncoderLayer(WIDTH, 16, 4 * WIDTH, batch_first=True, device="cuda", dtype=torch.bfloat16)
model = torch.nn.TransformerEncoder(layer, 6)
optimiser = torch.optim.AdamW(model.parameters(), lr=0)
batch = torch.randn(BATCH, SEQUENCE, WIDTH, device="cuda", dtype=torch.bfloat16)


def seconds_per_step(seconds):
    start, steps = time.monotonic(), 0
    while time.monotonic() - start < seconds:
        optimiser.zero_grad()
        loss = model(batch).square().mean()
        loss.backward()
        optimiser.step()
        loss.item()
        steps += 1
    return (time.monotonic() - start) / steps
