/* The public function. */
#include "doctor.h"
#include "rocload_explain.h"
#include "rocload_gpu.h"
#include "writer.h"

/* A folder that is generated without the GPU check has no such header. */
static void examine_code_if_generated(rocload_doctor *doctor)
{
#ifdef ROCLOAD_GPU_H
    rocload_code_query query = {NULL, 0, NULL, rocload_get_recorded()};

    rocload_examine_code(doctor, &query);
#else
    doctor->code_problem = "this program was generated without --gpu-check";
#endif
}

size_t rocload_report(const char *name, const rocload_options *options, char *text, size_t size)
{
    rocload_doctor *doctor =
        rocload_doctor_new(rocload_get_table(), name, options, ROCLOAD_THIS_PROCESS);
    rocload_output out = rocload_begin_output(text, size);

    if (!doctor) {
        rocload_put(&out, "error: there is no memory for a report\n");
        return out.length;
    }
    rocload_os_hold_forks();
    rocload_examine(doctor);
    examine_code_if_generated(doctor);
    rocload_os_release_forks();
    out.length = rocload_doctor_text(doctor, text, size);
    rocload_doctor_free(doctor);
    return out.length;
}
