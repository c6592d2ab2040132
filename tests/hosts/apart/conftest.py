# MLX would load the system's C++ library first, which may be too old for conda-forge's torch.
import torch  # noqa: F401
