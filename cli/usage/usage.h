// Help, the manual and shell completions, all from the tables of commands and flags.
#ifndef CLI_USAGE_H
#define CLI_USAGE_H

#include <stdio.h>

#include "settings.h"

// A flag in words.
typedef struct FlagText {
    const char *name; // The spelling that changes the default.
    char usage[96];   // Such as "-i, --input FILE".
    char help[768];   // With its other names.
    UnfleckOptionValues values;
} FlagText;

FlagText describe_flag(const Flag *flag);

// Gives the command's flags in turn from index 0: everyday, then advanced, then ignored ones.
bool command_flag_at(const Command *command, int index, Flag *flag);

// `command` may be NULL.
void print_help(FILE *stream, const Command *command);

void print_bash_completion(void);
void print_zsh_completion(void);
void print_fish_completion(void);

#endif
