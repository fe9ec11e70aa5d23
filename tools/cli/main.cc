#include <CLI/CLI.hpp>
#include <cstdio>

#include "ir/core/error.h"
#include "tools/cli/command.h"

namespace pirlift {
namespace {

constexpr int kBlocked = 1;
constexpr int kBadInput = 2;

void AddFlag(CLI::App& app, const Flag& flag) {
  const auto add = [&]<class T>(T* target) {
    if constexpr (std::is_same_v<T, bool>) {
      return app.add_flag(flag.names, *target, flag.help);
    } else if constexpr (std::is_same_v<T, int64_t>) {
      return app.add_option(flag.names, *target, flag.help)
          ->transform(CLI::AsSizeValue(/*kb_is_1000=*/false).description(""))
          ->type_name("SIZE");
    } else {
      return app.add_option(flag.names, *target, flag.help)->allow_extra_args(false);
    }
  };
  std::visit(add, flag.target)->required(flag.required);
}

int Main(int argc, char** argv) {
  CLI::App app("Converts, inspects and runs PaddlePaddle models.", "pirlift");
  app.set_version_flag("--version", "pirlift " PIRLIFT_VERSION);
  app.require_subcommand(1);
  std::map<CLI::App*, std::unique_ptr<Command>> commands;
  for (const CommandEntry& entry : CommandTable::All()) {
    CLI::App* parser = app.add_subcommand(std::string(entry.name), std::string(entry.summary));
    parser->footer(Text("Example: pirlift ", entry.name, ' ', entry.example));
    for (const Flag& flag : (commands[parser] = entry.make())->Flags()) AddFlag(*parser, flag);
  }
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kBadInput;
  }
  const int status = commands.at(app.get_subcommands().at(0))->Run();
  Require(std::fflush(stdout) == 0 && std::ferror(stdout) == 0, "cannot write to standard output");
  return status;
}

}  // namespace

void Print(std::string_view text) { std::fwrite(text.data(), 1, text.size(), stdout); }

}  // namespace pirlift

int main(int argc, char** argv) {
  try {
    return pirlift::Main(argc, argv);
  } catch (const std::exception& error) {
    const bool memory = dynamic_cast<const std::bad_alloc*>(&error) != nullptr;
    std::fprintf(stderr, "pirlift: %s\n", memory ? "out of memory" : error.what());
    const auto* ours = dynamic_cast<const pirlift::Error*>(&error);
    return ours != nullptr && ours->kind() == pirlift::Error::Kind::kBlocked ? pirlift::kBlocked : pirlift::kBadInput;
  }
}
