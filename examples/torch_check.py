"""For gpuvet's --check: fails unless PyTorch multiplies correctly on the GPU that it is shown."""

import torch  # type: ignore[import-not-found]

a, b = torch.randn(256, 256), torch.randn(256, 256)
# ROCm builds call their GPUs "cuda" too. The tolerance allows for TF32.
torch.testing.assert_close((a.cuda() @ b.cuda()).cpu(), a @ b, rtol=1e-2, atol=0.1)
