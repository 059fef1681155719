#pragma once

#include <memory>
#include <string>
#include <vector>

#include "journal/records.hpp"
#include "journal/short_records.hpp"

namespace plugbay::journal {

// What one segment has defined so far, and so what its short records stand for. Members throw on a
// record that makes no sense. Views last until the next definition.
class Glossary : public std::enable_shared_from_this<Glossary> {
 public:
  static bool is_definition(RecordKind kind) {
    return kind >= RecordKind::base_id && kind <= RecordKind::route;
  }
  void define(std::string_view record);

  Id id_of(ShortHead head) const { return kernel::id_after(base_, head.steps); }
  std::uint64_t low_half_of(ShortHead head) const {
    return base_.low + static_cast<std::uint64_t>(head.steps);
  }
  std::string_view agent(std::size_t number) const;
  RouteText route(std::size_t number) const;

  void expand(std::string_view record, Accepted& into) const;
  void expand(std::string_view record, Taken& into) const;
  void expand(std::string_view record, Handled& into) const;

 private:
  std::string_view definition(const std::vector<std::size_t>& places, std::size_t number) const;

  Id base_;
  std::string definitions_;
  // Where each begins.
  std::vector<std::size_t> agents_;
  std::vector<std::size_t> routes_;
};

}  // namespace plugbay::journal
