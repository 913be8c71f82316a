#ifndef CLI_COMMANDS_H
#define CLI_COMMANDS_H

#include "arguments.h"

typedef swm_status command_function(const arguments *call, swm_error *error);

command_function run_command, explain_command, info_command, stages_command, devices_command;

#endif
