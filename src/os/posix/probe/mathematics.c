/* Only probes compute, and loading glibc's libm would be a tenth of a repeat launch. So the
 * executable has these functions of libm's itself, and each passes its call on. One that is missing
 * here still works, since the linker then takes libm. Other C libraries have no separate libm. */
#include "os/posix/probe/library.h"

#include "os/probe.h"

#ifdef __GLIBC__
#include <dlfcn.h>
#include <stdio.h>
#include <unistd.h>

static void *libm;

void gv_load_mathematics(void)
{
    /* For all to see: a driver may count on its host having it, as every program does. */
    if (!libm) libm = dlopen("libm.so.6", RTLD_LAZY | RTLD_GLOBAL);
    if (libm) return;
    (void)fprintf(stderr, "gpuvet: %s\n", dlerror());
    _exit(127);
}

/* NOLINTBEGIN(bugprone-macro-parentheses): types and lists of parameters can have none */
#define PASS_ON(type, name, parameters, statement)                                                 \
    __attribute__((visibility("hidden"))) type passed_##name parameters __asm__(#name);            \
    type passed_##name parameters                                                                  \
    {                                                                                              \
        static type(*real) parameters;                                                             \
        gv_load_mathematics();                                                                     \
        if (!real) real = (type(*) parameters)gv_library_function(libm, #name);                    \
        statement;                                                                                 \
    }
#define OF_ONE(type, name) PASS_ON(type, name, (type x), return real(x))
#define OF_TWO(type, name) PASS_ON(type, name, (type x, type y), return real(x, y))
/* NOLINTEND(bugprone-macro-parentheses) */

OF_ONE(double, ceil)
OF_ONE(double, cos)
OF_ONE(double, exp)
OF_ONE(double, sin)
OF_ONE(double, sqrt)
OF_ONE(float, expf)
OF_ONE(float, roundf)
OF_ONE(float, sqrtf)
OF_TWO(double, fmax)
OF_TWO(double, fmin)
OF_TWO(double, pow)
PASS_ON(void, sincos, (double x, double *sine, double *cosine), real(x, sine, cosine))

#else
void gv_load_mathematics(void)
{
}
#endif
