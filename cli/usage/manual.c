// The manual command: the man page and the reference page in Markdown.
#include "usage/usage.h"

#include <string.h>

#include "message.h"

static const char environment[] =
    "UNFLECK_NAME sets an option of the filter or the device, as in UNFLECK_PRESET=slow or "
    "UNFLECK_TEMPORAL_RADIUS=4. A flag overrides it, and it overrides av-denoise's variable.";
static const char presets[] =
    "A default by preset is given for veryfast, fast, base, slow and veryslow in turn.";

static bool same_flag(const Flag *a, const Flag *b) {
    return a->library == b->library && !strcmp(a->about.name, b->about.name);
}

// Whether the flag is described under an earlier command, which is then given.
static const Command *described_under(const Command *command, const Flag *flag) {
    Flag other;
    for (const Command *earlier = commands; earlier < command; earlier++)
        for (int i = 0; command_flag_at(earlier, i, &other); i++)
            if (same_flag(flag, &other))
                return earlier;
    return NULL;
}

typedef struct Markup {
    void (*command)(const Command *command);
    void (*flag)(const Flag *flag, const FlagText *text, bool first);
    void (*shared)(const char *names);
} Markup;

static void print_commands(const Markup *markup) {
    for (const Command *command = commands; command->name; command++) {
        char shared[4096] = "";
        bool first = true;
        Flag flag;
        markup->command(command);
        for (int i = 0; command_flag_at(command, i, &flag); i++) {
            FlagText text = describe_flag(&flag);
            if (described_under(command, &flag)) {
                append(shared, sizeof(shared), "%s--%s", *shared ? " " : "", text.name);
                continue;
            }
            if (flag.about.variable)
                append(text.help, sizeof(text.help), " Also set by %s.", flag.about.variable);
            if (flag.about.level == UNFLECK_OPTION_IGNORED)
                append(text.help, sizeof(text.help), " So this flag is accepted, with a notice.");
            markup->flag(&flag, &text, first);
            first = false;
        }
        if (*shared)
            markup->shared(shared);
    }
}

static void roff(const char *text) {
    printf("\\&");
    for (; *text; text++)
        printf(*text == '-' ? "\\%c" : "%c", *text);
    putchar('\n');
}

static void roff_command(const Command *command) {
    printf(".SS ");
    char line[256] = "";
    append(line, sizeof(line), "unfleck %s %s", command->name, command->synopsis);
    roff(line);
    roff(command->summary);
}

static void roff_flag(const Flag *flag, const FlagText *text, bool first) {
    (void)flag, (void)first;
    printf(".TP\n.B ");
    roff(text->usage);
    roff(text->help);
    if (*text->values.range)
        printf("Values: %s. Default: %s.\n", text->values.range, text->values.initial);
}

static void roff_shared(const char *names) {
    printf(".PP\nAs above:\n");
    roff(names);
}

static void print_man_page(void) {
    printf(".TH UNFLECK 1 \"\" \"unfleck %s\"\n.ad l\n.nh\n"
           ".SH NAME\nunfleck \\- remove film grain and camera noise from video\n"
           ".SH SYNOPSIS\n.B unfleck\n.I command\n.RI [ flags ]\n"
           ".SH DESCRIPTION\nunfleck measures the noise in a video and removes it, on a GPU or the "
           "CPU. No setting is needed. Flags may stand on either side of the command.\n%s\n"
           ".SH EXAMPLES\n.nf\n",
           unfleck_version(), presets);
    roff("unfleck nl4d -i noisy.mkv -o clean.mkv");
    roff("unfleck nl4d -i noisy.mkv | x264 --demuxer y4m -o clean.264 -");
    printf(".fi\n.SH COMMANDS\n");
    print_commands(&(Markup){roff_command, roff_flag, roff_shared});
    printf(".SH ENVIRONMENT\n");
    roff(environment);
    printf(".SH EXIT STATUS\n0 if the result is whole, 2 for a bad command line, and 1 for any "
           "other failure.\n");
}

static void markdown_command(const Command *command) {
    printf("\n## %s\n\n    unfleck %s %s\n\n%s\n", command->name, command->name, command->synopsis,
           command->summary);
}

static void markdown_flag(const Flag *flag, const FlagText *text, bool first) {
    (void)flag;
    if (first)
        printf("\n| Flag | Values | Default | Effect |\n|---|---|---|---|\n");
    printf("| `%s` | %s | %s | %s |\n", text->usage, text->values.range, text->values.initial,
           text->help);
}

static void markdown_shared(const char *names) {
    printf("\nAs above: `%s`\n", names);
}

static void print_markdown(void) {
    printf("# Commands and options\n\n"
           "<!-- Made by `unfleck manual markdown` from src/options/table.c and cli/settings.c. "
           "-->\n\nThe everyday flags come first. %s\n\n%s\n",
           presets, environment);
    print_commands(&(Markup){markdown_command, markdown_flag, markdown_shared});
}

int run_manual(const Settings *settings, UnfleckError *error) {
    static const struct {
        const char *name;
        void (*print)(void);
    } forms[] = {
        {"man", print_man_page},         {"markdown", print_markdown},
        {"bash", print_bash_completion}, {"zsh", print_zsh_completion},
        {"fish", print_fish_completion},
    };
    for (size_t i = 0; settings->operand && i < sizeof(forms) / sizeof(*forms); i++)
        if (!strcmp(settings->operand, forms[i].name)) {
            forms[i].print();
            return 0;
        }
    return fail(error, "manual needs one of %s", settings->command->synopsis);
}
