#include "app/commands/command_line.hpp"

int main(int count, char** arguments) {
  return static_cast<int>(volley::run_command_line(count, arguments));
}
