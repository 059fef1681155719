#include "json.hpp"

#include <boost/json/basic_parser_impl.hpp>
#include <plugbay/json.hpp>
#include <vector>

namespace lua {
namespace {

using plugbay::Error;
using plugbay::Status;

constexpr const char* list_mark = "json.list";
constexpr std::size_t largest_text = 64U << 20U;

// Builds the value on the stack as it is read.
struct Reader {
  using Code = boost::json::error_code;
  using Text = boost::json::string_view;

  static constexpr std::size_t max_object_size = SIZE_MAX;
  static constexpr std::size_t max_array_size = SIZE_MAX;
  static constexpr std::size_t max_key_size = SIZE_MAX;
  static constexpr std::size_t max_string_size = SIZE_MAX;

  lua_State* state;
  std::string parts = {};
  std::vector<lua_Integer> lengths = {};  // of each open list, and -1 for an object

  explicit Reader(lua_State* target) : state(target) {}

  bool store() {
    if (lengths.empty()) return true;
    lengths.back() < 0 ? lua_rawset(state, -3) : lua_rawseti(state, -2, ++lengths.back());
    return true;
  }
  bool open(lua_Integer length) {
    luaL_checkstack(state, 8, nullptr);
    lua_newtable(state);
    if (length == 0) mark_as_list(state, -1);
    lengths.push_back(length);
    return true;
  }
  bool close() {
    lengths.pop_back();
    return store();
  }
  bool add(Text part) {
    parts += part;
    return true;
  }
  std::string whole(Text last) { return std::exchange(parts, {}).append(last); }

  bool on_object_begin(Code&) { return open(-1); }
  bool on_array_begin(Code&) { return open(0); }
  bool on_object_end(std::size_t, Code&) { return close(); }
  bool on_array_end(std::size_t, Code&) { return close(); }
  bool on_key_part(Text part, std::size_t, Code&) { return add(part); }
  bool on_string_part(Text part, std::size_t, Code&) { return add(part); }
  bool on_number_part(Text part, Code&) { return add(part); }
  bool on_key(Text last, std::size_t, Code&) {
    push(state, whole(last));
    return true;
  }
  bool on_string(Text last, std::size_t size, Code& code) {
    return on_key(last, size, code) && store();
  }
  // Lua reads the digits itself, since Boost's doubles can be off in their last place.
  bool on_number(Text last) {
    if (lua_stringtonumber(state, whole(last).c_str()) == 0)
      throw Error(Status::invalid, "the JSON holds a number that Lua cannot read");
    return store();
  }
  bool on_int64(std::int64_t, Text last, Code&) { return on_number(last); }
  bool on_uint64(std::uint64_t, Text last, Code&) { return on_number(last); }
  bool on_double(double, Text last, Code&) { return on_number(last); }
  bool on_bool(bool value, Code&) {
    lua_pushboolean(state, value ? 1 : 0);
    return store();
  }
  bool on_null(Code&) {
    lua_pushlightuserdata(state, nullptr);
    return store();
  }
  static bool on_document_begin(Code&) { return true; }
  static bool on_document_end(Code&) { return true; }
  static bool on_comment_part(Text, Code&) { return true; }
  static bool on_comment(Text, Code&) { return true; }
};

void write_json(lua_State* state, std::string& out, std::size_t depth);

// Takes the table on top.
void write_table(lua_State* state, std::string& out, std::size_t depth) {
  if (depth > plugbay::max_json_depth)
    throw Error(Status::invalid, "the table holds itself, or nests more than 64 levels");
  const lua_Integer count = push_sorted_keys(state, -1);
  const bool is_list =
      count > 0 ? lua_rawgeti(state, -1, 1) == LUA_TNUMBER : is_marked_as_list(state, -2);
  lua_pop(state, count > 0 ? 1 : 0);
  out += is_list ? '[' : '{';
  for (lua_Integer place = 1; place <= count; ++place) {
    if (place > 1) out += ',';
    const int type = lua_rawgeti(state, -1, place);
    if (is_list ? type != LUA_TNUMBER || lua_tointeger(state, -1) != place : type != LUA_TSTRING)
      throw Error(Status::invalid, "JSON needs a table's keys to be texts, or 1, 2, 3 and so on");
    if (!is_list) out += boost::json::serialize(text_at(state, -1)) + ':';
    lua_rawget(state, -3);
    write_json(state, out, depth);
  }
  out += is_list ? ']' : '}';
  lua_pop(state, 1);
}

// Pops the value on top.
void write_json(lua_State* state, std::string& out, std::size_t depth) {
  switch (lua_type(state, -1)) {
    case LUA_TTABLE:
      write_table(state, out, depth + 1);
      break;
    case LUA_TSTRING:
      out += boost::json::serialize(text_at(state, -1));
      break;
    case LUA_TNUMBER:
      out += lua_isinteger(state, -1) != 0 ? std::to_string(lua_tointeger(state, -1))
                                           : plugbay::to_text(lua_tonumber(state, -1));
      break;
    case LUA_TBOOLEAN:
      out += lua_toboolean(state, -1) != 0 ? "true" : "false";
      break;
    case LUA_TNIL:
    case LUA_TLIGHTUSERDATA:
      out += "null";
      break;
    default:
      throw Error(Status::invalid, std::string("JSON cannot hold a ") + luaL_typename(state, -1));
  }
  // A table may be listed many times over, and this text is not on the script's account.
  if (out.size() > largest_text) throw Error(Status::too_large, "the JSON is larger than 64 MiB");
  lua_pop(state, 1);
}

int json_encode(lua_State* state) {
  luaL_checkany(state, 1);
  push(state, to_json(state, 1));
  return 1;
}

int json_decode(lua_State* state) {
  push_json(state, text_at(state, 1));
  return 1;
}

int json_list(lua_State* state) {
  if (lua_isnone(state, 1)) lua_newtable(state);
  luaL_checktype(state, 1, LUA_TTABLE);
  lua_settop(state, 1);
  mark_as_list(state, 1);
  return 1;
}

}  // namespace

std::string to_json(lua_State* state, int index) {
  std::string text;
  lua_pushvalue(state, index);
  write_json(state, text, 0);
  return text;
}

void push_json(lua_State* state, std::string_view text) {
  boost::json::parse_options options;
  options.max_depth = plugbay::max_json_depth;
  boost::json::basic_parser<Reader> parser(options, state);
  boost::json::error_code error;
  const std::size_t used = parser.write_some(false, text.data(), text.size(), error);
  if (!error && used == text.size()) return;
  throw Error(Status::invalid, "not valid JSON at byte " + std::to_string(used + 1) + ": " +
                                   (error ? error.message() : "there is more after its end"));
}

bool is_marked_as_list(lua_State* state, int index) {
  if (lua_getmetatable(state, index) == 0) return false;
  luaL_getmetatable(state, list_mark);
  const bool is_marked = lua_rawequal(state, -1, -2) != 0;
  lua_pop(state, 2);
  return is_marked;
}

void mark_as_list(lua_State* state, int index) {
  index = lua_absindex(state, index);
  luaL_newmetatable(state, list_mark);
  lua_setmetatable(state, index);
}

void push_json_library(lua_State* state) {
  static constexpr luaL_Reg functions[] = {{"encode", native<json_encode>},
                                           {"decode", native<json_decode>},
                                           {"list", native<json_list>},
                                           {nullptr, nullptr}};
  luaL_newlib(state, functions);
  lua_pushlightuserdata(state, nullptr);
  lua_setfield(state, -2, "null");
}

}  // namespace lua
