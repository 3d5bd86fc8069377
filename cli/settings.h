// The commands, their flags, and what a command line asks for.
#ifndef CLI_SETTINGS_H
#define CLI_SETTINGS_H

#include "output.h"

typedef struct Settings Settings;

typedef struct Command {
    const char *name;
    const char *synopsis, *summary;
    unsigned groups; // The flags that it takes: FlagGroup bits.
    UnfleckAlgorithm algorithm;
    int (*run)(const Settings *settings, UnfleckError *error);
} Command;

typedef enum FlagGroup {
    FLAGS_GENERAL = 1 << 0,
    FLAGS_LIBRARY = 1 << 1, // The options of the algorithm.
    FLAGS_INPUT = 1 << 2,
    FLAGS_RANGE = 1 << 3,
    FLAGS_FILE = 1 << 4, // For any command that writes a file.
    FLAGS_DENOISE = 1 << 5,
    FLAGS_ALGORITHM = 1 << 6, // For a command that runs either.
    FLAGS_OPERAND = 1 << 7,   // One word that is no flag.
    FLAGS_ANALYZE = 1 << 8,
    FLAGS_COMPARE = 1 << 9,
} FlagGroup;

struct Settings {
    const Command *command; // NULL if none was named.
    const char *operand, *algorithm;
    UnfleckOptions options;
    InputSettings input;
    OutputSettings output;
    const char *scenes;
    int64_t start, end;
    bool progress, quiet, help, version;
    const char *grain_table, *plot, *crop, *strengths;
    bool single_grain, json, motion;
    int64_t frame, zoom;
    double gain;
};

// A flag of the command's own, or an option of the library's.
typedef struct Flag {
    UnfleckOption about;
    FlagGroup group;
    char letter;
    const char *placeholder;      // For its value; "FILE" gets file names completed.
    size_t offset;                // In Settings: a bool, an int64_t, a double or a string.
    const UnfleckOption *library; // NULL for the command's own.
} Flag;

// Ends with a NULL name.
extern const Command commands[];

// Gives the flags in `groups` in turn from index 0, and false after the last.
bool flag_at(unsigned groups, UnfleckAlgorithm algorithm, int index, Flag *flag);

// Reads the environment, then the arguments. The settings point into both.
int settings_parse(Settings *settings, int count, char **arguments, UnfleckError *error);

int run_denoise(const Settings *settings, UnfleckError *error);
int run_analyze(const Settings *settings, UnfleckError *error);
int run_compare(const Settings *settings, UnfleckError *error);
int run_list_devices(const Settings *settings, UnfleckError *error);
int run_manual(const Settings *settings, UnfleckError *error);

#endif
