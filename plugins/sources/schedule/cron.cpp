#include "sources/schedule/cron.hpp"

#include <charconv>
#include <iterator>
#include <map>
#include <sstream>
#include <vector>

#include "common/text.hpp"

namespace schedule {
namespace {

using namespace std::chrono;

struct Field {
  const char* name;
  unsigned least;
  unsigned most;
  std::string_view words = {};  // three letters and a space each

  [[noreturn]] void refuse(std::string_view text) const {
    common::refuse(common::quoted(text) + " is no " + name + "; those go from " +
                   std::to_string(least) + " to " + std::to_string(most));
  }

  unsigned value(std::string_view text) const {
    if (const std::size_t at = words.find(std::string(text) + ' ');
        text.size() == 3 && at != std::string_view::npos)
      return least + static_cast<unsigned>(at / 4);
    unsigned number = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
    if (error != std::errc() || end != text.end() || number < least || number > most) refuse(text);
    return number;
  }

  // "*", "5" or "1-5", each perhaps with "/2".
  void add(std::string_view part, std::bitset<60>& values) const {
    const std::string_view range = part.substr(0, part.find('/'));
    const bool has_step = range.size() < part.size();
    const unsigned step =
        has_step ? Field{"step", 1, most}.value(part.substr(range.size() + 1)) : 1;
    const std::size_t dash = range.find('-');
    const unsigned first = range == "*" ? least : value(range.substr(0, dash));
    unsigned last = range == "*" || has_step ? most : first;
    if (dash != std::string_view::npos) last = value(range.substr(dash + 1));
    if (last == 0 && first > 0 && most == 7) last = 7;  // as in fri-sun
    if (last < first) common::refuse(common::quoted(range) + " goes backwards");
    for (unsigned each = first; each <= last; each += step) values.set(each);
  }
};

constexpr std::array<Field, 5> fields{
    {{"minute", 0, 59},
     {"hour", 0, 23},
     {"day of the month", 1, 31},
     {"month", 1, 12, "jan feb mar apr may jun jul aug sep oct nov dec "},
     {"day of the week", 0, 7, "sun mon tue wed thu fri sat "}}};

std::string spelt_out(const std::string& line) {
  const std::map<std::string_view, const char*> short_forms{
      {"@hourly", "0 * * * *"}, {"@daily", "0 0 * * *"},   {"@midnight", "0 0 * * *"},
      {"@weekly", "0 0 * * 0"}, {"@monthly", "0 0 1 * *"}, {"@yearly", "0 0 1 1 *"}};
  const auto known = short_forms.find(common::trimmed(line));
  return known == short_forms.end() ? line : known->second;
}

}  // namespace

Cron::Cron(const std::string& line) {
  std::istringstream text(spelt_out(common::lower(line)));
  const std::vector<std::string> words(std::istream_iterator<std::string>(text), {});
  if (words.size() != fields.size())
    common::refuse("it needs five fields: minute, hour, day of the month, month, day of the week");
  for (std::size_t i = 0; i < fields.size(); ++i) {
    is_open_.at(i) = words[i].starts_with('*');
    std::istringstream parts(words[i]);
    for (std::string part; std::getline(parts, part, ',');) fields.at(i).add(part, values_.at(i));
  }
  if (values_[4][7]) values_[4].set(0);
  // The calendar repeats itself within 28 years.
  for (sys_days day = 2000y / 1 / 1; !is_on(day); day += days(1)) {
    if (day > 2028y / 1 / 1) common::refuse("there is no such day");
  }
}

// If both kinds of day are named, either will do.
bool Cron::is_on(sys_days day) const {
  const year_month_day date(day);
  const bool of_month = values_[2][unsigned{date.day()}];
  const bool of_week = values_[4][weekday(day).c_encoding()];
  return values_[3][unsigned{date.month()}] &&
         (is_open_[2] || is_open_[4] ? of_month && of_week : of_month || of_week);
}

bool Cron::is_due(Minute on_the_wall) const {
  const sys_days day = floor<days>(on_the_wall);
  const auto minute = static_cast<std::size_t>((on_the_wall - day).count());
  return values_[0][minute % 60] && values_[1][minute / 60] && is_on(day);
}

}  // namespace schedule
