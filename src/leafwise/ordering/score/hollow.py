"""The hollow transformer of Sun et al. (2022): output i sees every input but the i-th.

States are [variable, row, width], in which the heads and the readout need no copies.
"""

import math

import torch
from torch import nn
from torch.nn import functional

_LARGEST_LOGIT = 30.0  # of attention, either way; its exponential is safe in float32


class CausalAttention(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.heads = math.gcd(width, 2)
        self.query, self.key, self.value = (nn.Linear(width, width, bias=False) for _ in range(3))

    def forward(self, state: torch.Tensor) -> torch.Tensor:
        """Written out, as torch's attention and softmax are tuned for far longer sequences."""
        count, _, width = state.shape
        normal = functional.layer_norm(state, (width,))
        query, key, value = (
            project(normal).view(count, -1, width // self.heads).transpose(0, 1)
            for project in (self.query, self.key, self.value)
        )
        logits = functional.hardtanh(query @ key.mT, -_LARGEST_LOGIT, _LARGEST_LOGIT)
        weights = logits.exp() * logits.new_ones(count, count).tril()
        attended = weights @ value / weights.sum(dim=-1, keepdim=True)
        return state + attended.transpose(0, 1).reshape(state.shape)


class FeedForward(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.widen, self.narrow = nn.Linear(width, 2 * width), nn.Linear(2 * width, width, False)

    def forward(self, state: torch.Tensor) -> torch.Tensor:
        return state + self.narrow(
            self.widen(functional.layer_norm(state, state.shape[-1:])).relu()
        )


def causal_stack(width: int) -> nn.Module:
    """Two layers. The network that joins the stacks serves as the second one's feed-forward."""
    return nn.Sequential(CausalAttention(width), FeedForward(width), CausalAttention(width))


class HollowTransformer(nn.Module):
    def __init__(self, levels: list[int], width: int, generator: torch.Generator) -> None:
        super().__init__()
        count, most = len(levels), max(levels)
        with torch.device("meta"):  # torch's own initialisation would draw on the global generator
            self.tokens = nn.Parameter(torch.empty(count * most, width))
            self.positions = nn.Parameter(torch.empty(count, width))
            self.time = nn.Sequential(nn.Linear(1, width), nn.GELU(), nn.Linear(width, width))
            self.rightward, self.leftward = causal_stack(width), causal_stack(width)
            self.join = nn.Sequential(nn.Linear(2 * width, 2 * width), nn.ReLU())
            self.readout = nn.Parameter(torch.empty(count, most, 2 * width))
        self.to_empty(device="cpu")
        for name, parameter in self.named_parameters():
            scale = 1.0 if name in ("tokens", "positions") else 0.5 / math.sqrt(parameter.shape[-1])
            nn.init.normal_(parameter, std=scale, generator=generator)
        self.offsets = nn.Buffer(torch.arange(count) * most)
        self.padding = nn.Buffer(torch.arange(most) >= torch.tensor(levels)[:, None])

    def forward(self, codes: torch.Tensor, time: torch.Tensor) -> torch.Tensor:
        """Codes [row, variable] and times [row] -> logits [variable, level, row]."""
        tokens = functional.embedding(codes.T + self.offsets[:, None], self.tokens)
        context = self.time(time[:, None]) + self.positions[:, None]
        # Each stack reads its input shifted by one, so that position i ends just short of xᵢ.
        before = functional.pad(tokens[:-1], (0, 0, 0, 0, 1, 0)) + context
        after = functional.pad(tokens[1:], (0, 0, 0, 0, 0, 1)) + context
        both = torch.cat([self.rightward(before), self.leftward(after.flip(0)).flip(0)], dim=-1)
        logits = (self.join(both) @ self.readout.mT).mT
        return logits.masked_fill(self.padding[..., None], -torch.inf)
