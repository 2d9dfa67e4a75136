/* A program that uses every device that ggml lists, as llama.cpp does. */
#include "ggml.h"

int main(void)
{
    ggml_backend_load_all();
    for (size_t i = 0; i < ggml_backend_reg_count(); i++) {
        struct backend *backend = ggml_backend_reg_get(i);
        for (size_t k = 0; k < ggml_backend_reg_dev_count(backend); k++) {
            backend->devices[k].before_multiply(&backend->devices[k]);
            printf("computed on %s\n", backend->devices[k].name);
        }
    }
    puts("finished");
    return 0;
}
