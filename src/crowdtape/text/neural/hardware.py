"""Puts a model on the quickest device, in the quickest type."""

import torch


def best_device() -> torch.device:
    """A GPU where there is one, else the processor."""
    return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")


def batch_tokens(device: torch.device) -> int:
    """The size of a batch: a processor wants it to fit its cache, and a GPU wants it large."""
    return 512 * torch.get_num_threads() if device.type == "cpu" else 16384


def has_bfloat16(device: torch.device) -> bool:
    """Whether the hardware multiplies in bfloat16 itself. Emulated, it is slower than float32."""
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    abilities = torch.cpu.get_capabilities() if device.type == "cpu" else {}
    return any(abilities.get(name) for name in ("avx512_bf16", "amx_bf16"))


def place(model: torch.nn.Module, device: torch.device, *, bfloat16: bool) -> None:
    """Make `model` ready to predict on `device`, in bfloat16 if that is allowed and native."""
    model.to(device, torch.bfloat16 if bfloat16 and has_bfloat16(device) else torch.float32).eval()
    if device.type == "cpu" and torch.backends.mkldnn.is_available():
        for layer in model.modules():
            if type(layer) is torch.nn.Linear:
                _multiply_with_onednn(layer, batch_tokens(device))


def _multiply_with_onednn(layer: torch.nn.Linear, rows: int) -> None:
    """Lay the weights out once, as torch.compile would, without its compiler or its wait.

    This also takes float32 away from MKL, which runs at half the speed on AMD processors.
    """
    packed = torch.ops.mkldnn._reorder_linear_weight(layer.weight.detach(), rows)

    def forward(input: torch.Tensor) -> torch.Tensor:
        output: torch.Tensor = torch.ops.mkldnn._linear_pointwise(
            input, packed, layer.bias, "none", [], ""
        )
        return output

    layer.forward = forward  # type: ignore[method-assign]
