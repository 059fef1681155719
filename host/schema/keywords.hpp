// What reading a schema and checking against it have in common.
#pragma once

#include <boost/regex.hpp>
#include <map>
#include <plugbay/json.hpp>
#include <string>
#include <string_view>

namespace plugbay::schema {

// A schema's regular expressions, which match by character.
class Patterns {
 public:
  void add(std::string_view pattern);
  bool match(std::string_view pattern, std::string_view text) const;

 private:
  std::map<std::string, boost::wregex, std::less<>> compiled_;
};

// What a "#/..." reference points to, or null.
const Json* resolve(const Json& root, std::string_view reference);

bool is_type_name(std::string_view name);

}  // namespace plugbay::schema
