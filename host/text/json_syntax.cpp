#include "text/json_syntax.hpp"

#include <fmt/format.h>

#include <boost/json/basic_parser_impl.hpp>
#include <plugbay/json.hpp>

namespace plugbay::text {
namespace {

using boost::json::error_code;
using boost::json::string_view;

struct Discard {
  static constexpr std::size_t max_object_size = SIZE_MAX;
  static constexpr std::size_t max_array_size = SIZE_MAX;
  static constexpr std::size_t max_key_size = SIZE_MAX;
  static constexpr std::size_t max_string_size = SIZE_MAX;

  static bool on_document_begin(error_code&) { return true; }
  static bool on_document_end(error_code&) { return true; }
  static bool on_object_begin(error_code&) { return true; }
  static bool on_object_end(std::size_t, error_code&) { return true; }
  static bool on_array_begin(error_code&) { return true; }
  static bool on_array_end(std::size_t, error_code&) { return true; }
  static bool on_key_part(string_view, std::size_t, error_code&) { return true; }
  static bool on_key(string_view, std::size_t, error_code&) { return true; }
  static bool on_string_part(string_view, std::size_t, error_code&) { return true; }
  static bool on_string(string_view, std::size_t, error_code&) { return true; }
  static bool on_number_part(string_view, error_code&) { return true; }
  static bool on_int64(std::int64_t, string_view, error_code&) { return true; }
  static bool on_uint64(std::uint64_t, string_view, error_code&) { return true; }
  static bool on_bool(bool, error_code&) { return true; }
  static bool on_null(error_code&) { return true; }
  static bool on_comment_part(string_view, error_code&) { return true; }
  static bool on_comment(string_view, error_code&) { return true; }

  // 1e400 would parse as infinity, which cannot be written back.
  static bool on_double(double number, string_view, error_code& error) {
    if (!std::isfinite(number)) error = boost::json::error::exponent_overflow;
    return !error;
  }
};

}  // namespace

std::string json_syntax_error(std::string_view text) {
  boost::json::parse_options options;
  options.max_depth = max_json_depth;
  boost::json::basic_parser<Discard> parser(options);
  error_code error;
  const std::size_t read =
      parser.write_some(false, text.empty() ? "" : text.data(), text.size(), error);
  if (!error && read < text.size()) error = boost::json::error::extra_data;
  if (!error) return {};
  if (error == boost::json::error::too_deep) {
    return fmt::format("it nests deeper than the limit of {} levels", max_json_depth);
  }
  return fmt::format("{} at byte {}", error.message(), read + 1);
}

}  // namespace plugbay::text
