#include "saved_state.hpp"

#include <bit>
#include <cstdint>
#include <plugbay/error.hpp>
#include <unordered_map>
#include <utility>
#include <vector>

#include "json.hpp"

namespace lua {
namespace {

// Journals hold these, so none may change its meaning. Each value is a tag and a number.
enum class Tag : char {
  boolean = 'b',
  integer = 'i',
  real = 'r',  // its bits
  null = 'n',
  text = 's',     // its size, and then its bytes
  table = 't',    // how many pairs of key and value follow
  list = 'l',     // the same, for a table with JSON's mark
  earlier = 'e',  // which table, counted from 1
};

constexpr std::size_t deepest = 1000;

class StateWriter {
 public:
  StateWriter(lua_State* state, std::string_view name) : state_(state), name_(name) {}

  std::string bytes;

  // Pops the value on top.
  void write() {
    switch (lua_type(state_, -1)) {
      case LUA_TBOOLEAN:
        put(Tag::boolean, static_cast<std::uint64_t>(lua_toboolean(state_, -1)));
        break;
      case LUA_TNUMBER:
        lua_isinteger(state_, -1) != 0
            ? put(Tag::integer, static_cast<std::uint64_t>(lua_tointeger(state_, -1)))
            : put(Tag::real, std::bit_cast<std::uint64_t>(lua_tonumber(state_, -1)));
        break;
      case LUA_TLIGHTUSERDATA:
        put(Tag::null, 0);
        break;
      case LUA_TSTRING:
        put(Tag::text, lua_rawlen(state_, -1));
        bytes += text_at(state_, -1);
        break;
      case LUA_TTABLE:
        write_table();
        break;
      default:
        refuse(std::string("is a ") + luaL_typename(state_, -1));
    }
    lua_pop(state_, 1);
  }

 private:
  // Seven bits to a byte, the lowest first.
  void put(Tag tag, std::uint64_t number) {
    bytes += static_cast<char>(tag);
    for (; number > 0x7fU; number >>= 7U) bytes += static_cast<char>(number | 0x80U);
    bytes += static_cast<char>(number);
  }

  void write_table() {
    const auto [seen, is_new] = tables_.try_emplace(lua_topointer(state_, -1), tables_.size() + 1);
    if (!is_new) return put(Tag::earlier, seen->second);
    if (keys_.size() >= deepest) refuse("nests more than 1000 levels");
    const lua_Integer count = push_sorted_keys(state_, -1);
    const bool is_list = is_marked_as_list(state_, -2);
    if (!is_list && lua_getmetatable(state_, -2) != 0) refuse("has a metatable");
    put(is_list ? Tag::list : Tag::table, static_cast<std::uint64_t>(count));
    for (lua_Integer place = 1; place <= count; ++place) {
      if (lua_rawgeti(state_, -1, place) > LUA_TSTRING)
        refuse(std::string("has a ") + luaL_typename(state_, -1) + " as a key");
      keys_.push_back(lua_gettop(state_));
      lua_pushvalue(state_, -1);
      write();
      lua_pushvalue(state_, -1);
      lua_rawget(state_, -4);
      write();
      keys_.pop_back();
      lua_pop(state_, 1);
    }
    lua_pop(state_, 1);
  }

  [[noreturn]] void refuse(const std::string& why) {
    std::string place(name_);
    for (const int key : keys_) {
      if (place.size() > 200) break;
      place += '.';
      place += luaL_tolstring(state_, key, nullptr);
      lua_pop(state_, 1);
    }
    throw plugbay::Error(plugbay::Status::failed, place + " " + why + ", which cannot be saved");
  }

  lua_State* state_;
  std::string_view name_;
  std::vector<int> keys_;  // where on the stack those are that lead to the value in hand
  std::unordered_map<const void*, std::uint64_t> tables_;
};

class StateReader {
 public:
  // On top of the stack are the outermost table, and an empty one to list those that are read.
  StateReader(lua_State* state, std::string_view& bytes)
      : state_(state), bytes_(bytes), tables_(lua_gettop(state)) {}

  void read(std::size_t depth) {
    const auto tag = static_cast<Tag>(take(1).front());
    const std::uint64_t number = take_number();
    require(depth > 0 || tag == Tag::table || tag == Tag::list);
    switch (tag) {
      case Tag::boolean:
        return lua_pushboolean(state_, number != 0 ? 1 : 0);
      case Tag::integer:
        return lua_pushinteger(state_, static_cast<lua_Integer>(number));
      case Tag::real:
        return lua_pushnumber(state_, std::bit_cast<lua_Number>(number));
      case Tag::null:
        return lua_pushlightuserdata(state_, nullptr);
      case Tag::text:
        return push(state_, take(number));
      case Tag::earlier:
        return require(lua_rawgeti(state_, tables_, static_cast<lua_Integer>(number)) != LUA_TNIL);
      default:
        require((tag == Tag::table || tag == Tag::list) && depth < deepest);
        return read_table(tag, number, depth);
    }
  }

 private:
  static void require(bool condition) {
    if (!condition)
      throw plugbay::Error(plugbay::Status::unsupported, "the state was not saved by a Lua script");
  }

  std::string_view take(std::uint64_t size) {
    require(size <= bytes_.size());
    return std::exchange(bytes_, bytes_.substr(size)).substr(0, size);
  }

  std::uint64_t take_number() {
    std::uint64_t number = 0;
    for (unsigned shift = 0;; shift += 7) {
      require(shift < 64);
      const auto byte = static_cast<std::uint8_t>(take(1).front());
      number |= std::uint64_t{byte & 0x7fU} << shift;
      if (byte <= 0x7fU) return number;
    }
  }

  void read_table(Tag tag, std::uint64_t pairs, std::size_t depth) {
    luaL_checkstack(state_, 8, nullptr);
    depth == 0 ? lua_pushvalue(state_, tables_ - 1) : lua_newtable(state_);
    if (tag == Tag::list) mark_as_list(state_, -1);
    lua_pushvalue(state_, -1);
    lua_rawseti(state_, tables_, ++table_count_);
    for (; pairs > 0; --pairs) {
      read(depth + 1);
      read(depth + 1);
      lua_rawset(state_, -3);
    }
  }

  lua_State* state_;
  std::string_view& bytes_;
  int tables_;
  lua_Integer table_count_ = 0;
};

}  // namespace

std::string to_saved_state(lua_State* state, int index, std::string_view name) {
  StateWriter writer(state, name);
  lua_pushvalue(state, index);
  writer.write();
  return std::move(writer.bytes);
}

void fill_from_saved_state(lua_State* state, std::string_view& bytes) {
  lua_newtable(state);
  StateReader(state, bytes).read(0);
  lua_pop(state, 2);
}

}  // namespace lua
