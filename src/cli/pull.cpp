#include <nlohmann/json.hpp>

#include "api/sized_model.h"
#include "cli/commands.h"
#include "cli/terminal.h"

namespace sluice::cli {

int pull(const Arguments& arguments) {
  ModelFiles files(arguments.model, arguments.options, /*refresh=*/true);
  const std::string path = files.pull(SizedModel(files, arguments.options).graph());
  arguments.json ? print_json({{"path", path}}) : print(path + "\n");
  return 0;
}

}  // namespace sluice::cli
