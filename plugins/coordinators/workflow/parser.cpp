#include <cctype>

#include "common/text.hpp"
#include "coordinators/workflow/expression.hpp"

namespace workflow {
namespace {

using Kind = Expression::Kind;

constexpr int most_parts = 200;

bool is_in_name(char c) {
  const auto byte = static_cast<unsigned char>(c);
  return std::isalnum(byte) != 0 || c == '_' || c == '-' || byte >= 0x80;
}

Expression made_of(Kind kind, std::string_view word, Expression first,
                   std::optional<Expression> second = {}) {
  Expression whole{kind, std::string(word)};
  whole.operands.push_back(std::move(first));
  if (second) whole.operands.push_back(std::move(*second));
  return whole;
}

class Parser {
 public:
  explicit Parser(std::string_view text) : text_(text) {}

  Expression whole() {
    Expression all = alternatives();
    if (!rest().empty()) fail("an operator");
    return all;
  }

 private:
  Expression alternatives() {
    Expression left = conjunction();
    while (take_word("or")) left = made_of(Kind::operation, "or", std::move(left), conjunction());
    return left;
  }

  Expression conjunction() {
    Expression left = negation();
    while (take_word("and")) left = made_of(Kind::operation, "and", std::move(left), negation());
    return left;
  }

  Expression negation() {
    count_part();
    if (take_word("not")) return made_of(Kind::operation, "not", negation());
    Expression left = path();
    for (const std::string_view sign : {"==", "!=", "<=", ">=", "<", ">"}) {
      if (take(sign)) return made_of(Kind::operation, sign, std::move(left), path());
    }
    const bool is_negated = take_word("not");
    if (!take_word("in")) return is_negated ? fail("\"in\"") : std::move(left);
    Expression test = made_of(Kind::operation, "in", std::move(left), path());
    return is_negated ? made_of(Kind::operation, "not", std::move(test)) : std::move(test);
  }

  Expression path() {
    const std::string_view start = rest();
    Expression owner = atom();
    while (true) {
      const std::string_view source = start.substr(0, start.size() - rest().size());
      Expression key;
      if (take(".")) {
        key.value = name();
      } else if (take("[")) {
        key = alternatives();
        expect("]");
      } else {
        return owner;
      }
      count_part();
      owner = made_of(Kind::member, common::trimmed(source), std::move(owner), std::move(key));
    }
  }

  Expression atom() {
    if (take("(")) {
      Expression inner = alternatives();
      expect(")");
      return inner;
    }
    const std::string_view ahead = rest();
    if (ahead.starts_with('"') || ahead.starts_with('\'')) {
      const std::size_t end = ahead.find(ahead[0], 1);
      if (end == std::string_view::npos) fail("a text that ends");
      at_ += end + 1;
      return {Kind::literal, {}, Json(ahead.substr(1, end - 1))};
    }
    if (const std::size_t end = std::min(ahead.size(), ahead.find_first_not_of("-.0123456789"));
        end > 0) {
      at_ += end;
      return {Kind::literal, {}, plugbay::parse_json(ahead.substr(0, end))};
    }
    const std::string word = name();
    if (const std::string lowered = common::lower(word);
        lowered == "true" || lowered == "false" || lowered == "null")
      return {Kind::literal, {}, plugbay::parse_json(lowered)};
    if (!take("(")) return {Kind::name, word};
    if (!is_function(word))
      common::refuse(common::quoted(word) +
                     " is no function; there are length, lines, json, lower, trim and number");
    Expression call = made_of(Kind::call, word, alternatives());
    expect(")");
    return call;
  }

  std::string name() {
    const std::string_view ahead = rest();
    const auto size =
        static_cast<std::size_t>(std::ranges::find_if_not(ahead, is_in_name) - ahead.begin());
    if (size == 0) fail("a name or a value");
    at_ += size;
    return std::string(ahead.substr(0, size));
  }

  std::string_view rest() {
    at_ = std::min(text_.size(), text_.find_first_not_of(" \t\r\n", at_));
    return text_.substr(at_);
  }
  bool take(std::string_view sign) {
    if (!rest().starts_with(sign)) return false;
    at_ += sign.size();
    return true;
  }
  bool take_word(std::string_view word) {
    const std::string_view ahead = rest();
    return !(ahead.size() > word.size() && is_in_name(ahead[word.size()])) && take(word);
  }
  void expect(std::string_view sign) {
    if (!take(sign)) fail(common::quoted(sign));
  }
  // Which bounds how deep anything recurses.
  void count_part() {
    if (++parts_ > most_parts) common::refuse("the expression has more than 200 parts");
  }
  [[noreturn]] Expression fail(const std::string& expected) {
    common::refuse("expected " + expected +
                   (rest().empty() ? " at the end" : " at " + common::quoted(rest())) + " of " +
                   common::quoted(common::trimmed(text_)));
  }

  std::string_view text_;
  std::size_t at_ = 0;
  int parts_ = 0;
};

}  // namespace

Expression Expression::parse(std::string_view text) {
  return Parser(text).whole();
}

}  // namespace workflow
