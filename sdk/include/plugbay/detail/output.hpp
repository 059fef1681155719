// Both ends of plugbay_output.
#pragma once

#include <plugbay/error.hpp>
#include <plugbay/payload.hpp>

#include <exception>
#include <string>

namespace plugbay::detail {

struct TextOutput : plugbay_output {
  std::string text;

  TextOutput() : plugbay_output{&append} {}

 private:
  static void append(plugbay_output* self, plugbay_bytes bytes) noexcept {
    static_cast<TextOutput*>(self)->text += view(bytes);
  }
};

// Runs a body that returns a status, and turns what it throws into a status and a text.
template <class Body>
plugbay_status guard(plugbay_output* out, const Body& body) noexcept {
  const auto fail = [out](Status status, std::string_view reason) {
    out->write(out, to_abi(reason));
    return to_abi(status) < PLUGBAY_FAILED ? PLUGBAY_FAILED : to_abi(status);
  };
  try {
    return body();
  } catch (const Error& error) {
    return fail(error.status(), error.what());
  } catch (const std::exception& error) {
    return fail(Status::failed, error.what());
  } catch (...) {
    return fail(Status::failed, "it threw something that is not a std::exception");
  }
}

}  // namespace plugbay::detail
