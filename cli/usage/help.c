#include "usage/usage.h"

#include <ctype.h>
#include <string.h>

#include "message.h"

enum { PAGE_WIDTH = 80, HELP_COLUMN = 29 };

FlagText describe_flag(const Flag *flag) {
    const UnfleckOption *about = &flag->about;
    FlagText text = {.name = about->negation ? about->negation : about->name};
    if (flag->letter)
        append(text.usage, sizeof(text.usage), "-%c, ", flag->letter);
    append(text.usage, sizeof(text.usage), "--%s", text.name);
    if (about->type != UNFLECK_OPTION_SWITCH)
        append(text.usage, sizeof(text.usage), " %s", flag->placeholder);
    append(text.help, sizeof(text.help), "%s%c%s", about->negation ? "Do not " : "",
           about->negation ? tolower(*about->help) : *about->help, about->help + 1);
    if (about->alias)
        append(text.help, sizeof(text.help), " Also --%s.", about->alias);
    if (flag->library && about->type != UNFLECK_OPTION_SWITCH)
        text.values = unfleck_option_values(flag->library);
    return text;
}

bool command_flag_at(const Command *command, int index, Flag *flag) {
    static const UnfleckOptionLevel order[] = {UNFLECK_OPTION_EVERYDAY, UNFLECK_OPTION_ADVANCED,
                                               UNFLECK_OPTION_IGNORED};
    for (size_t level = 0; level < sizeof(order) / sizeof(*order); level++)
        for (int i = 0; flag_at(command->groups, command->algorithm, i, flag); i++)
            if (flag->about.level == order[level] && index-- == 0)
                return true;
    return false;
}

static void print_entry(FILE *stream, const char *term, const char *text) {
    int column = fprintf(stream, "  %s", term);
    if (column >= HELP_COLUMN - 1)
        column = PAGE_WIDTH;
    for (int length; (length = (int)strcspn(text, " ")); text += length + (text[length] == ' ')) {
        if (column + 1 + length > PAGE_WIDTH) {
            (void)fputc('\n', stream);
            column = 0;
        }
        column += fprintf(stream, "%*s%.*s", column < HELP_COLUMN ? HELP_COLUMN - column : 1, "",
                          length, text);
    }
    (void)fputc('\n', stream);
}

static void print_flags(FILE *stream, const Command *command, bool everyday_only) {
    static const char *const headings[] = {
        [UNFLECK_OPTION_EVERYDAY] = "Everyday flags",
        [UNFLECK_OPTION_ADVANCED] = "More flags",
        [UNFLECK_OPTION_IGNORED] = "Accepted for av-denoise's sake, with no effect",
    };
    const char *heading = NULL;
    Flag flag;
    for (int i = 0; command_flag_at(command, i, &flag); i++) {
        if (everyday_only && flag.about.level != UNFLECK_OPTION_EVERYDAY)
            break;
        if (heading != headings[flag.about.level]) {
            heading = headings[flag.about.level];
            (void)fprintf(stream, "\n%s:\n", heading);
        }
        FlagText text = describe_flag(&flag);
        const UnfleckOptionValues *values = &text.values;
        if (*values->range)
            append(text.help, sizeof(text.help), " (%s; default %s)", values->range,
                   values->initial);
        print_entry(stream, text.usage, text.help);
    }
}

void print_help(FILE *stream, const Command *command) {
    if (command) {
        (void)fprintf(stream, "%s\n\nUsage: unfleck %s %s\n", command->summary, command->name,
                      command->synopsis);
        print_flags(stream, command, false);
        return;
    }
    (void)fputs("unfleck removes film grain and camera noise from video.\n\n"
                "Usage: unfleck COMMAND [FLAGS]\n"
                "       unfleck nl4d -i noisy.mkv -o clean.mkv\n\nCommands:\n",
                stream);
    for (const Command *each = commands; each->name; each++)
        print_entry(stream, each->name, each->summary);
    print_flags(stream, &commands[0], true);
    (void)fputs("\nunfleck COMMAND --help lists all the flags of a command.\n", stream);
}
