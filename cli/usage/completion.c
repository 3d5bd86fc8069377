#include "usage/usage.h"

#include <string.h>

static bool takes_file(const Flag *flag) {
    return flag->placeholder && !strcmp(flag->placeholder, "FILE");
}

static void print_choices(const Flag *flag) {
    for (const char *const *choice = flag->about.choices; choice && *choice; choice++)
        printf("%s%s", choice == flag->about.choices ? "" : " ", *choice);
}

// The first clause, without the characters that either shell would act on inside quotes.
static void print_description(const char *help) {
    for (; *help && !(strchr(".;:", *help) && (!help[1] || help[1] == ' ')); help++)
        if (!strchr("'[]:\\", *help))
            putchar(*help);
}

static void print_bash_command(const Command *command) {
    Flag flag;
    printf("    %s)\n        case $previous in\n", command->name);
    for (int i = 0; command_flag_at(command, i, &flag); i++) {
        if (flag.about.type == UNFLECK_OPTION_SWITCH)
            continue;
        printf("        --%s", flag.about.name);
        if (flag.letter)
            printf("|-%c", flag.letter);
        printf(takes_file(&flag) ? ") return" : ") words='");
        print_choices(&flag);
        printf(takes_file(&flag) ? " ;;\n" : "' ;;\n");
    }
    printf("        *) words='");
    for (int i = 0; command_flag_at(command, i, &flag); i++)
        printf(" --%s", describe_flag(&flag).name);
    printf("' ;;\n        esac ;;\n");
}

void print_bash_completion(void) {
    printf("_unfleck() {\n    local current=$2 previous=$3 word command words='");
    for (const Command *command = commands; command->name; command++)
        printf(" %s", command->name);
    printf(" '\n"
           "    for word in \"${COMP_WORDS[@]:1:COMP_CWORD-1}\"; do\n"
           "        [[ -z $command && $words == *\" $word \"* ]] && command=$word\n"
           "    done\n"
           "    case $command in\n");
    for (const Command *command = commands; command->name; command++)
        print_bash_command(command);
    printf("    esac\n"
           "    COMPREPLY=($(compgen -W \"$words\" -- \"$current\"))\n"
           "}\ncomplete -o default -F _unfleck unfleck\n");
}

static void print_zsh_flag(const Flag *flag) {
    const char *name = describe_flag(flag).name;
    if (flag->letter)
        printf(" \\\n        {-%c,--%s}'[", flag->letter, name);
    else
        printf(" \\\n        '--%s[", name);
    print_description(describe_flag(flag).help);
    putchar(']');
    if (flag->about.type != UNFLECK_OPTION_SWITCH)
        printf(":%s:%s", flag->placeholder, takes_file(flag) ? "_files" : "");
    if (flag->about.choices) {
        putchar('(');
        print_choices(flag);
        putchar(')');
    }
    putchar('\'');
}

void print_zsh_completion(void) {
    printf("#compdef unfleck\n\nif (( CURRENT == 2 )); then\n    _values command");
    for (const Command *command = commands; command->name; command++) {
        printf(" \\\n        '%s[", command->name);
        print_description(command->summary);
        printf("]'");
    }
    printf("\n    return\nfi\nshift words\n(( CURRENT-- ))\ncase $words[1] in\n");
    for (const Command *command = commands; command->name; command++) {
        Flag flag;
        printf("%s)\n    _arguments", command->name);
        for (int i = 0; command_flag_at(command, i, &flag); i++)
            print_zsh_flag(&flag);
        printf(" ;;\n");
    }
    printf("esac\n");
}

static void print_fish_flag(const Command *command, const Flag *flag) {
    const FlagText text = describe_flag(flag);
    printf("complete -c unfleck -n '__fish_seen_subcommand_from %s' -l %s", command->name,
           text.name);
    if (flag->letter)
        printf(" -s %c", flag->letter);
    if (takes_file(flag))
        printf(" -r -F");
    else if (flag->about.type != UNFLECK_OPTION_SWITCH) {
        printf(" -x -a '");
        print_choices(flag);
        putchar('\'');
    }
    printf(" -d '");
    print_description(text.help);
    printf("'\n");
}

void print_fish_completion(void) {
    printf("complete -c unfleck -f\n");
    for (const Command *command = commands; command->name; command++) {
        Flag flag;
        printf("complete -c unfleck -n __fish_use_subcommand -a %s -d '", command->name);
        print_description(command->summary);
        printf("'\n");
        for (int i = 0; command_flag_at(command, i, &flag); i++)
            print_fish_flag(command, &flag);
    }
}
