"""Trains a small Linear Recurrent Unit (Orvieto et al., 2023) to delay a signal, in PyTorch.

Its state is complex: h[t] = decay * h[t - 1] + B u[t], and y[t] = Re(C h[t]). The same model is
trained with a loop over time in place of the scan, and the two must agree.
"""

import copy
from collections.abc import Callable

import ksscan
import torch
from torch import Tensor, nn

Recurrence = Callable[[Tensor, Tensor], Tensor]


def by_scan(decay: Tensor, inputs: Tensor) -> Tensor:
    return ksscan.recurrence(decay, inputs, dim=1)


def by_loop(decay: Tensor, inputs: Tensor) -> Tensor:
    states = [inputs[:, 0]]
    for t in range(1, inputs.shape[1]):
        states.append(decay * states[-1] + inputs[:, t])
    return torch.stack(states, dim=1)


class LRU(nn.Module):
    def __init__(self, channels: int, states: int) -> None:
        super().__init__()
        radius = torch.empty(states).uniform_(0.5, 0.95)
        self.log_rate = nn.Parameter(radius.log().neg().log())  # keeps |decay| under 1
        self.phase = nn.Parameter(torch.rand(states) * torch.pi)
        self.b = nn.Parameter(torch.randn(channels, states, dtype=torch.cfloat) / channels**0.5)
        self.c = nn.Parameter(torch.randn(states, channels, dtype=torch.cfloat) / states**0.5)

    def forward(self, u: Tensor, recurrence: Recurrence) -> Tensor:
        decay = torch.exp(torch.complex(-self.log_rate.exp(), self.phase))
        gain = (1 - decay.abs() ** 2).sqrt()
        h = recurrence(decay, u.to(torch.cfloat) @ (self.b * gain))  # batch, time, state
        return (h @ self.c).real


def train(model: LRU, recurrence: Recurrence, u: Tensor) -> Tensor:
    """Returns the loss at each step."""
    optimiser, losses = torch.optim.SGD(model.parameters(), lr=0.5), []
    for _ in range(30):
        loss = nn.functional.mse_loss(model(u, recurrence)[:, 2:], u[:, :-2])
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        losses.append(loss.detach())
    return torch.stack(losses)


def main() -> None:
    torch.manual_seed(0)
    device = "cuda" if torch.cuda.is_available() else "cpu"
    model, u = LRU(channels=4, states=32).to(device), torch.randn(8, 100, 4, device=device)
    twin = copy.deepcopy(model)
    losses = train(model, by_scan, u)
    torch.testing.assert_close(losses, train(twin, by_loop, u), rtol=1e-3, atol=0)
    torch.testing.assert_close(model.state_dict(), twin.state_dict(), rtol=1e-3, atol=1e-4)
    assert losses[-1] < losses[0] / 2
    print(f"The loss fell from {losses[0]:.3f} to {losses[-1]:.3f}, as it does with a loop.")


if __name__ == "__main__":
    main()
