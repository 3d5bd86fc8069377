#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "message.h"
#include "settings.h"
#include "usage/usage.h"

enum { EXIT_USAGE = 2 };

static int run(const Settings *settings, UnfleckError *error) {
    if (settings->version)
        printf("unfleck %s\n", unfleck_version());
    else if (settings->help)
        print_help(stdout, settings->command);
    else if (settings->command->run(settings, error))
        return FAILED;
    if (fflush(stdout) || ferror(stdout))
        return fail(error, "cannot write to standard output: %s", strerror(errno));
    return 0;
}

int main(int argc, char **argv) {
    system_init();
    Settings settings;
    UnfleckError error;
    if (settings_parse(&settings, argc, argv, &error)) {
        say("%s", error.message);
        return EXIT_USAGE;
    }
    if (!settings.command && !settings.help && !settings.version) {
        print_help(stderr, NULL);
        return EXIT_USAGE;
    }
    if (!run(&settings, &error))
        return EXIT_SUCCESS;
    say("%s", error.message);
    if (interrupted()) {
        // A shell stops its loop only if we die of the signal.
        (void)signal(interrupted(), SIG_DFL);
        (void)raise(interrupted());
    }
    return EXIT_FAILURE;
}
