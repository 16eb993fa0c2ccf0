"""Convolutions that keep the size."""

from torch import nn

Kernel = int | tuple[int, int]


def conv(
    inputs: int, outputs: int, kernel: Kernel, dilation: int = 1, bias: bool = True
) -> nn.Conv2d:
    height, width = (kernel, kernel) if isinstance(kernel, int) else kernel
    padding = (dilation * (height // 2), dilation * (width // 2))
    return nn.Conv2d(inputs, outputs, kernel, padding=padding, dilation=dilation, bias=bias)


class ConvNorm(nn.Sequential):
    """A convolution and BatchNorm, then a ReLU if `relu`."""

    def __init__(
        self,
        inputs: int,
        outputs: int,
        kernel: Kernel = 3,
        dilation: int = 1,
        relu: bool = False,
        bias: bool = False,
    ) -> None:
        super().__init__()
        self.conv = conv(inputs, outputs, kernel, dilation, bias)
        self.bn = nn.BatchNorm2d(outputs)
        if relu:
            self.relu = nn.ReLU(inplace=True)


def conv_relu(
    inputs: int, outputs: int, kernel: Kernel = 3, dilation: int = 1, bias: bool = False
) -> ConvNorm:
    return ConvNorm(inputs, outputs, kernel, dilation, relu=True, bias=bias)


def double_conv(inputs: int, width: int) -> nn.Sequential:
    return nn.Sequential(conv_relu(inputs, width), conv_relu(width, width))
