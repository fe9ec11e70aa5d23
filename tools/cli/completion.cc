// Completion scripts, made from the same table as the commands' parsers.
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "ir/core/error.h"
#include "ir/core/list.h"
#include "tools/cli/command.h"

namespace pirlift {
namespace {

Strings FlagNames(const CommandEntry& command) {
  Strings names = {"--help"};
  for (const Flag& flag : command.make()->Flags()) {
    if (flag.names.starts_with('-')) names = names + std::vector<std::string>(absl::StrSplit(flag.names, ','));
  }
  return names;
}

struct Words {
  std::string commands = "--help --version";
  std::string cases;  // one for each command, which sets `offered` to its flags
};

Words AllWords() {
  Words words;
  for (const CommandEntry& command : CommandTable::All()) {
    words.commands += Text(' ', command.name);
    words.cases += Text("    ", command.name, ") offered='", absl::StrJoin(FlagNames(command), " "), "' ;;\n");
  }
  return words;
}

constexpr char kBash[] = R"sh(_pirlift() {
  local offered
  case ${COMP_WORDS[1]} in
@cases  esac
  [[ $2 == -* ]] || offered=
  [[ $3 == --device ]] && offered='cpu xpu reference'
  ((COMP_CWORD == 1)) && offered='@commands'
  mapfile -t COMPREPLY < <(compgen -W "$offered" -- "$2")
}
complete -o default -F _pirlift pirlift
)sh";

constexpr char kZsh[] = R"sh(#compdef pirlift
_pirlift() {
  local offered
  case ${words[2]} in
@cases  esac
  [[ $PREFIX == -* ]] || offered=
  [[ ${words[CURRENT-1]} == --device ]] && offered='cpu xpu reference'
  ((CURRENT == 2)) && offered='@commands'
  if [[ -n $offered ]]; then compadd -- ${=offered}; else _files; fi
}
if [[ ${funcstack[1]} == _pirlift ]]; then _pirlift; else compdef _pirlift pirlift; fi
)sh";

class CompletionCommand : public Command {
 public:
  std::vector<Flag> Flags() override { return {{"shell", "bash or zsh", &shell_, true}}; }

  int Run() override {
    Require(shell_ == "bash" || shell_ == "zsh", "there is completion for bash and zsh, not for ", Quoted(shell_));
    const Words words = AllWords();
    Print(
        absl::StrReplaceAll(shell_ == "bash" ? kBash : kZsh, {{"@cases", words.cases}, {"@commands", words.commands}}));
    return 0;
  }

 private:
  std::string shell_;
};

const CommandTable kCommands = {{"completion", "Print a script that completes commands and flags in a shell",
                                 "bash > ~/.local/share/bash-completion/completions/pirlift",
                                 MakeCommand<CompletionCommand>}};

}  // namespace
}  // namespace pirlift
