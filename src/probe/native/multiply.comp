#version 450
// The kernel of kernels.h, for Vulkan.

const uint side = 64;

layout(local_size_x = 64) in;
layout(std430, binding = 0) readonly buffer A { float a[]; };
layout(std430, binding = 1) readonly buffer B { float b[]; };
layout(std430, binding = 2) writeonly buffer Product { float product[]; };

void main()
{
    uint id = gl_GlobalInvocationID.x;
    float sum = 0;
    for (uint k = 0; k < side; k++)
        sum += a[id % side * side + k] * b[id / side * side + k];
    product[id] = sum;
}
