#include "record/lines.hpp"

#include "record/encode.hpp"
#include "record/schema.hpp"

namespace kiln {

std::string to_json_line(const Line& line) { return dump(encode_tagged(line, line_types)) + '\n'; }

std::string to_json_line(const Node& node) {
  return dump(encode_tagged(std::variant<Node>(node), std::array{"node"})) + '\n';
}

std::string to_json_line(const Change& change) {
  return dump(encode_tagged(std::variant<Change>(change), std::array{"change"})) + '\n';
}

std::string to_json_line(const Overall& overall) {
  return dump(encode_tagged(std::variant<Overall>(overall), std::array{"summary"})) + '\n';
}

}  // namespace kiln
