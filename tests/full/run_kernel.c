/* Runs an OpenCL kernel that was compiled for the CPU, one thread after another. */
#include <stdio.h>

enum { SIDE = 64, VALUES = SIDE * SIDE };

void multiply(const float *a, const float *b, float *product);

static size_t thread;

/* get_global_id, as the translator spells it. */
size_t _Z13get_global_idj(unsigned dimension)
{
    return dimension ? 0 : thread;
}

int main(void)
{
    /* Small whole numbers, so that every sum is exact. */
    static float a[VALUES], b[VALUES], product[VALUES];
    for (int i = 0; i < VALUES; i++) a[i] = (float)(i % 61), b[i] = (float)(i % 59);
    for (thread = 0; thread < VALUES; thread++) multiply(a, b, product);
    int right = 0;
    for (int column = 0; column < SIDE; column++) {
        for (int row = 0; row < SIDE; row++) {
            float sum = 0;
            for (int k = 0; k < SIDE; k++) sum += a[row * SIDE + k] * b[column * SIDE + k];
            right += product[column * SIDE + row] == sum;
        }
    }
    printf("%d right\n", right);
    return 0;
}
