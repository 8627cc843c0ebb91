"""The hollow transformer of Sun et al. (2022): output i sees every input but the i-th."""

import math

import torch
from torch import nn
from torch.nn import functional


class CausalBlock(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.heads = math.gcd(width, 4)
        self.project, self.merge = nn.Linear(width, 3 * width), nn.Linear(width, width)
        self.mix = nn.Sequential(
            nn.Linear(width, 2 * width), nn.GELU(), nn.Linear(2 * width, width)
        )

    def forward(self, state: torch.Tensor) -> torch.Tensor:
        projected = self.project(functional.layer_norm(state, state.shape[-1:]))
        query, key, value = projected.unflatten(-1, (3, self.heads, -1)).permute(2, 0, 3, 1, 4)
        attended = functional.scaled_dot_product_attention(query, key, value, is_causal=True)
        state = state + self.merge(attended.transpose(1, 2).flatten(2))
        return state + self.mix(functional.layer_norm(state, state.shape[-1:]))


class HollowTransformer(nn.Module):
    def __init__(self, levels: list[int], width: int, generator: torch.Generator) -> None:
        super().__init__()
        count, most = len(levels), max(levels)
        with torch.device("meta"):  # torch's own initialisation would draw on the global generator
            self.tokens = nn.Parameter(torch.empty(count * most, width))
            self.positions = nn.Parameter(torch.empty(count, width))
            self.time = nn.Sequential(nn.Linear(1, width), nn.GELU(), nn.Linear(width, width))
            self.rightward = nn.Sequential(CausalBlock(width), CausalBlock(width))
            self.leftward = nn.Sequential(CausalBlock(width), CausalBlock(width))
            self.join = nn.Sequential(nn.Linear(2 * width, 2 * width), nn.GELU())
            self.readout = nn.Parameter(torch.empty(count, most, 2 * width))
        self.to_empty(device="cpu")
        for name, parameter in self.named_parameters():
            scale = 1.0 if name in ("tokens", "positions") else 0.5 / math.sqrt(parameter.shape[-1])
            nn.init.normal_(parameter, std=scale, generator=generator)
        self.offsets = nn.Buffer(torch.arange(count) * most)
        self.padding = nn.Buffer(torch.arange(most) >= torch.tensor(levels)[:, None])

    def forward(self, codes: torch.Tensor, time: torch.Tensor) -> torch.Tensor:
        """Codes [row, variable] and times [row] -> logits [row, variable, level]."""
        tokens = functional.embedding(codes + self.offsets, self.tokens)
        context = self.time(time[:, None])[:, None] + self.positions
        # Each stack reads its input shifted by one, so that position i ends just short of xᵢ.
        before = functional.pad(tokens[:, :-1], (0, 0, 1, 0)) + context
        after = functional.pad(tokens[:, 1:], (0, 0, 0, 1)) + context
        both = torch.cat([self.rightward(before), self.leftward(after.flip(1)).flip(1)], dim=-1)
        logits = torch.einsum("rvw,vlw->rvl", self.join(both), self.readout)
        return logits.masked_fill(self.padding, -torch.inf)
