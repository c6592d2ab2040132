"""`fill_masks` and `apply_mask` on torch tensors."""

import subprocess
import sys

import numpy as np
import pytest
import torch
from glrmask import Grammar, Vocab, apply_mask, fill_masks

DEVICES = ["cpu", *["cuda"] * torch.cuda.is_available()]


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16, torch.float32, torch.float64])
@pytest.mark.parametrize("width", [31, 150, 160, 200])
@pytest.mark.parametrize("has_gradient", [False, True])
def test_forbidden_logits_become_minus_infinity(device, dtype, width, has_gradient):
    """Logits with a gradient take the path of those on an accelerator."""
    bitmask = np.random.default_rng(width).integers(-(2**31), 2**31, (3, 5), np.int32)
    bits = np.unpackbits(bitmask.view(np.uint8), axis=1, count=width, bitorder="little")
    before = torch.linspace(-9, 9, 6 * width, dtype=dtype, device=device).view(3, 2, width)
    expected = before.clone()
    expected[:, -1][torch.from_numpy(bits == 0)] = -torch.inf
    before.requires_grad_(has_gradient)
    for mask in bitmask, torch.from_numpy(bitmask).to(device):
        batch, rows = before.clone(), before.clone()
        apply_mask(batch[:, -1], mask)
        apply_mask(rows[0, -1], mask[0])
        apply_mask(rows[1, -1], mask[1:2])
        apply_mask(rows[2:, -1], mask[2])
        assert torch.equal(batch, expected)
        assert torch.equal(rows, expected)


def test_a_batch_is_filled_in_a_tensor():
    state = Grammar.from_regex("b").compile(Vocab.from_dict({b"a": 0, b"b": 33})).start()
    bitmask = torch.full((3, 2), 7, dtype=torch.int32)
    fill_masks([state, None], bitmask)
    assert bitmask.tolist() == [[0, 2], [-1, -1], [7, 7]]
    with pytest.raises(ValueError, match="must be on the CPU, not on meta"):
        fill_masks([state], bitmask.to("meta"))
    with pytest.raises(TypeError, match="must be int32, not int64"):
        fill_masks([state], bitmask.long())
    with pytest.raises(TypeError, match="floats of 16 bits or more, not int32"):
        apply_mask(bitmask, bitmask)


def test_arrays_do_not_import_torch():
    script = """import sys, glrmask, numpy
glrmask.apply_mask(numpy.ones(4), numpy.ones(1, "i4"))
sys.exit("torch" in sys.modules)"""
    subprocess.run([sys.executable, "-c", script], check=True)
