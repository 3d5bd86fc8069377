#include "inspect/drawing.h"
#include "message.h"
#include "settings.h"

static int fail_absent(UnfleckError *error) {
    return fail(error, "this build cannot draw pictures; build it with cairo and zimg");
}

int png_check(const char *path, bool overwrite, const Input *input, UnfleckError *error) {
    (void)path, (void)overwrite, (void)input;
    return fail_absent(error);
}

int save_plot(const Survey *survey, const char *path, bool overwrite, UnfleckError *error) {
    return png_check(path, overwrite, survey->input, error);
}

int run_compare(const Settings *settings, UnfleckError *error) {
    (void)settings;
    return fail_absent(error);
}
